"""Reconstruct paragraphs from the positions of lines, since a PDF records no paragraph breaks."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tonespell.text.segmentation import HAN

# Distances are in multiples of the font size.
_MAX_LINE_PITCH = 3.2  # Double spacing, in a font with a large line gap.
_MIN_WRAPPED_WIDTH = 8
#: The unused width that a wrapped line may have, besides that of the next line's first word.
_MAX_RIGHT_GAP = 2
_MIN_FONT_SIZE_RATIO, _MIN_MARGIN_RATIO = 0.9, 0.8
#: Headers, footers and page numbers, between the two parts of a paragraph.
_MAX_INTERVENING_PARAGRAPHS = 6
_FIRST_WORD = re.compile(rf"[^\s{HAN}]*")
_LIST_MARKER = re.compile(r"[-*•·◦▪■●–\ue000-\uf8ff]|[(（]?\d+[.)）、](?!\d)|\d+(?:\.\d+)+\.? ")
_FINAL_PUNCTUATION = re.compile(r"[。！？.!?…:：][”’」』）\")]*$")


class Line(NamedTuple):
    text: str
    page_index: int
    #: The index of its first character among those of the page.
    character_index: int
    left: float
    right: float
    #: The baselines of its first and last characters differ where PDFium has joined a hyphenated word.
    first_baseline: float
    last_baseline: float
    font_size: float


def group_paragraphs(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """A paragraph that continues in the next column or page is yielded whole, before any intervening lines."""
    paragraphs = [paragraph for block in _group_blocks(lines) for paragraph in _split_block(block)]
    for index, paragraph in enumerate(paragraphs):
        while paragraph and (continuation_index := _find_continuation(paragraph, paragraphs, index)):
            index = continuation_index
            paragraph += paragraphs[index]
            paragraphs[index] = []
        if paragraph:
            yield paragraph


def _has_same_font_size(line: Line, other: Line) -> bool:
    return min(line.font_size, other.font_size) >= _MIN_FONT_SIZE_RATIO * max(line.font_size, other.font_size)


def _group_blocks(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """A block is a sequence of lines of one font size, each directly below the previous one."""
    block: list[Line] = []
    for line in lines:
        if block and not _is_directly_below(line, block[-1]):
            yield block
            block = []
        block.append(line)
    if block:
        yield block


def _is_directly_below(line: Line, previous: Line) -> bool:
    return (
        line.page_index == previous.page_index
        and _has_same_font_size(line, previous)
        and 0 < previous.last_baseline - line.first_baseline <= _MAX_LINE_PITCH * line.font_size
        and line.left < previous.right
        and previous.left < line.right
    )


def _find_right_margin(block: list[Line]) -> float:
    """An unbreakable line can cross the margin, so an edge that three long lines share takes precedence."""
    edges = sorted((line.right for line in block), reverse=True)
    shared_edges = (edge for edge, third in zip(edges, edges[2:], strict=False) if edge - third <= block[0].font_size)
    edge = next(shared_edges, edges[0])
    return edge if edge >= _MIN_MARGIN_RATIO * edges[0] else edges[0]


def _split_block(block: list[Line]) -> Iterator[list[Line]]:
    margin, start = _find_right_margin(block), 0
    for index in range(1, len(block)):
        if not _is_wrapped(block[index - 1], block[index], margin):
            yield block[start:index]
            start = index
    yield block[start:]


def _is_wrapped(line: Line, next_line: Line, margin: float) -> bool:
    """Whether `line` ends only because the first word of `next_line` would cross the right `margin`."""
    word = _FIRST_WORD.match(next_line.text)
    word_width = len(word[0] if word else "") * line.font_size / 2
    return (
        line.right - line.left >= _MIN_WRAPPED_WIDTH * line.font_size
        and margin - line.right <= word_width + _MAX_RIGHT_GAP * line.font_size
        and not _LIST_MARKER.match(next_line.text)
    )


def _find_continuation(paragraph: list[Line], paragraphs: list[list[Line]], index: int) -> int | None:
    """Return the index of the continuation of `paragraph`, whose last part was `paragraphs[index]`."""
    last_line = paragraph[-1]
    if len(paragraph) < 2 or _FINAL_PUNCTUATION.search(last_line.text):
        return None
    for candidate_index in range(index + 1, min(index + 2 + _MAX_INTERVENING_PARAGRAPHS, len(paragraphs))):
        candidate = paragraphs[candidate_index]
        is_body_text = len(candidate) > 1 or (candidate and _FINAL_PUNCTUATION.search(candidate[0].text))
        if is_body_text and _has_same_font_size(first_line := candidate[0], last_line):
            is_new_column = first_line.page_index > last_line.page_index or first_line.left > last_line.right
            return (
                candidate_index if is_new_column and _is_wrapped(last_line, first_line, paragraph[-2].right) else None
            )
    return None
