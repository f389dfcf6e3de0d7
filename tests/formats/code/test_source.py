import ast
import random
import re

import pytest

from tests.formats.cases import expand_cases, parse_case
from tests.known_errors import fix_document
from tonespell import Edit, TonespellError
from tonespell.formats import open_document
from tonespell.formats.code import LANGUAGE_BY_EXTENSION, spans
from tonespell.formats.code.document import SourceDocument
from tonespell.formats.code.languages import LANGUAGES
from tonespell.formats.document import ReaderOptions
from tonespell.formats.prose import UnsafeEdit
from tonespell.formats.syntax_tree import SyntaxTree

#: Each case is valid after any other of its language.
CASES = {
    ".py": [
        'x = {"公圆": 1}  # 公⟦圆|园⟧\ny = "# 公圆"\n',
        "# 我们去公\n# ⟦圆|园⟧散步。\n\n# Họ chia\n# ⟦sẽ|sẻ⟧ tin\n",
        'class A:\n    # 注释\n    r"""公⟦圆|园⟧"""\n    async def f(self):\n        \'公⟦圆|园⟧\'\n        "公圆"\n',
        'def f():\n    f"""公圆{x}"""\ndef g():\n    "公圆".strip()\ndef h():\n    "公圆", 1\nif x:\n    "公圆"\n',
        'def f():\n    """公⟦圆|园⟧\n\n    >>> f(公圆)\n    公圆\n\n    工⟦|程⟧师\n    """\n',
        'def f():\n    """说明::\n\n        公圆\n\n    公⟦圆|园⟧\n    """\n',
        'def f():\n    """Args:\n        公圆 (str): 公⟦圆|园⟧\n    """\n',
        'def f():\n    """\n    :param 公圆: 公⟦圆|园⟧\n    :type x: 公圆\n    """\n',
        'def f():\n    """图书⟦书|⟧馆\\n公⟦圆|园⟧ 甲"""\n',
        'x = """\n# 公圆\n"""\n',
    ],
    ".js": [
        'a = "// 公圆" + `/* 公圆 */ ${b /* 公⟦圆|园⟧ */}`; // 公⟦圆|园⟧\nc = /[/*]公圆[*/]/;\n',
        "/**\n * 去公\n * ⟦圆|园⟧。\n * @param {公圆} 公圆 - 公⟦圆|园⟧\n */\n",
        "/**\n * @example\n * 公圆\n * @returns {公圆} 公⟦圆|园⟧\n */\n",
        'a = <p title="公圆" href="//公圆">公圆{/* 公⟦圆|园⟧ */}\n// 公圆\n<b>// 公圆\n</b><b>/* 公圆 */</b></p>;\n',
    ],
    ".mts": ['type A = "公圆" | `//公圆`; // 公⟦圆|园⟧\nlet b = <A>c; /* 公⟦圆|园⟧ */\n'],
    ".tsx": ["a = <A<B> c='公圆'>公圆\n// 公圆\n{/* 公⟦圆|园⟧ */}</A>; // 公⟦圆|园⟧\n"],
    ".java": [
        'class A { String a = """\n// 公圆\n"""; char b = \'"\'; } // 公⟦圆|园⟧\n',
        "/** <p>公<b>⟦圆|园⟧</b> {@code 公圆}\n * <pre>\n * 公圆\n * </pre>\n * @author 公圆\n */\nclass B {}\n",
    ],
    ".go": [
        "var a = `\n// 公圆\n` // 公⟦圆|园⟧\n",
        '// 公圆\n/* 公圆 */\nimport "C"\n',
        "// 公⟦圆|园⟧\n//\t公圆\n//go:generate echo 公圆\nfunc f() {\n\t// 公⟦圆|园⟧\n\t// Output:\n\t// 公圆\n}\n",
    ],
    ".rs": [
        '/// 去公\n/// ⟦圆|园⟧。[公圆]\n/// ```\n/// 公圆\n///\n/// 公圆\n/// ```\nfn f<\'a>() { r#"\n// 公圆"#; }\n',
        '/* 公⟦圆|园⟧ /* 嵌套 */ 公⟦圆|园⟧ */\nconst A: &str = "\n// 公圆";\n',
    ],
    ".c": [
        '#define A "//公圆" // 公⟦圆|园⟧\n#include "公圆.h"\nchar *a = "/* 公圆 */"; /**< 公⟦圆|园⟧ */\n',
        "/** \\brief 公⟦圆|园⟧\n \\param[in] 公圆 公⟦圆|园⟧\n \\code\n 公圆\n \\endcode */\n",
    ],
    ".cpp": ['auto a = R"x(\n// 公圆\n)x"; ///< 公⟦圆|园⟧\nint b = 1\'000; // 公⟦圆|园⟧\n'],
}


def locate_edit(source, extension, original, replacement, encoding="utf-8", **options):
    document = SourceDocument(source.encode(encoding), ReaderOptions(extension, encoding, (), "", bool, **options))
    start = document.prose.text.index(original)
    return document.locate_edit(Edit(start, start + len(original), original, replacement, 1.0, "sound"))


@pytest.mark.parametrize(("extension", "source", "expected"), expand_cases(CASES))
def test_only_prose_is_changed(extension, source, expected):
    assert fix_document(source, extension) == expected


@pytest.mark.parametrize("extension", CASES)
def test_random_programs_round_trip_in_chunks(extension, monkeypatch):
    monkeypatch.setattr(spans, "_CHUNK_LENGTH", 20)
    rng = random.Random(0)
    for _ in range(15):
        source, expected = parse_case("\n".join(rng.choices(CASES[extension], k=6)), rng.choice(["\n", "\r\n"]))
        assert open_document(source.encode(), extension).serialize([]) == source.encode()
        assert fix_document(source, extension) == expected
        assert not SyntaxTree(expected, LANGUAGES[LANGUAGE_BY_EXTENSION[extension]].grammar).root.has_error


def test_random_edits_of_a_docstring_keep_the_python_syntax_tree():
    def dump_code(source):
        module = ast.parse(source)
        assert ast.get_docstring(module) is not None
        return [ast.dump(statement) for statement in module.body[1:]]

    rng, applied_count = random.Random(0), 0
    for _ in range(500):
        body = "".join(rng.choices(["的", "的", '"的', "\\\\", "'", " ", "\n", "#", "\\n"], k=6))
        source = f'"""{body}"""\nx = "的"  # 的\ny = 1\n'
        document = open_document(source.encode(), ".py")
        for match in re.finditer("的", document.prose.text):
            edit = document.locate_edit(
                Edit(*match.span(), "的", rng.choice(["", "地", '"', "\\", "\n"]), 1.0, "sound")
            )
            if not isinstance(edit, UnsafeEdit):
                assert dump_code(document.serialize([edit])) == dump_code(source)
                applied_count += 1
    assert applied_count > 200


@pytest.mark.parametrize(
    "comment",
    [
        'print("公圆")',
        "'公圆': 1,",
        "f'公圆'",
        '"a\\"公圆"',
        '"未闭合 公圆',
        'sql = """\n公圆\n\n公圆\n"""',
        "a = `\n公圆\n`",
        "公圆 = 1",
        "const 公圆 = 1",
        "f(公圆)",
        "if 公圆:",
        "<Title>公圆</Title>",
        "a.replace(/公圆/g, b)",
        "说明 `公圆` 和 f(公圆) 和 {公圆}",
        "示例：\n    公圆",
        "说明\n\n    公圆",
        "eslint-disable-line 公圆",
        "@Tags 公圆",
        "作者：公圆",
        "TODO(公圆): 完成",
        "[说明](公圆)",
        "去公\n圆形",
        "读取 公圆_列表",
    ],
)
def test_code_and_metadata_in_a_comment_are_unchanged(comment):
    source = "".join(f"// {line}\n" for line in comment.split("\n"))
    assert fix_document(f"// 公圆。\n{source}", ".js") == f"// 公园。\n{source}"


def test_trailing_comments_of_separate_statements_are_not_joined():
    source = "a = 1  # 去公\nb = 2  # 圆。\nc = 3  # 去公\n# 圆。\n"
    assert fix_document(source, ".py") == source


def test_module_docstring_is_only_the_first_statement(monkeypatch):
    source, expected = parse_case('#!/opt/公圆/python\n"""公⟦圆|园⟧"""\n\nr"""公圆"""\n', "\n")
    monkeypatch.setattr(spans, "_CHUNK_LENGTH", 1)
    assert fix_document(source, ".py") == expected


@pytest.mark.parametrize(
    ("source", "extension", "replacement", "encoding"),
    [
        ("/* 好的 */", ".c", "*/", "utf-8"),
        ("/* 好*的/ */", ".c", "", "utf-8"),
        ("//的! 好", ".rs", "", "utf-8"),
        ("// 好的", ".java", "\\u000a", "utf-8"),
        ("// 成的\nint a;", ".c", "功", "cp950"),
    ],
)
def test_edit_that_changes_a_delimiter_is_unsafe(source, extension, replacement, encoding):
    assert isinstance(locate_edit(source, extension, "的", replacement, encoding), UnsafeEdit)


@pytest.mark.parametrize(
    ("source", "extension"), [('a = "去公圆"', ".py"), ("a = <p>去公圆</p>", ".jsx"), ("var a = `去公圆`", ".go")]
)
def test_strings_are_reported_on_request_and_never_rewritten(source, extension):
    assert open_document(source.encode(), extension).prose.text == ""
    edit = locate_edit(source, extension, "圆", "园", check_strings=True)
    assert (edit.start, edit.reason) == (source.index("圆"), "the program may depend on this string literal")


@pytest.mark.parametrize(
    ("header", "encoding"), [("# coding: gbk", "gbk"), ("#!python\n# -*- coding: cp950 -*-", "cp950")]
)
def test_python_encoding_declaration_is_obeyed(header, encoding):
    assert fix_document(f"{header}\n# 胎胚\n".encode(encoding), ".py") == f"{header}\n# 胚胎\n".encode(encoding)


def test_unknown_python_encoding_is_an_error():
    with pytest.raises(TonespellError, match="unknown encoding 'gbkk'"):
        open_document(b"# coding: gbkk\n", ".py")


@pytest.mark.parametrize(
    ("case", "extension"),
    [
        ("API_EXPORT(int) f(int a) NOEXCEPT ) { // 公⟦圆|园⟧\n", ".c"),
        ('#define A "a /* 公圆 */ b"\n// 公⟦圆|园⟧\n', ".c"),
        ('a = "b // 公圆\n', ".js"),
    ],
)
def test_syntax_error_exposes_no_string(case, extension):
    source, expected = parse_case(case, "\n")
    assert fix_document(source, extension) == expected


@pytest.mark.parametrize(
    ("source", "extension"),
    [('a = 1\nb = """\n# 公圆\n', ".py"), ("a;\nb = `\n// 公圆\n", ".js"), ('\nconst A: B = "\n// 公圆\n', ".rs")],
)
def test_unterminated_string_is_an_error(source, extension):
    with pytest.raises(TonespellError, match=r"^line 2: not valid \w+: unterminated string$"):
        open_document(source.encode(), extension)


@pytest.mark.parametrize(
    "comment",
    ["如果user_id在公圆", "mode=1时，去公圆", "@event {Function}\tclick\t公圆", "- 公圆", "don't 公圆", "去公圆;"],
)
def test_prose_that_resembles_code_is_corrected(comment):
    assert fix_document(f"// {comment}\n", ".js") == f"// {comment}\n".replace("圆", "园")
