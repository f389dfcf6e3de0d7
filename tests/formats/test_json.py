import json
import re
from unittest.mock import patch

import pytest
from hypothesis import example, given

from tests.formats.cases import expand_cases, join_fragments
from tests.known_errors import fix_document
from tonespell import Edit, TonespellError
from tonespell.formats import json as json_reader
from tonespell.formats import open_document
from tonespell.formats.prose import UnsafeEdit

CASES = {
    ".json": [
        '{"公圆": ["公⟦圆|园⟧", 1e3, {"a": "\\"公⟦\\u5706|\\u56ed⟧\\ud83c\\udfc3"}], // 公圆\n "b": "公\\n圆",}',
        '"\\u5de5⟦|\\u7a0b⟧\\u5e08"',
        '{"slug": "公圆", "scripts": {"a": "grep 公圆"}, "ja": {"a": "公圆"}, "title": "公⟦圆|园⟧"}',
        '["⟦甲|<\\"a,b\\" & *c*>⟧"]',
    ],
    ".jsonl": ['{"a": "公⟦圆|园⟧"}\n\n{"a": "图书⟦书|⟧馆"}\n'],
}


@pytest.mark.parametrize(("extension", "source", "expected"), expand_cases(CASES))
def test_only_prose_is_changed(extension, source, expected):
    assert fix_document(source, extension) == expected


@pytest.mark.parametrize("columns", [(), ("command",)])
def test_edit_under_an_identifier_key_is_unsafe_unless_the_key_is_selected(columns):
    document = open_document('{"command": "公圆"}'.encode(), ".json", columns=columns)
    assert isinstance(document.locate_edit(Edit(1, 2, "圆", "园", 1.0, "sound")), UnsafeEdit) == (not columns)


def test_json_comments_and_trailing_commas_are_not_confused_with_strings():
    content = '{"a": "//公圆,]", /* "公圆" ** */ "b": ["/*公圆", // "公圆"\n], /**/ }'
    assert fix_document(content, ".json") == content.replace("/公圆", "/公园").replace("*公圆", "*公园")


@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a":', "}")])
def test_json_nested_to_the_limit_is_read(opening, closing):
    assert open_document(f'{opening * 199}"á"{closing * 199}'.encode(), ".json").prose.text.strip() == "á"


@given(join_fragments("[", "]", "{", "}", '"a"', '"a":', ",", "1", "[1],", '{"a":[]}', "\n", max_size=8))
@example('[1],{"a":["a",\n{"a":[]}]}')
@example("1[1]")
def test_chunked_validation_accepts_what_the_json_module_accepts(body):
    source = f"[{body}]".ljust(json_reader.MAX_DEPTH)  # A shorter document is never split.
    with patch.object(json_reader, "_CHUNK_LENGTH", 0):
        try:
            json.loads(re.sub(r",(?=\s*[]}])", "", source))
        except json.JSONDecodeError:
            with pytest.raises(TonespellError, match="not valid JSON"):
                open_document(source.encode(), ".json")
        else:
            open_document(source.encode(), ".json")


def test_error_in_a_later_chunk_has_its_line_number():
    with pytest.raises(TonespellError, match="line 10001: not valid JSON: Expecting ',' delimiter"):
        open_document(("[" + '{"a": [1]},\n' * 10_000 + "1 2]").encode(), ".json")
