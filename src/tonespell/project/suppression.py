"""Suppression directives. Only their words are matched, so they work in the comment syntax of any format."""

import re
from collections.abc import Iterator

from tonespell.text.segmentation import LINE_PATTERN

_DIRECTIVE_PATTERN = re.compile(r"tonespell: ?(off|on|ignore-next-line|ignore-line)\b")


def find_suppressed_spans(text: str) -> Iterator[tuple[int, int]]:
    if not _DIRECTIVE_PATTERN.search(text):
        return
    off_offset, skip_next_line = None, False
    for line in LINE_PATTERN.finditer(text):
        if skip_next_line and line[1].strip():
            yield line.span()
            skip_next_line = False
        for directive in _DIRECTIVE_PATTERN.finditer(text, *line.span()):
            if directive[1] == "off" and off_offset is None:
                off_offset = directive.start()
            elif directive[1] == "on" and off_offset is not None:
                yield off_offset, directive.end()
                off_offset = None
            elif directive[1] == "ignore-line":
                yield line.span()
            skip_next_line |= directive[1] == "ignore-next-line"
    if off_offset is not None:
        yield off_offset, len(text)
