"""Properties that several formats share."""

import csv
import io
import json
import re
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.formats.cases import join_fragments
from tests.known_errors import fix_document
from tonespell import Edit, TonespellError
from tonespell.formats import BINARY_FORMATS, FORMAT_BY_EXTENSION, open_document
from tonespell.formats.prose import UnsafeEdit

FRAGMENTS = [*'<>/&;"\\{}[]()*`$|,#-\n\r\t公圆b', "&amp;", "<b>", "<code>", "-->", "0:01 --> 0:02\n", 'msgstr "']
CELLS = join_fragments("公圆", '"', ",", "\n", " ", "\\", "🏃", "a", max_size=5)


@pytest.mark.parametrize(
    ("extension", "text", "columns", "expected_changes"),
    [
        (".csv", "报告\n\nid,Text ,note\n1,公圆,公圆\n", ["text"], [True, False]),
        (".csv", "", ["text"], []),
        (".csv", "公圆;公圆\n", ["2"], [False, True]),
        (".tsv", "2023\t2024\n公圆\t公圆\n", ["2024"], [False, True]),
        (".json", '{"a": {"text": ["公圆"], "id": "公圆"}, "text": "公圆"}', ["a.text"], [True, False, False]),
        (".jsonl", '{"\\u6587": "公圆", "id": "公圆"}', ["文"], [True, False]),
    ],
)
def test_columns_select_fields(extension, text, columns, expected_changes):
    assert [
        character == "园" for character in re.findall("[圆园]", fix_document(text, extension, columns=columns))
    ] == expected_changes


@pytest.mark.parametrize(
    ("extension", "text", "columns", "message"),
    [
        (".csv", "a,b\n1,2\n", ["c"], "no header names the column c"),
        (".json", '{"a": "b"}', ["c"], "under the key c"),
        (".jsonl", '{"a": 1}\n{"a": \n', [], "line 2: not valid JSON"),
        (".json", "[" * 100_000, [], "nested more than 200 deep"),
    ],
)
def test_missing_column_or_invalid_syntax_is_an_error(extension, text, columns, message):
    with pytest.raises(TonespellError, match=message):
        fix_document(text, extension, columns=columns)


@given(st.lists(st.lists(CELLS, min_size=3, max_size=3), min_size=2, max_size=4), st.booleans())
def test_tables_and_json_read_back_as_their_libraries_read_them(rows, ensure_ascii):
    expected = [[cell.replace("圆", "园") for cell in row] for row in rows]
    table = io.StringIO(newline="")
    csv.writer(table).writerows(rows)
    assert (
        list(csv.reader(io.StringIO(fix_document(table.getvalue(), ".csv", encoding="utf-8"), newline=""))) == expected
    )
    assert json.loads(fix_document(json.dumps(rows, ensure_ascii=ensure_ascii), ".json", encoding="utf-8")) == expected


@given(
    join_fragments(*FRAGMENTS, max_size=30),
    st.sampled_from([extension for extension, name in FORMAT_BY_EXTENSION.items() if name not in BINARY_FORMATS]),
)
def test_any_text_maps_back_to_itself_or_is_rejected(text, extension):
    try:
        document = open_document(text.encode(), extension, "utf-8")
    except TonespellError:
        assert extension not in (".txt", ".md", ".html", ".srt", ".vtt", ".ass", ".csv", ".tsv", ".po")
        return
    for match in re.finditer("[公圆]", document.prose.text):
        edit = document.prose.locate_edit(Edit(*match.span(), match[0], "园", 1.0, "sound"))
        assert isinstance(edit, UnsafeEdit) or (text[edit.start : edit.end], edit.replacement) == (match[0], "园")


@pytest.mark.parametrize(
    ("extension", "content"),
    [
        (".csv", '1,2,"3",4\n' * 20_000),
        (".csv", "1," * 100_000),
        (".tsv", "1\t2\n" * 50_000),
        (".json", json.dumps([1, 2.5, "3", {"a": None}] * 10_000)),
        (".json", "[" + '[],[1],"12",' * 10_000 + "0]"),
        (".jsonl", '{"a":1,"b":"2"}\n' * 10_000),
    ],
    ids=["csv", "csv-one-row", "tsv", "json", "json-arrays", "jsonl"],
)
def test_numeric_data_needs_little_memory(extension, content):
    data = content.encode()
    tracemalloc.start()
    try:
        document = open_document(data, extension)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (document.prose.text, peak_bytes < 10 * len(data)) == ("", True)
