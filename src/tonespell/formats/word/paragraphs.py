"""Read the paragraphs of WordprocessingML parts as they appear with every revision accepted."""

import re
from collections import Counter
from typing import NamedTuple

from lxml.etree import _Element as Element

from tonespell.errors import TonespellError
from tonespell.formats.office.paragraphs import Paragraph, Region
from tonespell.formats.word.styles import StyleSheet, find_child, get_attribute, get_flag, get_value
from tonespell.text.segmentation import OBJECT

MAX_TEXT_ITEMS = 500_000
_TEXT_BY_TAG = {"tab": "\t", "ptab": "\t", "br": " ", "cr": " ", "noBreakHyphen": "-", "sym": OBJECT, "object": OBJECT}
_SKIPPED_TAGS = {"del", "moveFrom", "rt", "pPr", "rPr", "sdtPr", "tblPr", "trPr", "tcPr", "sectPr"}
_DELETION_MARKS = {"tr": ("trPr", "del"), "tc": ("tcPr", "cellDel")}
_CONTAINER_TAGS = {"hyperlink", "fldSimple", "sdt", "rubyBase"}
_ALTERNATE_CONTENT = "{http://schemas.openxmlformats.org/markup-compatibility/2006}AlternateContent"
_LOCATION_BY_ROOT_TAG = {"hdr": "header", "ftr": "footer", "footnotes": "footnote", "endnotes": "endnote"}
#: The length of text that `format_preview` needs.
PREVIEW_CHARACTERS = 200
#: Eight words in Latin script, or pairs of other characters.
_PREVIEW = re.compile(r"(?:\s*(?:[0-9A-Za-z\u00c0-\u036f\u1e00-\u1eff]{1,20}+[,.:;]?|\S{1,2})){1,8}")


def format_preview(text: str) -> str:
    """Return the first words of `text`, which a reader can search for."""
    text = " ".join(text[:PREVIEW_CHARACTERS].replace(OBJECT, " ").split())
    match = _PREVIEW.match(text)
    return match[0] + "…" if match and match[0] != text else text


class _Context(NamedTuple):
    """What an element inherits from its ancestors."""

    #: For each open complex field of the story, whether its instruction has ended and its result begun.
    fields: list[bool]
    no_proof: bool
    paragraph: Paragraph | None = None
    depth: int = 0
    is_locked: bool = False
    is_read_only: bool = False
    is_main_story: bool = True


class ParagraphReader:
    def __init__(self, styles: Element | None) -> None:
        self.paragraphs: list[Paragraph] = []
        #: The `node_id` of a segment is an index into this list.
        self.elements: list[Element] = []
        self._styles = StyleSheet(styles)
        self._prefix = ""
        #: The latest heading, or the type of a part other than the main one.
        self._location = ""
        self._region: Region | None = None
        self._item_count = 0

    def read_part(self, root: Element) -> None:
        self._prefix = root.tag.partition("}")[0] + "}"
        self._location = _LOCATION_BY_ROOT_TAG.get(root.tag.removeprefix(self._prefix), "")
        self._read_element(root, _Context([], self._styles.default_no_proof, is_main_story=not self._location))

    def _read_element(self, element: Element, context: _Context) -> None:
        name = element.tag.removeprefix(self._prefix)
        if name in _SKIPPED_TAGS or (
            name in _DELETION_MARKS and find_child(element, *_DELETION_MARKS[name]) is not None
        ):
            return
        if name == _ALTERNATE_CONTENT:
            self._read_alternatives(element, context)
        elif name == "t":
            text = "".join(map(str, element.itertext()))
            self._add_segment(text.replace("\n", " ").replace("\r", " "), context, element)
        elif name.endswith("}oMath"):
            self._add_segment(OBJECT, context)
        elif name == "fldChar":
            self._read_field_character(get_attribute(element, "fldCharType"), context.fields)
        else:
            outer_region, context = self._region, self._enter_element(name, element, context)
            if name in _TEXT_BY_TAG:
                self._add_segment(_TEXT_BY_TAG[name], context)
            for child in element.iterchildren("{*}*"):
                self._read_element(child, context)
            if name in _CONTAINER_TAGS:
                self._region = None
            elif name == "p":
                self._region = outer_region
                self._update_location(element, context)

    def _update_location(self, element: Element, context: _Context) -> None:
        if context.is_main_story and context.paragraph and self._styles.is_heading(element):
            self._location = context.paragraph.location = format_preview(context.paragraph.text) or self._location

    def _enter_element(self, name: str, element: Element, context: _Context) -> _Context:
        if name in _CONTAINER_TAGS and context.paragraph:
            self._region, context = None, context._replace(depth=context.depth + 1)
        match name:
            case "r":
                properties = find_child(element, "rPr")
                if (no_proof := get_flag(properties, "noProof")) is None:
                    no_proof = self._styles.apply_style(context.no_proof, "character", get_value(properties, "rStyle"))
                return context._replace(no_proof=no_proof)
            case "p":
                self._count_item()
                self.paragraphs.append(paragraph := Paragraph(location=self._location))
                self._region = None
                no_proof = self._styles.apply_style(context.no_proof, "paragraph", get_value(element, "pPr", "pStyle"))
                return context._replace(paragraph=paragraph, no_proof=no_proof)
            case "tbl":
                style_id = get_value(element, "tblPr", "tblStyle")
                return context._replace(no_proof=self._styles.apply_style(context.no_proof, "table", style_id))
            case "txbxContent":  # A separate story. Word marks the run that anchors a drawing as noProof.
                no_proof = self._styles.default_no_proof
                return context._replace(fields=[], no_proof=no_proof, paragraph=None, depth=0, is_main_story=False)
            case "sdt":
                properties = find_child(element, "sdtPr")
                is_locked = get_value(properties, "lock") in ("contentLocked", "sdtContentLocked")
                # Word replaces the text of these controls with that of the bound data or of the list item.
                is_derived = any(find_child(properties, kind) is not None for kind in ("dataBinding", "dropDownList"))
                return context._replace(
                    is_locked=context.is_locked or is_locked or bool(get_flag(properties, "showingPlcHdr")),
                    is_read_only=context.is_read_only or is_derived,
                )
        return context

    def _read_field_character(self, kind: str | None, fields: list[bool]) -> None:
        self._region = None
        if kind == "begin":
            fields.append(False)
        elif fields and kind == "separate":
            fields[-1] = True
        elif fields and kind == "end":
            fields.pop()

    def _read_alternatives(self, element: Element, context: _Context) -> None:
        """List a paragraph that several branches repeat once. Inline text is read from one branch, and not checked."""
        originals: dict[tuple[str, int], Paragraph] = {}
        outer_paragraph = context.paragraph
        segment_count = len(outer_paragraph.segments) if outer_paragraph else 0
        for branch in element.iterchildren("{*}*"):
            first_index, inline_paragraph = len(self.paragraphs), Paragraph()
            self._read_element(branch, context._replace(paragraph=inline_paragraph))
            if inline_paragraph.segments and outer_paragraph and len(outer_paragraph.segments) == segment_count:
                self._region = None
                self._add_segment(inline_paragraph.text, context._replace(is_locked=True))
            paragraphs, self.paragraphs[first_index:] = self.paragraphs[first_index:], []
            occurrences: Counter[str] = Counter()
            for paragraph in paragraphs:
                occurrences[text := paragraph.text] += 1
                if (original := originals.setdefault((text, occurrences[text]), paragraph)) is paragraph:
                    self.paragraphs.append(paragraph)
                else:
                    original.copies = original.copies or []
                    original.copies += [paragraph, *(paragraph.copies or ())]

    def _add_segment(self, text: str, context: _Context, element: Element | None = None) -> None:
        if not text or not context.paragraph:
            return
        self._count_item()
        element_index = None
        is_instruction = bool(context.fields) and not context.fields[-1]
        is_checked = not (context.no_proof or context.is_locked or is_instruction)
        if element is not None and is_checked and not context.is_read_only and self._is_plain_text(element):
            element_index = len(self.elements)
            self.elements.append(element)
        self._region = self._region or Region(context.depth + len(context.fields))
        context.paragraph.append_segment(text, element_index, is_checked, self._region)

    def _is_plain_text(self, element: Element) -> bool:
        parent = element.getparent()
        return parent is not None and parent.tag == self._prefix + "r" and not len(element)

    def _count_item(self) -> None:
        self._item_count += 1
        if self._item_count > MAX_TEXT_ITEMS:
            raise TonespellError(f"has more than {MAX_TEXT_ITEMS:,} paragraphs, runs and breaks: split the document")
