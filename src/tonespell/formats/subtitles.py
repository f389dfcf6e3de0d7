"""SRT, WebVTT and ASS: the dialogue, without timings or tags."""

import html
import re
from collections.abc import Iterator

from tonespell.formats.document import ReaderOptions
from tonespell.formats.segments import ENTITY, SOFT_BREAK, TextSegment, create_boundary, keep_unescaped, split_segments
from tonespell.text.segmentation import LINE_PATTERN

_TIMING = re.compile(r"\s*(?:\d+:)?\d+:\d+(?:[.,]\d+)?\s*-->")
_CUE_SYNTAX = re.compile(rf"<rt>[^<]*+|<[^<>]*+>|\{{\\[^{{}}]*+\}}|{ENTITY}")
_NEW_SPEAKER = re.compile(r"(?:<[^<>]*+>)*+\s*[-–—]|<v[ .]")
# The text after a \p1 tag is drawing commands.
_ASS_SYNTAX = re.compile(r"\{(?=[^{}]*\\p[1-9])[^{}]*+\}[^{]*+|\{[^{}]*+\}|\\[Nnh]")
_ASS_ESCAPES = {r"\N": SOFT_BREAK, r"\n": SOFT_BREAK, r"\h": " "}


def read_cues(source: str, options: ReaderOptions) -> Iterator[TextSegment]:
    """Read SRT or WebVTT. Only WebVTT requires entities for &, < and >."""
    escape = _escape_webvtt if options.extension == ".vtt" else keep_unescaped
    is_in_cue = False
    for line in LINE_PATTERN.finditer(source):
        # Only an empty line ends a cue: automatic captions often start with a line of one space.
        if _TIMING.match(line[1]) or not line[1]:
            is_in_cue = bool(line[1])
            yield create_boundary(line.start())
        elif is_in_cue:
            if _NEW_SPEAKER.match(line[1]) or line[1].isspace():
                yield create_boundary(line.start())
            yield from split_segments(_CUE_SYNTAX, source, *line.span(1), escape, _decode_cue_syntax)
            yield TextSegment(line.end(1), line.end(), SOFT_BREAK, None)


def _escape_webvtt(replacement: str, _: str) -> str:
    return html.escape(replacement, quote=False)


def _decode_cue_syntax(token: str) -> str | None:
    return html.unescape(token) if token[0] == "&" else None


def read_ass(source: str, _: ReaderOptions) -> Iterator[TextSegment]:
    text_index = 9  # The text is the last field, and the only one that may contain commas.
    for line in LINE_PATTERN.finditer(source):
        if line[1].startswith("Format:") and line[1].rstrip().endswith("Text"):
            text_index = line[1].count(",")
        elif line[1].startswith("Dialogue:") and len(fields := line[1].split(",", text_index)) > text_index:
            start = line.end(1) - len(fields[-1])
            yield from split_segments(_ASS_SYNTAX, source, start, line.end(1), keep_unescaped, _ASS_ESCAPES.get)
            yield create_boundary(line.end())
