"""Stream the elements and text nodes of an XML part through expat, which gives byte offsets and builds no tree."""

from collections.abc import Iterator
from functools import lru_cache
from typing import override
from xml.parsers import expat

from tonespell.errors import TonespellError

#: The same as libxml2's limit, which applies to Word documents.
MAX_DEPTH = 256
_CHUNK_BYTES = 1 << 16
#: expat copies the namespace into every name that uses it.
_MAX_NAMESPACE_LENGTH = 1000

#: The key of an attribute with a prefix is its namespace, a space and its local name.
type Attributes = dict[str, str]


def get_prefixed_attribute(attributes: Attributes, local_name: str) -> str:
    """Return the value of the attribute `local_name` in any namespace, or an empty string."""
    suffix = " " + local_name
    return next((value for name, value in attributes.items() if name.endswith(suffix)), "")


@lru_cache(maxsize=1024)
def _get_local_name(name: str) -> str:
    return name.rpartition(" ")[2]


def _reject_internal_subset(_name: str, _system_id: str | None, _public_id: str | None, has_subset: bool) -> None:
    if has_subset:
        raise TonespellError("a part declares a document type with its own entities or rules: it was not read")


def _reject_undefined_entity(name: str, _is_parameter_entity: bool) -> None:
    raise ValueError(f"undefined entity {name}")


def _validate_namespace(_prefix: str | None, namespace: str | None) -> None:
    if len(namespace or "") > _MAX_NAMESPACE_LENGTH:
        raise ValueError(f"a namespace is longer than {_MAX_NAMESPACE_LENGTH} characters")


class XmlScanner[Item]:
    """A subclass handles the events, and appends its results to `output`. Element names have no namespace."""

    def __init__(self) -> None:
        self.output: list[Item] = []
        #: The open elements. During an event it includes that event's element.
        self.path: list[str] = []

    def start_element(self, name: str, attributes: Attributes) -> None:
        pass

    def end_element(self, name: str) -> None:
        pass

    def add_text(self, text: str, end_offset: int | None) -> None:
        """Handle all the text between two tags. `end_offset` is None if a comment or a CDATA section is among it."""

    def scan(self, source: bytes) -> Iterator[Item]:
        """Yield the results for `source`, which is UTF-8."""
        parser, path = expat.ParserCreate("utf-8", " "), self.path
        fragments: list[str] = []

        def flush_text() -> None:
            self.add_text("".join(fragments), None if "" in fragments else parser.CurrentByteIndex)
            fragments.clear()

        def handle_start(name: str, attributes: Attributes) -> None:
            if fragments:
                flush_text()
            if len(path) == MAX_DEPTH:
                raise TonespellError(f"its XML is nested more than {MAX_DEPTH} levels deep")
            path.append(name := _get_local_name(name))
            self.start_element(name, attributes)

        def handle_end(_: str) -> None:
            if fragments:
                flush_text()
            self.end_element(path[-1])
            path.pop()

        def mark_interruption(*_: str) -> None:
            if path:
                fragments.append("")

        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = handle_start, handle_end
        parser.CharacterDataHandler = fragments.append
        parser.CommentHandler = parser.ProcessingInstructionHandler = mark_interruption
        parser.StartCdataSectionHandler = mark_interruption
        parser.StartNamespaceDeclHandler = _validate_namespace
        parser.StartDoctypeDeclHandler, parser.SkippedEntityHandler = _reject_internal_subset, _reject_undefined_entity
        for start in range(0, len(source) + 1, _CHUNK_BYTES):
            parser.Parse(source[start : start + _CHUNK_BYTES], start + _CHUNK_BYTES > len(source))
            yield from self.output
            self.output.clear()
        # The handlers refer to the parser, and the cycle would keep its buffers until a garbage collection.
        parser.StartElementHandler = parser.EndElementHandler = None


class TagScanner(XmlScanner[tuple[str, Attributes]]):
    """Yields the name and the attributes of each element that has one of the given names."""

    def __init__(self, *names: str) -> None:
        super().__init__()
        self._names = names

    @override
    def start_element(self, name: str, attributes: Attributes) -> None:
        if name in self._names:
            self.output.append((name, attributes))
