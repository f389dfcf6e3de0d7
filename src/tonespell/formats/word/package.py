"""Find the parts of a Word document that have text, parse them into trees, and write them back."""

import posixpath
from collections.abc import Mapping
from itertools import count

from lxml import etree
from lxml.etree import _Element as Element

from tonespell.errors import TonespellError
from tonespell.formats.office.package import Package, Relationship, open_package, select_parts

#: A parsed tag or attribute takes up to 250 bytes, however few it takes in the file.
MAX_XML_NODES = 3_000_000
#: The namespaces of Transitional and Strict WordprocessingML, and the prefix of the relationship types of each.
_RELATIONSHIP_PREFIXES = {
    "http://schemas.openxmlformats.org/wordprocessingml/2006/main": (
        "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    ),
    "http://purl.oclc.org/ooxml/wordprocessingml/main": "http://purl.oclc.org/ooxml/officeDocument/relationships",
}
_RELATIONSHIPS_NAMESPACE = "http://schemas.openxmlformats.org/package/2006/relationships"
_RELATIONSHIPS_CONTENT_TYPE = "application/vnd.openxmlformats-package.relationships+xml"
_COMMENTS_CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.comments+xml"
_DESCRIPTION = "a Word document"


class _TreeParser:
    def __init__(self, package: Package) -> None:
        self._package, self._node_count = package, 0

    def parse_part(self, name: str) -> Element:
        data = self._package.read_part(name)
        self._node_count += data.count(b"<") + data.count(b"=")
        if self._node_count > MAX_XML_NODES:
            raise TonespellError(f"has more than {MAX_XML_NODES:,} XML tags and attributes: split the document")
        # The parser itself rejects elements nested more than 256 deep.
        root = etree.fromstring(data, etree.XMLParser(resolve_entities=False, no_network=True))
        if root.getroottree().docinfo.internalDTD is not None:
            raise TonespellError(f"{name} declares a document type, which Word never writes: it was not read")
        return root


def read_parts(data: bytes) -> tuple[dict[str, Element], Element | None]:
    """Return the root of each part with text by its ZIP entry name, the main part first; and the root of the styles."""
    with open_package(data, _DESCRIPTION) as package:
        overrides = [
            Relationship("", content_type.removesuffix("+xml").rpartition(".")[2], name)
            for item in package.read_tags(package.require_part("[Content_Types].xml"), "Override")
            if "word" in (content_type := item.get("ContentType", ""))
            and (name := package.find_part(item.get("PartName", "")))
        ]
        # Relationships also find the parts whose content type is a Default for their extension.
        main_names = select_parts(package.read_relationships() + overrides, "officeDocument", "main")
        if not main_names:
            raise TonespellError(f"not {_DESCRIPTION}")
        parser, relationships = _TreeParser(package), package.read_relationships(main_names[0])
        other_names = select_parts(overrides + relationships, "header", "footer", "footnotes", "endnotes")
        parts = {name: parser.parse_part(name) for name in (main_names[0], *other_names)}
        if any(etree.QName(root).namespace not in _RELATIONSHIP_PREFIXES for root in parts.values()):
            raise TonespellError(f"not {_DESCRIPTION}")
        # A glossary document declares styles too, so the main part's relationship takes precedence.
        styles_names = select_parts(relationships + overrides, "styles")
        return parts, parser.parse_part(styles_names[0]) if styles_names else None


def has_signature(data: bytes) -> bool:
    with open_package(data, _DESCRIPTION) as package:
        return package.is_signed


def read_comments(data: bytes, main_name: str, main_root: Element) -> Element:
    """Return the root of the comments of the part `main_name`, which is empty if it has none."""
    with open_package(data, _DESCRIPTION) as package:
        if name := _find_comments_part(package, main_name):
            return _TreeParser(package).parse_part(name)
    namespace = str(etree.QName(main_root).namespace)
    return etree.Element(f"{{{namespace}}}comments", nsmap={"w": namespace})


def write_parts(data: bytes, parts: Mapping[str, Element], main_name: str, comments: Element | None) -> bytes:
    """Return the package `data` with `parts` and any `comments` replaced. Other content is unchanged."""
    with open_package(data, _DESCRIPTION) as package:
        if comments is not None:
            name = _find_comments_part(package, main_name)
            parts = {**parts, **({name: comments} if name else _create_comments_part(package, main_name, comments))}
        contents = {
            name: etree.tostring(root.getroottree(), xml_declaration=True, encoding="UTF-8", standalone=True)
            for name, root in parts.items()
        }
        return package.replace_parts(contents)


def _find_comments_part(package: Package, main_name: str) -> str | None:
    return next(iter(select_parts(package.read_relationships(main_name), "comments")), None)


def _create_comments_part(package: Package, main_name: str, comments: Element) -> dict[str, Element]:
    """Return the new part, and the relationships and content types that declare it, by entry name."""
    parser, (directory, main_file_name) = _TreeParser(package), posixpath.split(main_name)
    file_names = (f"comments{number or ''}.xml" for number in count())
    file_name = next(item for item in file_names if not package.find_part(item, main_name))
    name, types_name = posixpath.join(directory, file_name), package.require_part("[Content_Types].xml")
    types = parser.parse_part(types_name)
    _declare_content_type(types, name, _COMMENTS_CONTENT_TYPE)
    if relationships_name := package.find_part(f"_rels/{main_file_name}.rels", main_name):
        relationships = parser.parse_part(relationships_name)
    else:
        relationships_name = posixpath.join(directory, f"_rels/{main_file_name}.rels")
        relationships = etree.fromstring(f'<Relationships xmlns="{_RELATIONSHIPS_NAMESPACE}"/>')
        _declare_content_type(types, relationships_name, _RELATIONSHIPS_CONTENT_TYPE)
    used_ids = {item.get("Id") for item in relationships}
    identifier = next(value for value in (f"rId{number}" for number in count(1)) if value not in used_ids)
    relationship_type = _RELATIONSHIP_PREFIXES[str(etree.QName(comments).namespace)] + "/comments"
    _set_entry(relationships, "Relationship", {"Type": relationship_type, "Id": identifier, "Target": file_name})
    return {name: comments, relationships_name: relationships, types_name: types}


def _declare_content_type(types: Element, name: str, content_type: str) -> None:
    _set_entry(types, "Override", {"PartName": f"/{name}", "ContentType": content_type})


def _set_entry(root: Element, tag: str, attributes: dict[str, str]) -> None:
    """Append an entry. It replaces those with the same first attribute, which can only refer to a missing part."""
    key, value = next(iter(attributes.items()))
    root[:] = [item for item in root if (item.get(key) or "").lower() != value.lower()]
    etree.SubElement(root, etree.QName(etree.QName(root).namespace, tag), attributes)
