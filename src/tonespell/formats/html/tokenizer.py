"""HTML tokens with their offsets, from the standard library's implementation of the WHATWG tokenizer."""

import re
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import Literal, NamedTuple, override

_CHUNK_LENGTH = 1 << 13

type Attributes = list[tuple[str, str | None]]


class Token(NamedTuple):
    kind: Literal["text", "start", "empty", "end", "comment"]
    start: int
    #: The tokenizer reports no end for an end tag or a comment, so their spans cover only the "<".
    end: int
    name: str
    attributes: dict[str, str | None]


def find_end_tag(source: str, name: str, start: int) -> int | None:
    """Return the offset of the end tag of the raw text element `name`, if that precedes the next such start tag."""
    tag = re.compile(rf"<(/?){name}[\s/>]", re.IGNORECASE).search(source, start)
    return tag.start() if tag and tag[1] else None


class _Tokenizer(HTMLParser):
    # Raw text is reported undecoded, which gives its length. Fallback content such as <noframes> is parsed as markup.
    CDATA_CONTENT_ELEMENTS = ("script", "style", "xmp", "textarea", "title")  # type: ignore[misc]

    def __init__(self, source: str) -> None:
        super().__init__()
        self.tokens: list[Token] = []
        self._source = source
        self._line_number, self._line_start = 1, 0

    def _get_offset(self) -> int:
        line_number, column = self.getpos()
        for _ in range(line_number - self._line_number):
            self._line_start = self._source.index("\n", self._line_start) + 1
        self._line_number = line_number
        return self._line_start + column

    def _add_start_tag(self, kind: Literal["start", "empty"], name: str, attributes: Attributes) -> None:
        start = self._get_offset()
        end = start + len(self.get_starttag_text() or "")
        self.tokens.append(Token(kind, start, end, name, dict(reversed(attributes))))

    @override
    def handle_starttag(self, tag: str, attrs: Attributes) -> None:
        self._add_start_tag("start", tag, attrs)

    @override
    def handle_startendtag(self, tag: str, attrs: Attributes) -> None:
        # <script/> is empty in XHTML, but in HTML it runs to its end tag.
        if tag in self.CDATA_CONTENT_ELEMENTS and find_end_tag(self._source, tag, self._get_offset() + 1):
            self._add_start_tag("start", tag, attrs)
            self.set_cdata_mode(tag)
        else:
            self._add_start_tag("empty", tag, attrs)

    @override
    def handle_endtag(self, tag: str) -> None:
        self.tokens.append(Token("end", start := self._get_offset(), start + 1, tag, {}))

    @override
    def handle_comment(self, data: str) -> None:
        self.tokens.append(Token("comment", start := self._get_offset(), start + 1, "", {}))

    handle_pi = unknown_decl = handle_comment

    @override
    def handle_data(self, data: str) -> None:
        start = self._get_offset()
        # Outside raw text, `data` has its character references decoded, and its source runs to the next "<".
        end = start + len(data) if self.cdata_elem or self._source[start] == "<" else self._source.find("<", start)
        self.tokens.append(Token("text", start, len(self._source) if end < 0 else end, "", {}))


def tokenize(source: str) -> Iterator[Token]:
    tokenizer, start = _Tokenizer(source), 0
    while start < len(source):
        # A chunk ends before a "<", so that no text token is split.
        end = source.find("<", start + _CHUNK_LENGTH)
        end = len(source) if end < 0 else end
        tokenizer.feed(source[start:end])
        yield from tokenizer.tokens
        tokenizer.tokens.clear()
        start = end
    tokenizer.close()
    yield from tokenizer.tokens
