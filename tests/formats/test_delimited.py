import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.formats.cases import expand_cases
from tests.known_errors import fix_document
from tonespell.formats import open_document
from tonespell.formats.delimited import parse_rows, parse_text

CASES = {
    ".csv": [
        '名,公\n"说""公⟦圆|园⟧""\n好",圆\n"=""公圆""",公⟦圆|园⟧',
        'a;b\n1,5;公⟦圆|园⟧\n2;"⟦甲|<""a,b"" & *c*>⟧"\n',
        'a\\nchia ⟦sẽ|sẻ⟧,"公\\n圆",C:\\new\\公圆\n',
    ],
    ".tsv": ['"公⟦圆|园⟧\t公\t圆\n'],
}


DELIMITERS = st.sampled_from(",;\t")


@pytest.mark.parametrize(("extension", "source", "expected"), expand_cases(CASES))
def test_only_prose_is_changed(extension, source, expected):
    assert fix_document(source, extension) == expected


@given(st.lists(st.lists(st.text('a ,;"\r\n', max_size=5), min_size=1, max_size=3), max_size=5), DELIMITERS)
def test_parser_reads_what_the_csv_module_writes(rows, delimiter):
    file = io.StringIO(newline="")
    csv.writer(file, delimiter=delimiter).writerows(rows)
    assert [row.get_values() for row in parse_text(file.getvalue(), delimiter)] == rows


@given(st.text('a ,\t"\r\n', max_size=40), DELIMITERS)
def test_rows_and_fields_cover_any_text(text, delimiter):
    rows = list(parse_text(text, delimiter))
    assert "".join(row.source for row in rows) == text
    for row in rows:
        *_, last_field = row.iter_fields()
        assert not row.source[last_field.end :].strip('" \r\n')


def test_unclosed_quote_affects_only_its_own_line():
    rows = parse_text('1,"open\n2,b\n3,"c\nd"\n4,e', ",")
    expected = [(1, ["1", '"open']), (2, ["2", "b"]), (3, ["3", "c\nd"]), (5, ["4", "e"])]
    assert [(row.line_number, row.get_values()) for row in rows] == expected


def test_unclosed_quotes_need_only_one_line_of_lookahead():
    lines = iter(['1,"open\n'] * 100)
    assert next(parse_rows(lines, ",")).get_values() == ["1", '"open']
    assert len(list(lines)) == 98


def test_escape_separates_words():
    assert open_document(rb'chao\nban,"chao\tban"', ".csv").prose.text.split() == ["chao", "ban"] * 2
