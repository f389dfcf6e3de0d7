"""The tags of an XML document with their offsets, from Expat. lxml gives only line numbers."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.parsers import expat

from tonespell.errors import TonespellError

_CHUNK_BYTES = 1 << 14
_TAG = re.compile(r"""<(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""")
_CUSTOM_ENTITY = re.compile(rb"&(?!(?:lt|gt|amp|quot|apos);)(?=[\w.:\x80-\xff-]++;)")
_ROOT = re.compile(r"(?>\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*+)?>)*+<(?:[\w.-]++:)?([\w.-]++)", re.S)
_DECLARED_ENCODING = re.compile(rb"""<\?xml\s[^>]*?encoding\s*=\s*["']([\w.-]+)""")


class Tag(NamedTuple):
    start: int
    end: int
    #: Without its namespace prefix.
    name: str
    #: None for an end tag. An empty element has an end tag of zero length.
    attributes: dict[str, str] | None


def find_xml_charset(data: bytes) -> str | None:
    """A declaration of UTF-16 that can be read as ASCII is wrong."""
    declaration = _DECLARED_ENCODING.match(data)
    return declaration[1].decode() if declaration and not declaration[1].lower().startswith(b"utf-16") else None


def find_root_name(source: str) -> str:
    return root[1] if (root := _ROOT.match(source)) else ""


def parse_tags(source: str) -> Iterator[Tag]:
    # The parser sees no reference to a custom entity, so it expands none.
    data = _CUSTOM_ENTITY.sub(b"_", source.encode())
    events: list[tuple[int, str, dict[str, str] | None]] = []
    parser = expat.ParserCreate("utf-8")
    parser.specified_attributes = True
    parser.StartElementHandler = lambda name, attributes: events.append((parser.CurrentByteIndex, name, attributes))
    parser.EndElementHandler = lambda name: events.append((parser.CurrentByteIndex, name, None))
    byte_offset = start = end = 0
    is_empty_element = False
    for chunk_start in range(0, len(data) + 1, _CHUNK_BYTES):
        try:
            parser.Parse(data[chunk_start : chunk_start + _CHUNK_BYTES], chunk_start + _CHUNK_BYTES > len(data))
        except expat.ExpatError as error:
            raise TonespellError(f"line {error.lineno}: not valid XML: {expat.ErrorString(error.code)}") from error
        for byte_index, name, attributes in events:
            if is_empty_element:
                is_empty_element = False
                yield Tag(end, end, name.rpartition(":")[2], None)
                continue
            start, byte_offset = start + len(data[byte_offset:byte_index].decode()), byte_index
            tag = _TAG.match(source, start)
            assert tag is not None
            end = tag.end()
            is_empty_element = source[end - 2] == "/"
            yield Tag(start, end, name.rpartition(":")[2], attributes)
        events.clear()
