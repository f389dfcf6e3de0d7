from pathlib import Path

import pytest

from tonespell.errors import TonespellError
from tonespell.io.word_lists import read_allowed_terms, read_replacements, remove_allowed_term


def test_word_lists_accept_comments_frequencies_and_any_encoding(write_files):
    write_files({"a.txt": "# 品牌\r\n云杉笔记\t99\r\n\r\n Hà Nội \r\n".encode("utf-16")})
    write_files({"r.txt": "# 注释\n高梁 高粱 100\n辨论\u3000辩论\nsát nhập\tsáp nhập\n"})
    write_files({"bad.txt": "sát nhập sáp nhập"})
    assert read_allowed_terms(Path("a.txt")) == ["云杉笔记", "Hà Nội"]
    assert read_replacements(Path("r.txt")) == {"高梁": "高粱", "辨论": "辩论", "sát nhập": "sáp nhập"}
    with pytest.raises(TonespellError, match=r"bad\.txt:1: expected wrong and right"):
        read_replacements(Path("bad.txt"))


def test_removing_a_term_keeps_every_other_line(write_files):
    write_files({"a.txt": "# 云杉\r\n云杉\t99\r\n\r\n云杉笔记\t5\n 云杉 "})
    for name in ("a.txt", "missing.txt"):
        for term in ("云杉", "# 云杉", ""):
            remove_allowed_term(Path(name), term)
    assert Path("a.txt").read_bytes().decode() == "# 云杉\r\n\r\n云杉笔记\t5\n"
    assert not Path("missing.txt").exists()
