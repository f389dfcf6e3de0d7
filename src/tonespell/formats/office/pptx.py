"""PowerPoint presentations (ECMA-376 Part 1, 19 and 21.1): the text of slides and their notes."""

from typing import override

from tonespell.formats.document import ReaderOptions
from tonespell.formats.office.document import ScannedDocument
from tonespell.formats.office.package import open_package, select_parts
from tonespell.formats.office.paragraphs import Context, ParagraphScanner
from tonespell.formats.office.scanner import Attributes, TagScanner, get_prefixed_attribute
from tonespell.formats.office.text_nodes import XSTRING
from tonespell.text.segmentation import OBJECT

#: A line break, and an equation in its wrapper or without one.
_TEXT_BY_TAG = {"br": "\n", "m": OBJECT, "oMath": OBJECT}


class _SlideScanner(ParagraphScanner):
    syntax = XSTRING

    @override
    def enter_element(self, name: str, attributes: Attributes, parent: Context) -> Context | None:
        match name:
            case "p":
                return Context(self.start_paragraph())
            case "t":
                return Context(parent.paragraph, True, parent.is_checked, parent.link_depth)
            case "fld":
                return parent._replace(is_checked=False)
            # The properties of a run are its first child, and apply to its text.
            case "rPr" if attributes.get("noProof") in ("1", "true") and self.path[-2:] == ["r", name]:
                self.contexts[-1] = parent._replace(is_checked=False)
            case "hlinkClick" | "hlinkMouseOver" if self.path[-3:] == ["r", "rPr", name]:
                self.end_region()
                self.contexts[-2] = parent._replace(link_depth=1)
            case "Fallback":  # A picture or a copy of the preceding mc:Choice.
                return None
            case _ if name in _TEXT_BY_TAG:
                self.add_segment(_TEXT_BY_TAG[name], parent)
                return None
        return parent


def read_presentation(data: bytes, _: ReaderOptions) -> ScannedDocument:
    with open_package(data, "a PowerPoint presentation") as package:
        main_name = package.find_main_part()
        tags = list(TagScanner("presentation", "sldId").scan(package.read_xml(main_name)))
        if tags[0][0] != "presentation":
            raise ValueError("the main part is not a presentation")
        targets = {item.identifier: item.name for item in package.read_relationships(main_name)}
        # The sldId of a section has no relationship.
        identifiers = filter(None, (get_prefixed_attribute(attributes, "id") for _, attributes in tags[1:]))
        locations: dict[str, str] = {}
        for number, identifier in enumerate(identifiers, 1):
            locations.setdefault(targets[identifier], f"slide {number}")
            for name in select_parts(package.read_relationships(targets[identifier]), "notesSlide"):
                locations.setdefault(name, f"notes of slide {number}")
        scanner, paragraphs = _SlideScanner(package), []
        for name, location in locations.items():
            for paragraph in scanner.read_paragraphs(name):
                if paragraph.segments:
                    paragraph.location = location
                    paragraphs.append(paragraph)
    return ScannedDocument(data, scanner, paragraphs)
