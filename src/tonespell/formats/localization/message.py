"""The syntax inside a message: placeholders, ICU arguments, inline tags, shortcut marks and escapes.

A file does not say which library formats its messages, so no one parser applies. This scanner masks the union of the
common syntaxes, in the text that remains after the file's own escapes are decoded.
"""

import html
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from tonespell.formats.html.elements import INLINE_TAGS
from tonespell.formats.segments import (
    BOUNDARY,
    ENTITY,
    LETTER_PATTERN,
    Escape,
    TextSegment,
    create_boundary,
    create_markup,
    create_opaque,
    create_rejecting_escape,
)
from tonespell.languages.vietnamese.syllable import group_by_base_letters, strip_diacritics
from tonespell.text.segmentation import HAN, LATIN, OBJECT

_PATH_CHARACTER = r"[^\s\"<>|\u3000-\u303f\uff00-\uffef]"
#: Its backslashes are not escapes.
WINDOWS_PATH = rf"(?<![{LATIN}0-9%])[A-Za-z]:\\{_PATH_CHARACTER}*+"
#: Applies to a whole value without whitespace.
_IDENTIFIER = re.compile(
    rf"[!-~{OBJECT}]++|[a-z][a-z+]*+://{_PATH_CHARACTER}++|(?:\.{{0,2}}|~)/[\w./%#?=&-]++"
    rf"|[{LATIN}0-9]++(?:[-_./:][{LATIN}0-9]++)++|(?=\w*?[{HAN}]_)\w++"
    rf"|[@?][a-z:+]++/[\w.]++|:\w++|[{HAN}]++(?:\.[{HAN}]++){{2,}}+"  # @string/name, :symbol, a dotted key
    # A file name. A sentence that ends with an ASCII file name is not one.
    rf"|(?:(?=.*?[/\\]){_PATH_CHARACTER}+|{_PATH_CHARACTER}+(?<![A-Za-z]))\.[a-z][a-z0-9]{{1,4}}"
)
_PLACEHOLDER = (
    r"'[{}]'|[$%#]?\{(?:[^{}]++|\{[^{}]*+\})*+\}"  # {0}, {n, number}, {{ name }}, ${name}, %{name}
    rf"|%(?:%|#@\w++@|L?\d++(?![$A-Za-z]|\.\d)|(?:\(\w++\)|<\w++>|\d++\$)?[-+#,.*\d]*+(?:@|[{LATIN}][{LATIN}0-9_]*+))"
    rf"|\$t?\([^()]*+\)|\$[{LATIN}0-9_]++|@(?:\.[a-z]++)?:[\w.-]++|(?<![\w:]):[a-z][{LATIN}_]*+"
    r"|\\[\"'\\]|#(?![A-Za-z])|\||(?<=\])\([^\s()]++\)|[(（][&_~][A-Za-z0-9][)）]"
)
_ICU_SELECTOR = r"\s*+[^\s{}]++\s*+\{"
_SYNTAX = re.compile(
    r"\{\s*+[^\s{},]++\s*+,\s*+(?:plural|selectordinal|select)\s*+,(?:\s*+offset\s*+:\s*+\d++)?"
    rf"{_ICU_SELECTOR}|(?P<next_branch>\}}{_ICU_SELECTOR})|\}}\s*+\}}|{_PLACEHOLDER}|{WINDOWS_PATH}"
    r"|<(?P<code>code|kbd|samp|tt|var|pre|script|style)\b[^<>]*+>(?:[^<]++|<(?!/(?P=code)>))*+(?:</(?P=code)>)?"
    r"|</?(?P<tag>[^\W\d][\w:.-]*+|\d++(?=/?>))[^<>]*+>|<[!%?][^<>]*+>"
    rf"|(?P<separator>\\[nrt])|(?P<character>{ENTITY}|\\u[0-9a-fA-F]{{4}})"
    rf"|(?P<marked_word>(?<![{LATIN}])[{LATIN}]*+(?:(?!{ENTITY})[&_~][{LATIN}]++)++)"
)
#: Every match of _SYNTAX contains one of these, and most messages have none.
_SYNTAX_CHARACTER = re.compile(r"[{}%$#|\]<\\&_~]|:[a-z]|@[.:]")
_WHITESPACE = re.compile(r"\s")
_END_TAG = re.compile(r"</([\w:.-]++)")
_BLOCK_TAG = re.compile(r"br|hr|p|div|[uod]l|li|d[td]|h[1-6]|t[rdh]|table|blockquote|title|head|body|html|qt", re.I)
_MARKED_WORD = re.compile(rf"([{LATIN}]*+)([&_~])([{LATIN}]++)")
_REJECT_MARKED_WORD = create_rejecting_escape("the word contains a shortcut mark")
_REJECT_SYNTAX = create_rejecting_escape('"{}" would be read as a placeholder', "[{}%]")
_END_OF_SPANS = create_markup(sys.maxsize, sys.maxsize)


def read_message(segments: Sequence[TextSegment]) -> Iterable[TextSegment]:
    """Return the prose among the decoded `segments` of one value and then a boundary, or nothing if it has none."""
    text = segments[0].text if len(segments) == 1 else "".join([segment.text for segment in segments])
    if not LETTER_PATTERN.search(text) or (not _WHITESPACE.search(text) and _IDENTIFIER.fullmatch(text)):
        return ()
    prose_segments = _mask_syntax(text, segments) if _SYNTAX_CHARACTER.search(text) else segments
    return [*prose_segments, create_boundary(segments[-1].end)]


def _find_syntax(text: str) -> Iterator[TextSegment]:
    """Yield the spans of `text` that are not literal prose, with offsets in `text`."""
    paired_tags = INLINE_TAGS.union(_END_TAG.findall(text)) - {"img"} if "<" in text else set()
    for match in _SYNTAX.finditer(text):
        start, end = match.span()
        match match.lastgroup:
            case "next_branch":
                yield TextSegment(start, end, BOUNDARY, None)
            case "separator":
                yield TextSegment(start, end, "\t" if match[0] == r"\t" else "\n", None)
            case "character":
                character = html.unescape(match[0]) if match[0][0] == "&" else chr(int(match[0][2:], 16))
                yield TextSegment(
                    start, end, character if len(character) == 1 and character.isalpha() else OBJECT, None
                )
            case "tag" if _BLOCK_TAG.fullmatch(match["tag"]):
                yield TextSegment(start, end, BOUNDARY, None)
            case "tag" if match["tag"] in paired_tags and not match[0].endswith("/>"):
                yield create_markup(start, end, -1 if match[0][1] == "/" else 1)
            case "marked_word" if (word := _MARKED_WORD.fullmatch(text, start, end)) and _is_syllable(word):
                # The word is read without its mark, as context for its neighbors.
                if word[1]:
                    yield TextSegment(*word.span(1), word[1], _REJECT_MARKED_WORD)
                yield create_markup(*word.span(2))
                yield TextSegment(*word.span(3), word[3], _REJECT_MARKED_WORD)
            case _:
                yield create_opaque(start, end)


def _is_syllable(word: re.Match[str]) -> bool:
    """Distinguish a Vietnamese syllable with a shortcut mark, perhaps misspelled, from an identifier."""
    if not word[0].isascii() and (not word[1] or word[2] != "_"):
        return True
    return strip_diacritics((word[1] + word[3]).lower()) in group_by_base_letters()


def _mask_syntax(text: str, segments: Iterable[TextSegment]) -> Iterator[TextSegment]:
    """Replace the parts of `segments` that the syntax of `text`, their concatenation, covers."""
    spans = _find_syntax(text)
    span, offset, span_source_start = next(spans, _END_OF_SPANS), 0, 0
    for segment in segments:
        segment_end, shift = offset + len(segment.text), segment.start - offset
        if not segment.text and offset <= span.start:
            yield segment
        while offset < segment_end:
            stop = min(span.start if offset < span.start else span.end, segment_end)
            source_start = min(offset + shift, segment.end)
            source_end = segment.end if stop == segment_end else min(stop + shift, segment.end)
            if offset < span.start:
                yield TextSegment(source_start, source_end, text[offset:stop], _guard_escape(segment.escape))
            elif offset == span.start:
                span_source_start = source_start
            if stop == span.end:
                yield TextSegment(span_source_start, source_end, *span[2:])
                span = next(spans, _END_OF_SPANS)
            offset = stop


@cache
def _guard_escape(escape: Escape | None) -> Escape | None:
    """`escape` must not be created for each file, since the cache keeps it."""
    return escape and (lambda replacement, original: escape(_REJECT_SYNTAX(replacement, original), original))
