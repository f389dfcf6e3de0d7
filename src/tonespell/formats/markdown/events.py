"""The events of the CommonMark parser, with offsets in code points and in bounded memory."""

import re
from collections.abc import Iterator
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

import numpy as np
import pyromark
from pyromark import Options

_EXTENSIONS = "TABLES FOOTNOTES STRIKETHROUGH TASKLISTS HEADING_ATTRIBUTES MATH GFM WIKILINKS"
_OPTIONS = reduce(or_, (Options[f"ENABLE_{name}"] for name in _EXTENSIONS.split()))
#: The parser's tree takes up to 50 times the size of its input, so a long document is parsed in chunks.
_CHUNK_LENGTH = 1 << 14
_FOOTNOTE_REFERENCE = re.compile(r"\[\^[^\[\]\n]++\]")
_DEFINITION = re.compile(r"^[ \t>*+\d.)-]*+\[((?:[^\[\]\\]|\\.){1,999}+)\]:", re.MULTILINE)


class Event(NamedTuple):
    kind: str
    #: For "Start" and "End", the element's name and its attributes. Otherwise no name, and the event's text.
    tag: str
    content: Any
    start: int
    end: int


def _split_variant(item: Any) -> tuple[str, Any]:
    """pyromark represents a Rust enum variant as its name, or as a dict from its name to its data."""
    return (item, None) if isinstance(item, str) else next(iter(item.items()))


def _normalize_label(label: str) -> str:
    return " ".join(label.casefold().split())


def _parse_chunk(text: str, offset: int, labels: set[str]) -> Iterator[Event]:
    def resolve_reference(link: Any) -> Any:
        """A label that another chunk defines is a reference here too."""
        return ("", "") if _normalize_label(link["reference"]) in labels else None

    # The parser parses a footnote reference as text unless the same input defines it.
    definitions = "".join(f"{label}:\n\n" for label in set(_FOOTNOTE_REFERENCE.findall(text))) + "***\n\n"
    text, base_offset = definitions + text, offset - len(definitions) - 1
    # The parser's offsets count UTF-8 bytes.
    is_character_start = np.frombuffer(text.encode() + b"\n", np.uint8) & 0xC0 != 0x80
    character_counts = is_character_start.cumsum(dtype=np.int32).data
    for event, span in pyromark.events_with_range(text, options=_OPTIONS, broken_link_callback=resolve_reference):
        kind, content = _split_variant(event)
        tag, content = _split_variant(content) if kind in ("Start", "End") else ("", content)
        if (start := base_offset + character_counts[span["start"]]) >= offset:
            yield Event(kind, tag, content, start, base_offset + character_counts[span["end"]])


def _find_line_end(source: str, offset: int) -> int:
    return source.find("\n", offset) + 1 or len(source)


def _find_last_split(text: str) -> tuple[int, str]:
    """Return the offset of the last top-level block, list item or table row; and for a row, its table's header."""
    depth = block_end = table_start = split_offset = 0
    is_table_row = False
    for event in _parse_chunk(text, 0, set()):
        if event.kind == "Start" and depth == 0:
            # Link definitions have no events, but affect how the next line parses, so they stay with the next block.
            split_offset = event.start - len(text[block_end : event.start].lstrip())
            table_start, is_table_row = event.start, False
        elif event.kind == "Start" and depth == 1 and event.tag in ("Item", "TableRow"):
            split_offset, is_table_row = event.start, event.tag == "TableRow"
        depth += (event.kind == "Start") - (event.kind == "End")
        if depth <= 1 and event.tag != "List":  # A list's span includes the definitions after its last item.
            block_end = event.end
    header = text[table_start : _find_line_end(text, _find_line_end(text, table_start))] if is_table_row else ""
    return text.rfind("\n", 0, split_offset) + 1, header


def _find_chunk_end(source: str, start: int, header: str) -> tuple[int, str]:
    """Return the end of the chunk at `start`, which is parsed after the table header `header`, and the next header."""
    length = _CHUNK_LENGTH
    while (end := _find_line_end(source, start + length)) < len(source):
        split_offset, next_header = _find_last_split(header + source[start:end])
        if split_offset > len(header):
            return start + split_offset - len(header), next_header
        length *= 2
    return len(source), ""


def parse_events(source: str, start: int = 0) -> Iterator[Event]:
    """Yield the events of `source[start:]`, which has no lone CR. A list or a table may end and start again."""
    labels = {_normalize_label(definition[1]) for definition in _DEFINITION.finditer(source, start)}
    header = ""
    while start < len(source):
        end, next_header = _find_chunk_end(source, start, header)
        events = _parse_chunk(header + source[start:end], start - len(header), labels)
        yield from (event for event in events if event.start >= start)
        start, header = end, next_header
