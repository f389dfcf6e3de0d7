"""Split text into sentences, sentences into tokens, and long token sequences into windows."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from operator import add
from typing import NamedTuple, overload

HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
LATIN = "A-Za-zÀ-ÖØ-öø-\u024f\u1e00-\u1eff\u0300-\u036f"
INVISIBLE = "\u00ad\u200b-\u200f\u2060\ufe00-\ufe0f\ufeff"
#: The placeholder for code, a formula or an image within a sentence.
OBJECT = "\ufffc"
#: Extends an OBJECT to the length of the text that it masks.
PADDING = "\ufffb"
#: The normalized token of every URL, email address, placeholder and code identifier.
VERBATIM = "<verbatim>"
#: A line. Group 1 excludes its terminator.
LINE_PATTERN = re.compile(r"(?!\Z)([^\r\n]*+)(?:\r\n?|\n|\Z)")
#: A single line break between two words, with the spaces around it.
SOFT_WRAP_PATTERN = re.compile(r"(?<=\S) *+(?:\r\n|[\r\n\v]) *+(?!\s)")

_WORD = f"[{LATIN}0-9]"
# Every alternative starts at a word boundary and is possessive, so that matching takes linear time.
_VERBATIM = (
    rf"(?:(?:https?|ftp|file)://|www\.)[^\s<>\"{HAN}\u2018-\u201f\u3000-\u303f\uff00-\uffef]++"
    rf"|[@#$%\\][A-Za-z]{_WORD}*+|%(?:\(\w++\)|\d++\$)[-+#.\d]*+[A-Za-z@]|{OBJECT}{PADDING}*+"
    r"|\{[{%][^{}\n]{1,80}+\}\}?|\$?\{[^\s{}]{0,60}+\}|`[^`\n]{1,80}+`"
    rf"|{_WORD}++(?:_++{_WORD}++)++(?:\.[a-z]++)?|[A-Za-z0-9]++(?:[.@\\_][A-Za-z0-9]{_WORD}*+)++"
)
_WHOLE_WORD = rf"{_WORD}++(?:[{INVISIBLE}]++{_WORD}++)*+"
# Group 1 is the token, and group 2 is set if it is verbatim. A word before a space or a comma takes a fast path.
TOKEN_PATTERN = re.compile(rf"([{HAN}]|{_WORD}++(?=[ ,])|({_VERBATIM})|{_WHOLE_WORD}|[^\s{INVISIBLE}])")
_LATIN_WORD = re.compile(rf"(?! )(?:(?!{_WORD}++[ ,])(?:{_VERBATIM})|(?=[0-9]){_WHOLE_WORD}|({_WHOLE_WORD}))")
_SENTENCE_END = re.compile(
    r"(?=[\r\n\t\f\x85\u2028\u2029。！？.!?…])(?:\r\n?|\n|[\t\f\x85\u2028\u2029]"
    r"|[。！？]++[”’」』）\"]*+"
    rf"|(?<=[{HAN}])[!?]++[”’」』）\"]*+"
    # A full stop after a short capitalized word is more often an abbreviation: TP. Huế, ThS. Lan.
    r"|(?<![.!?…])(?<!\b[A-ZĐ])(?<![A-Z]{2})(?<!\b(?:Tp|Mr|Ms|Dr|St))(?<!\bThS)"
    r"[.!?…]++[”’\")]*+(?=[ \v]++[“\"(]?(?P<next_letter>\w)))"
)
_FINAL_PUNCTUATION = re.compile(r"[。！？.!?…:：][”’」』）\")]*\s*$")
_LIST_MARKER = re.compile(r"\s*(?:[-*•·#>|]|\d+[.)、])")
HAN_CHARACTER = re.compile(f"[{HAN}]")
_MAX_WRAP_COLUMNS = 130
#: The width of a wrapped line, relative to the widest line of its paragraph.
_MIN_WRAPPED_WIDTH_RATIO = 0.8


class Token(NamedTuple):
    """A Chinese character, a Latin word, a number, a verbatim span or a symbol. Models see `normalized`."""

    start: int
    end: int
    normalized: str


class Tokens(Sequence[Token]):
    """Consecutive tokens as parallel lists. Offsets are computed lazily, because few tokens are ever indexed."""

    __slots__ = ("_ends", "_offset", "leading_whitespace", "normalized", "surface_forms")

    def __init__(
        self, normalized: list[str], surface_forms: list[str], leading_whitespace: list[str], offset: int = 0
    ) -> None:
        """`offset` is the start of `leading_whitespace[0]` in the sentence."""
        self.normalized, self.surface_forms, self.leading_whitespace = normalized, surface_forms, leading_whitespace
        self._offset = offset
        self._ends: list[int] = []

    @classmethod
    def from_sentence(cls, sentence: str, normalize: Callable[[str], str]) -> Tokens:
        groups = TOKEN_PATTERN.split(sentence)  # Whitespace, token, verbatim match, whitespace, and so on.
        forms, verbatim = groups[1::3], groups[2::3]
        if any(verbatim):
            normalized = [VERBATIM if match else normalize(form) for form, match in zip(forms, verbatim, strict=True)]
        else:
            normalized = list(map(normalize, forms))
        return cls(normalized, forms, groups[:-1:3])

    def __len__(self) -> int:
        return len(self.normalized)

    @overload
    def __getitem__(self, index: int) -> Token: ...
    @overload
    def __getitem__(self, index: slice) -> Tokens: ...
    def __getitem__(self, index: int | slice) -> Token | Tokens:
        if not isinstance(index, slice):
            end = self._get_end(index)
            return Token(end - len(self.surface_forms[index]), end, self.normalized[index])
        start, stop, _ = index.indices(len(self))
        if stop - start == len(self):
            return self
        offset = self._get_end(start - 1) if start else self._offset
        return Tokens(self.normalized[index], self.surface_forms[index], self.leading_whitespace[index], offset)

    def _get_end(self, index: int) -> int:
        if not self._ends:
            lengths = map(add, map(len, self.leading_whitespace), map(len, self.surface_forms), strict=False)
            self._ends = list(accumulate(lengths))
        return self._offset + self._ends[index]


class Window(NamedTuple):
    """A model encodes tokens `start:end`. Only predictions for `core_start:core_end` count; the rest is context."""

    start: int
    end: int
    core_start: int
    core_end: int


def split_sentences(text: str) -> Iterator[tuple[int, str]]:
    """Yield the offset and text of each non-blank sentence. A line break ends a sentence, unless it is a soft wrap."""
    soft_wraps = set(_find_soft_wraps(text)) if "\n" in text or "\r" in text else ()
    start = 0
    for match in _SENTENCE_END.finditer(text):
        if match.start() in soft_wraps or (match["next_letter"] or "").islower():
            continue
        if (sentence := text[start : match.end()]).strip():
            yield start, sentence
        start = match.end()
    if text[start:].strip():
        yield start, text[start:]


def _find_soft_wraps(text: str) -> Iterator[int]:
    """Yield the offset of each line break that only limits the width of a paragraph with final punctuation.

    Headings, list items and unpunctuated transcripts have none, and so keep one sentence per line.
    """
    for is_paragraph, group in groupby(LINE_PATTERN.finditer(text), lambda line: bool(line[1].strip())):
        lines = list(group)
        if not is_paragraph or len(lines) < 2 or not _FINAL_PUNCTUATION.search(lines[-1][1][-8:]):
            continue
        widths = [_count_columns(line[1]) for line in lines]
        if (max_width := max(widths)) > _MAX_WRAP_COLUMNS:
            continue
        for (line, next_line), width in zip(pairwise(lines), widths, strict=False):
            is_continued = next_line[1].lstrip()[:1].islower() or width >= _MIN_WRAPPED_WIDTH_RATIO * max_width
            is_complete = "\t" in line[1] or _FINAL_PUNCTUATION.search(line[1][-8:])
            if is_continued and not is_complete and not _LIST_MARKER.match(next_line[1]):
                yield line.end(1)


def _count_columns(line: str) -> int:
    """A Chinese character is two columns wide, and also two bytes long in GB 18030."""
    return len(line.encode("gb18030", "replace")) if HAN_CHARACTER.search(line) else len(line)


def find_token_spans(sentence: str) -> list[tuple[int, int, bool]]:
    """Return the start and end of each token, and whether it is verbatim."""
    return [(match.start(), match.end(), match[2] is not None) for match in TOKEN_PATTERN.finditer(sentence)]


def find_latin_words(sentence: str) -> list[str]:
    """Return the tokens that start with a Latin letter and are not verbatim."""
    return list(filter(None, _LATIN_WORD.findall(sentence)))


def split_windows(length: int, size: int) -> list[Window]:
    """Cover `length` tokens with overlapping windows of at most `size` tokens, whose cores partition the tokens."""
    margin = size // 8
    windows, core_start = [], 0
    while core_start < length:
        start = max(0, min(core_start - margin, length - size))
        end = min(start + size, length)
        core_end = length if end == length else end - margin
        windows.append(Window(start, end, core_start, core_end))
        core_start = core_end
    return windows
