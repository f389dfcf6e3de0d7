import pytest

from tests.formats.cases import expand_cases
from tests.known_errors import fix_document

CASES = {
    ".po": [
        'msgid ""\nmsgstr "Last-Translator: 公圆\\n"\n\n# 公圆\nmsgid ""\n"公圆"\nmsgstr ""\n"去公"\n"⟦圆|园⟧\\n"\n\n'
        'msgid "a"\nmsgid_plural "b"\nmsgstr[0] "chia ⟦sẽ|sẻ⟧, chia s_ẽ"\n\n#~ msgstr "公圆"\n',
        'msgid "a"\nmsgstr "_chia ⟦sẽ|sẻ⟧, ch&ia ⟦sẽ|sẻ⟧, chia _sẽ"\n',
        'msgid ""\nmsgstr ""\n"Language: ja\\n"\n\nmsgid "a"\nmsgstr "公圆"\n',
        'msgid ""\nmsgstr "Language: zh_CN\\n"\n\nmsgid "a"\nmsgstr "<a title=\\""\n"公圆\\">公</a>⟦圆|园⟧{公圆}"\n',
    ],
}


@pytest.mark.parametrize(("extension", "source", "expected"), expand_cases(CASES))
def test_only_prose_is_changed(extension, source, expected):
    assert fix_document(source, extension) == expected
