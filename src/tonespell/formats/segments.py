"""The output of every reader: spans of the source, each with the prose that it represents."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tonespell.errors import TonespellError
from tonespell.text.segmentation import OBJECT

#: No sentence continues across BOUNDARY. SOFT_BREAK is a line break within a sentence.
BOUNDARY, SOFT_BREAK = "\n\n", "\v"
ENTITY = r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});"
LETTER_PATTERN = re.compile(r"[^\W\d_]")

#: Takes a replacement and the source that it replaces, and returns the replacement in the format's syntax.
#: Raises TonespellError, with the reason, if the replacement cannot be written there.
type Escape = Callable[[str, str], str]


class TextSegment(NamedTuple):
    """`source[start:end]` represents `text`. It is read-only if `escape` is None, and markup if `text` is empty too."""

    start: int
    end: int
    text: str
    escape: Escape | None
    #: 1 for markup that opens an inline element, -1 for markup that closes one.
    depth_change: int = 0


def keep_unescaped(replacement: str, _: str) -> str:
    return replacement


def create_rejecting_escape(reason: str, pattern: str = "") -> Escape:
    """Reject the replacements that contain `pattern`: by default, all. In `reason`, {} stands for the replacement."""

    def validate_replacement(replacement: str, _: str) -> str:
        if re.search(pattern, replacement):
            raise TonespellError(reason.format(replacement))
        return replacement

    return validate_replacement


def create_markup(start: int, end: int, depth_change: int = 0) -> TextSegment:
    """A sentence continues across inline markup, but no edit moves text across it or empties its element."""
    return TextSegment(start, end, "", None, depth_change)


def create_boundary(offset: int) -> TextSegment:
    return TextSegment(offset, offset, BOUNDARY, None)


def create_opaque(start: int, end: int) -> TextSegment:
    """Code, maths or an image, which counts as one token of its sentence."""
    return TextSegment(start, end, OBJECT, None)


def split_segments(
    syntax: re.Pattern[str], source: str, start: int, end: int, escape: Escape, decode: Callable[[str], str | None]
) -> Iterator[TextSegment]:
    """Split `source[start:end]` into literal text and matches of `syntax`, for which `decode` gives None if markup."""
    for match in syntax.finditer(source, start, end):
        yield TextSegment(start, match.start(), source[start : match.start()], escape)
        start = match.end()
        if text := decode(match[0]):
            yield TextSegment(match.start(), start, text, escape if text.isprintable() and text != OBJECT else None)
        else:
            yield create_markup(*match.span(), -1 if match[0].startswith("</") else int(match[0].startswith("<")))
    yield TextSegment(start, end, source[start:end], escape)
