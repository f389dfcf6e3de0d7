"""Suggest the term that an allow list needs in order to suppress a Vietnamese edit."""

import re
from itertools import takewhile

from tonespell.languages.vietnamese.syllable import load_syllable_counts, normalize_token, split_tone
from tonespell.text.segmentation import LATIN

_NEXT_WORD = re.compile(f" *[{LATIN}]+")
_NEXT_WORDS = re.compile(f"(?: [{LATIN}]+)*")
_SENTENCE_START = re.compile(r"(?:\A|[.!?…:\n])\W*\Z")
#: Without tone marks, since the surname may be misspelled too.
_SURNAMES = frozenset(
    split_tone(surname)[0]
    for surname in "nguyễn trần lê phạm hoàng huỳnh phan vũ võ đặng bùi đỗ hồ ngô dương lý đinh đoàn trịnh trương "
    "lâm lương lưu mai đào cao hà tô tạ phùng".split()
)


def find_enclosing_term(before: str, source: str, after: str) -> str:
    """Return the proper name that contains `source`, or else `source`, with an adjacent word if it is a syllable."""
    if source.istitle() and source == source.strip() and (name := _find_proper_name(before, source, after)) != source:
        return name
    # A valid syllable alone would be allowed everywhere.
    if source.strip() and normalize_token(source.strip()) not in load_syllable_counts():
        return source.strip()
    left, right = _NEXT_WORD.match(before[::-1]), _NEXT_WORD.match(after)
    prefix, suffix = left[0][::-1] if left else "", right[0] if right else ""
    # An insertion is suppressed only by a term that spans its offset.
    return (prefix + source + ("" if prefix and source.strip() else suffix)).strip()


def _list_next_words(text: str) -> list[str]:
    return match[0].split() if (match := _NEXT_WORDS.match(text)) else []


def _find_proper_name(before: str, source: str, after: str) -> str:
    """Return the capitalized words around `source`. The first word of a sentence counts only if it can be a surname."""
    left = [*takewhile(str.istitle, (word[::-1] for word in _list_next_words(before[::-1])))][::-1]
    right = [*takewhile(str.istitle, _list_next_words(after))]
    if left and _SENTENCE_START.search(before[: -len(" ".join(left)) - 1]):
        token = normalize_token(left[0])
        if token in load_syllable_counts() and split_tone(token)[0] not in _SURNAMES:
            del left[0]
    return " ".join([*left, source, *right])
