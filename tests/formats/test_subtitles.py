import pytest

from tests.formats.cases import expand_cases
from tests.known_errors import fix_document

CASES = {
    ".srt": [
        "1\n00:00:01,000 --> 00:00:02,000\n{\\an8}去公\n<i>⟦圆|园⟧</i>\n\n2\n0:00:03,000 --> 0:00:04,000\n- 公\n- 圆\n"
    ],
    ".vtt": [
        "WEBVTT 公圆\n\nNOTE 公圆\n\n公圆\n00:01.000 --> 00:02.000\n<v 公圆>公<00:01.500>⟦圆|园⟧ &amp;\n",
        "WEBVTT\n\n00:00.000 --> 00:02.000\n \n公⟦圆|园⟧\n\nNOTE 公圆\n",
    ],
    ".ass": [
        "[Script Info]\nTitle: 公圆\n[Events]\nFormat: Layer, Start, End, Style, Text\n"
        "Dialogue: 0,0:00:01.00,0:00:02.00,公圆,{\\fn公圆}好,公\\N{\\b1}⟦圆|园⟧\nComment: 0,0,0,a,公圆\n"
    ],
}


@pytest.mark.parametrize(("extension", "source", "expected"), expand_cases(CASES))
def test_only_prose_is_changed(extension, source, expected):
    assert fix_document(source, extension) == expected
