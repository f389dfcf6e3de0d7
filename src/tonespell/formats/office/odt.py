"""OpenDocument text (ODF 1.3 Part 3): the paragraphs of the body, and of headers and footers."""

import re
from typing import override
from urllib.parse import unquote

from tonespell.edits import Edit
from tonespell.errors import TonespellError
from tonespell.formats.document import ReaderOptions
from tonespell.formats.office.document import ScannedDocument
from tonespell.formats.office.package import Package, open_package
from tonespell.formats.office.paragraphs import Context, Paragraph, ParagraphScanner
from tonespell.formats.office.scanner import Attributes, get_prefixed_attribute
from tonespell.formats.office.text_nodes import TextSyntax
from tonespell.text.segmentation import OBJECT

_MEDIA_TYPE = b"application/vnd.oasis.opendocument.text"
_TEXT_BY_TAG = {"s": " ", "tab": "\t", "line-break": "\n"}
_INLINE_TAGS = {"span", "ruby", "ruby-base", "meta"}
_SKIPPED_TAGS = set(
    "tracked-changes annotation ruby-text number soft-page-break forms table-of-content alphabetical-index "
    "illustration-index table-index object-index user-index bibliography".split()
)
#: Children of a paragraph that hold other paragraphs, and none of its own text.
_ANCHORED_TAGS = set(
    "note frame g custom-shape rect ellipse circle line polyline polygon regular-polygon path connector caption "
    "measure control".split()
)
#: Empty elements that delimit a bookmark, an index entry, a comment, a form field or a tracked change.
_MARK_TAG = re.compile(r"(?:bookmark|.*-mark|fieldmark|change|annotation)(?:-start|-end)?")
#: LibreOffice's styles for code.
_CODE_STYLES = {"Preformatted_20_Text", "Source_20_Text", "Teletype"}
_MAX_STYLE_DEPTH = 16
_OUTLINE_NUMBER = re.compile(r"^[\d.\s]+")


class _TextScanner(ParagraphScanner):
    syntax = TextSyntax(re.compile(r"[ \t\r\n]{2,}+|[\t\r\n]"), lambda _: " ")

    def __init__(self, package: Package) -> None:
        super().__init__(package)
        #: The headings that hyperlinks refer to by their text.
        self.link_targets: set[str] = set()
        self._parent_styles: dict[str, str] = {}

    @override
    def enter_element(self, name: str, attributes: Attributes, parent: Context) -> Context | None:
        if name in ("p", "h"):
            return Context(self.start_paragraph(), True, not self._has_code_style(attributes))
        if name in _SKIPPED_TAGS:
            return None
        if name == "a" and (target := unquote(get_prefixed_attribute(attributes, "href"))).endswith("|outline"):
            self.link_targets.add(_normalize_heading(target.removeprefix("#").removesuffix("|outline")))
        if parent.is_text:
            return self._enter_inline_element(name, attributes, parent)
        match name:
            case "style":
                style_name = get_prefixed_attribute(attributes, "name")
                self._parent_styles[style_name] = get_prefixed_attribute(attributes, "parent-style-name")
            case "section-source" | "dde-source" if self.path[-2:] == ["section", name]:
                self.contexts[-1] = None  # The rest of the section is a copy of another file.
            case "section" | "table-cell" if _is_protected_or_computed(attributes):
                return None
        return parent

    def _enter_inline_element(self, name: str, attributes: Attributes, parent: Context) -> Context | None:
        if name in _INLINE_TAGS:
            return parent._replace(is_checked=False) if self._has_code_style(attributes) else parent
        if name in _TEXT_BY_TAG:
            self.add_segment(_TEXT_BY_TAG[name], parent)
            return None
        self.end_region()
        if name == "a":
            return parent._replace(link_depth=parent.link_depth + 1)
        if name in _ANCHORED_TAGS:
            if get_prefixed_attribute(attributes, "anchor-type") == "as-char":
                self.add_segment(OBJECT, parent)
            return Context()
        # ODF has dozens of fields, so every other element counts as one.
        return None if _MARK_TAG.fullmatch(name) else parent._replace(is_checked=False)

    def _has_code_style(self, attributes: Attributes) -> bool:
        style_name = get_prefixed_attribute(attributes, "style-name")
        for _ in range(_MAX_STYLE_DEPTH):
            if not style_name or style_name in _CODE_STYLES:
                break
            style_name = self._parent_styles.get(style_name, "")
        return style_name in _CODE_STYLES


def _is_protected_or_computed(attributes: Attributes) -> bool:
    return (
        get_prefixed_attribute(attributes, "protected") == "true"
        or get_prefixed_attribute(attributes, "value-type") not in ("", "string")
        or any(get_prefixed_attribute(attributes, name) for name in ("formula", "string-value"))
    )


def _normalize_heading(text: str) -> str:
    """The target of a link begins with the heading's outline number."""
    return "".join(_OUTLINE_NUMBER.sub("", text).split())


class OdtDocument(ScannedDocument):
    def __init__(self, data: bytes, _: ReaderOptions) -> None:
        with open_package(data, "an OpenDocument text") as package:
            if (name := package.find_part("mimetype")) and not package.read_part(name).startswith(_MEDIA_TYPE):
                raise ValueError("the package has another media type")
            if (name := package.find_part("META-INF/manifest.xml")) and package.read_tags(name, "encryption-data"):
                raise TonespellError("is encrypted: save a copy without a password")
            scanner = _TextScanner(package)
            # The body's styles inherit from those in styles.xml, so that part is read first.
            page_paragraphs = scanner.read_paragraphs(name) if (name := package.find_part("styles.xml")) else []
            paragraphs = scanner.read_paragraphs(package.require_part("content.xml"))
        for number, paragraph in enumerate(paragraphs, 1):
            paragraph.location = f"paragraph {number}"
        for paragraph in page_paragraphs:
            paragraph.location = "header or footer"
        super().__init__(data, scanner, paragraphs + page_paragraphs)
        self._link_targets: set[Paragraph] = {
            item
            for item in paragraphs
            if scanner.link_targets and _normalize_heading(item.text) in scanner.link_targets
        }

    @override
    def prepare_replacement(self, edit: Edit) -> str:
        if self._find_paragraph(edit.start)[0] in self._link_targets:
            raise TonespellError("a link refers to this heading by its text")
        return super().prepare_replacement(edit)
