import base64
import html
from itertools import compress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.formats.cases import join_fragments
from tonespell.edits import Edit
from tonespell.formats import open_document
from tonespell.serving.http.responses import HttpError
from tonespell.serving.http.uploads import locate_accepted_edits, serialize_document
from tools.docx_builder import create_docx, create_paragraph, create_run
from tools.pdf_builder import create_pdf, stack_lines

ZH = "他每天早上都去公圆跑步。"
MARKDOWN = "# 早晨\r\n\r\n😀 我{}经到家了。`公圆`\r\n\r\n他每天早上都去**公{}**跑步。\r\n"


def check_file(server, name, data, **options):
    return server.http.post("/api/check-file", params={"name": name, **options}, content=data)


def apply_edits(server, name, data, edits, **options):
    body = {"name": name, "content": base64.b64encode(data).decode(), "edits": edits, **options}
    return server.http.post("/api/apply-edits", json=body)


@pytest.mark.parametrize("selectors", [(0, 0), (1, 0), (0, 1), (1, 1)])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_only_accepted_edits_are_applied_in_the_format_and_encoding(server, encoding, selectors):
    data, options = MARKDOWN.format("以", "圆").encode(encoding), {"encoding": encoding} if "gb" in encoding else {}
    result = check_file(server, "a.md", data, **options).json()
    assert [result["text"][edit["start"] : edit["end"]] for edit in result["edits"]] == ["以", "圆"]
    assert (result["languages"], result["is_binary"]) == (["zh"], False)
    response = apply_edits(server, "a.md", data, list(compress(result["edits"], selectors))[::-1], **options)
    assert response.content == MARKDOWN.format("以已"[selectors[0]], "圆园"[selectors[1]]).encode(encoding)
    assert response.headers["tonespell-edits"] == str(sum(selectors))


@pytest.mark.parametrize(
    ("name", "data", "is_annotated"),
    [("a.docx", create_docx(create_paragraph(create_run(ZH))), False), ("a.pdf", create_pdf([stack_lines(ZH)]), True)],
    ids=["word", "pdf"],
)
def test_binary_file_is_reviewed(server, name, data, is_annotated):
    result = check_file(server, name, data).json()
    assert (result["text"].strip(), result["is_binary"], result["is_annotated"]) == (ZH, True, is_annotated)
    output = apply_edits(server, name, data, result["edits"]).content
    assert output != data
    assert check_file(server, name, output).json()["text"].strip() == (ZH if is_annotated else ZH.replace("圆", "园"))


@pytest.mark.parametrize(("length", "alternative_count"), [(1_001, 0), (1, 21)])
def test_oversized_edit_is_rejected(length, alternative_count):
    edit = Edit(0, length, "a" * length, "b", 1.0, "typo", ("c",) * alternative_count)
    with pytest.raises(HttpError, match="at most 1,000 characters"):
        locate_accepted_edits(open_document(b"a" * 2_000, ".txt"), [edit])


def test_unsafe_edit_is_reported_and_never_applied(server):
    [edit] = check_file(server, "Makefile", ZH.encode()).json()["edits"]
    assert ("no reader" in edit["unsafe_reason"], edit["alternatives"]) == (True, [])
    assert apply_edits(server, "Makefile", ZH.encode(), [edit]).json()["code"] == "invalid_edit"


@pytest.mark.parametrize(
    "changes",
    [
        [{"original": "园"}],
        [{"start": 99, "end": 99, "original": ""}],
        [{"start": 1, "end": 1, "original": "", "replacement": ""}],
        [{"kind": "grammar"}],
        [{"replacement": "a\nb"}],
        [{}, {}],
    ],
    ids=["other text", "out of range", "empty", "kind", "line break", "overlap"],
)
def test_invalid_edit_is_rejected(server, changes):
    [edit] = check_file(server, "a.txt", ZH.encode()).json()["edits"]
    response = apply_edits(server, "a.txt", ZH.encode(), [edit | change for change in changes])
    assert (response.status_code, response.json()["code"]) == (422, "invalid_edit")


@pytest.mark.parametrize(
    ("name", "data", "options", "status_code", "code"),
    [
        ("a.txt", "去公圆".encode("gbk"), {}, 400, "invalid_encoding"),
        ("a.txt", "去公圆".encode("gbk"), {"encoding": "utf-8"}, 400, "invalid_encoding"),
        ("a.txt", b"a", {"encoding": "punycode"}, 422, "invalid_request"),
        ("a.txt", bytes(range(256)), {}, 400, "not_text"),
        ("a.docx", b"no zip", {}, 400, "invalid_file"),
        ("a.doc", b"", {}, 415, "unsupported_file"),
        ("a.pdf", create_pdf([[]]), {}, 415, "scanned_file"),
    ],
    ids=range(7),
)
def test_file_error_has_a_code(server, name, data, options, status_code, code):
    for response in (check_file(server, name, data, **options), apply_edits(server, name, data, [], **options)):
        assert (response.status_code, response.json()["code"]) == (status_code, code)
        assert "--encoding" not in response.text


@settings(max_examples=300)
@given(
    st.data(),
    st.sampled_from([".txt", ".md", ".html", ".srt", ".rst", ".tex", ".docx"]),
    join_fragments("公圆", "sẽ", " ", "\n", "\n\n", "*", "`a`", "<b>", "</b>", "&amp;", max_size=8),
)
def test_arbitrary_edit_is_applied_or_rejected_with_an_error_code(data, extension, source):
    paragraph = create_paragraph(create_run("公圆") + "<w:r><w:br/></w:r>" + create_run("sẽ"))
    content = create_docx(paragraph * 2) if extension == ".docx" else source.encode()
    document = open_document(content, extension)
    start, end = sorted(data.draw(st.lists(st.integers(0, len(document.prose.text) + 1), min_size=2, max_size=2)))
    replacement = data.draw(st.sampled_from(["", "园", " ", "<", "*"]))
    edit = Edit(start, end, document.prose.text[start:end], replacement, 0.9, "sound")
    try:
        edits = locate_accepted_edits(document, [edit])
    except HttpError as error:
        assert error.code == "invalid_edit"  # noqa: PT017
    else:
        output = open_document(serialize_document(document, content, edits), extension)
        assert html.unescape(output.text).count("园") == replacement.count("园")
