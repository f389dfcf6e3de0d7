"""The paragraphs of an office document, and the base of the scanners that collect them."""

from dataclasses import dataclass, field
from typing import NamedTuple, override

from tonespell.errors import TonespellError
from tonespell.formats.office.package import Package
from tonespell.formats.office.scanner import Attributes, XmlScanner
from tonespell.formats.office.text_nodes import TextSyntax

MAX_TEXT_ITEMS = 2_000_000
#: The `node_id` of a scanned text node is its part's index times this, plus the byte offset of its end.
NODE_IDS_PER_PART = 1 << 32


@dataclass(eq=False, slots=True)
class Region:
    """The text of a paragraph between two edges of hyperlinks, fields or content controls."""

    #: The number of hyperlinks, fields and content controls that enclose it.
    depth: int
    non_space_count: int = 0


class RunSegment(NamedTuple):
    """The text of one XML node. `node_id` identifies the node to the format's writer; None means read-only."""

    start: int
    text: str
    node_id: int | None
    is_checked: bool
    region: Region

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@dataclass(eq=False, slots=True)
class Paragraph:
    segments: list[RunSegment] = field(default_factory=list)
    #: The paragraphs with the same text in the other branches of an `mc:AlternateContent`.
    copies: list[Paragraph] | None = None
    #: The result of `Document.describe_location`.
    location: str = ""

    @property
    def text(self) -> str:
        return "".join([segment.text for segment in self.segments])

    def append_segment(self, text: str, node_id: int | None, is_checked: bool, region: Region) -> None:
        region.non_space_count += count_non_space(text)
        self.segments.append(
            RunSegment(self.segments[-1].end if self.segments else 0, text, node_id, is_checked, region)
        )


def count_non_space(text: str) -> int:
    return len("".join(text.split()))


class Context(NamedTuple):
    """What an element inherits from its ancestors."""

    paragraph: Paragraph | None = None
    #: Whether the element's text nodes belong to `paragraph`.
    is_text: bool = False
    is_checked: bool = True
    link_depth: int = 0


class ParagraphScanner(XmlScanner[Paragraph]):
    """Yields the paragraphs of parts in the order of their start tags. A subclass interprets the elements."""

    syntax: TextSyntax

    def __init__(self, package: Package) -> None:
        super().__init__()
        self.package = package
        self.part_names: list[str] = []
        #: One for each open element. None marks a subtree that is skipped.
        self.contexts: list[Context | None] = [Context()]
        self._region: Region | None = None
        self._item_count = 0

    def enter_element(self, name: str, attributes: Attributes, parent: Context) -> Context | None:
        """Return the context of the element's content, or None to skip it."""
        raise NotImplementedError

    def read_paragraphs(self, part_name: str) -> list[Paragraph]:
        self.part_names.append(part_name)
        return list(self.scan(self.package.read_xml(part_name)))

    @override
    def start_element(self, name: str, attributes: Attributes) -> None:
        parent = self.contexts[-1]
        self.contexts.append(parent and self.enter_element(name, attributes, parent))

    @override
    def end_element(self, name: str) -> None:
        context, parent = self.contexts.pop(), self.contexts[-1]
        if context and parent and (context.paragraph, context.link_depth) != (parent.paragraph, parent.link_depth):
            self.end_region()

    @override
    def add_text(self, text: str, end_offset: int | None) -> None:
        if (context := self.contexts[-1]) and context.is_text and text:
            part_id = (len(self.part_names) - 1) * NODE_IDS_PER_PART
            node_id = part_id + end_offset if end_offset and context.is_checked else None
            self.add_segment(self.syntax.decode_text(text), context, node_id)

    def start_paragraph(self) -> Paragraph:
        self._count_item()
        self.end_region()
        self.output.append(paragraph := Paragraph())
        return paragraph

    def end_region(self) -> None:
        self._region = None

    def add_segment(self, text: str, context: Context, node_id: int | None = None) -> None:
        if context.paragraph:
            self._count_item()
            self._region = self._region or Region(context.link_depth)
            context.paragraph.append_segment(text, node_id, context.is_checked, self._region)

    def _count_item(self) -> None:
        self._item_count += 1
        if self._item_count > MAX_TEXT_ITEMS:
            raise TonespellError(f"has more than {MAX_TEXT_ITEMS:,} paragraphs, runs and breaks: split the document")
