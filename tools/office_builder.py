"""Build minimal spreadsheets, presentations, OpenDocument texts and EPUB books, for tests and benchmarks.

`create_document` takes plain paragraphs. The other functions take XML fragments.
"""

import io
import zipfile
from html import escape
from itertools import batched

_SCHEMAS = "http://schemas.openxmlformats.org"
_RELATIONSHIP_TYPES = f"{_SCHEMAS}/officeDocument/2006/relationships"
_SPREADSHEET_NAMESPACES = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main" xmlns:r="{_RELATIONSHIP_TYPES}"'
_PRESENTATION_NAMESPACES = (
    f'xmlns:p="{_SCHEMAS}/presentationml/2006/main" xmlns:a="{_SCHEMAS}/drawingml/2006/main" '
    f'xmlns:r="{_RELATIONSHIP_TYPES}" xmlns:mc="{_SCHEMAS}/markup-compatibility/2006"'
)
_ODF_URN = "urn:oasis:names:tc:opendocument:xmlns"
_ODF_NAMESPACES = (
    " ".join(f'xmlns:{prefix}="{_ODF_URN}:{prefix}:1.0"' for prefix in ("office", "text", "table", "style", "manifest"))
    + f' xmlns:draw="{_ODF_URN}:drawing:1.0" xmlns:xlink="http://www.w3.org/1999/xlink"'
)
_PARAGRAPHS_PER_SLIDE, _PARAGRAPHS_PER_CHAPTER = 10, 200


def create_document(extension, paragraphs):
    """Return a file of type `extension` with a cell or a paragraph for each of `paragraphs`."""
    texts = [escape(text, quote=False) for text in paragraphs]
    match extension:
        case ".xlsx":
            rows = (f'<row r="{i + 1}"><c r="A{i + 1}" t="s"><v>{i}</v></c></row>' for i in range(len(texts)))
            return create_xlsx({"Sheet1": f"<sheetData>{''.join(rows)}</sheetData>"}, [f"<t>{t}</t>" for t in texts])
        case ".pptx":
            slides = _join_batches("<a:p><a:r><a:t>{}</a:t></a:r></a:p>", texts, _PARAGRAPHS_PER_SLIDE)
            return create_pptx(list(map(create_shape, slides)))
        case ".odt":
            return create_odt("".join(f"<text:p>{text}</text:p>" for text in texts))
        case ".epub":
            return create_epub(list(map(create_chapter, _join_batches("<p>{}</p>\n", texts, _PARAGRAPHS_PER_CHAPTER))))
    raise ValueError(f"unsupported extension {extension!r}")


def _join_batches(template, texts, batch_size):
    return ["".join(map(template.format, batch)) for batch in batched(texts, batch_size, strict=False)]


def create_package(parts):
    """Return a ZIP archive of `parts`, which maps entry names to contents."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content, zipfile.ZIP_STORED if name == "mimetype" else None)
    return file.getvalue()


def read_entries(data):
    """The inverse of `create_package`. The contents are bytes."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def _create_relationships(relationships):
    """The identifier of each (kind, target) pair is "rId" and its index."""
    items = (
        f'<Relationship Id="rId{index}" Type="{_RELATIONSHIP_TYPES}/{kind}" Target="{target}"/>'
        for index, (kind, target) in enumerate(relationships)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{"".join(items)}</Relationships>'


def _create_open_xml_package(family, parts, relationships):
    """`parts` maps names to (content type, XML), the main part first. `relationships` maps names to (kind, target)s."""
    media_type = f"application/vnd.openxmlformats-officedocument.{family}"
    overrides = "".join(
        f'<Override PartName="/{name}" ContentType="{media_type}.{kind}+xml"/>' for name, (kind, _) in parts.items()
    )
    entries = {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types"><Default Extension="rels" '
        f'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{overrides}</Types>',
        "_rels/.rels": _create_relationships([("officeDocument", next(iter(parts)))]),
    }
    for name, items in relationships.items():
        entries["/_rels/".join(name.rsplit("/", 1)) + ".rels"] = _create_relationships(items)
    return create_package(entries | {name: content for name, (_, content) in parts.items()})


def create_xlsx(sheets, shared_strings=(), workbook_suffix="", related_parts=None):
    """`sheets` maps names to worksheet content. `related_parts` maps relationship kinds of the first sheet to XML."""
    sheet_list = "".join(f'<sheet name="{name}" sheetId="{i + 1}" r:id="rId{i}"/>' for i, name in enumerate(sheets))
    workbook = f"<workbook {_SPREADSHEET_NAMESPACES}><sheets>{sheet_list}</sheets>{workbook_suffix}</workbook>"
    strings = "".join(f"<si>{content}</si>" for content in shared_strings)
    parts = {
        "xl/workbook.xml": ("sheet.main", workbook),
        "xl/sharedStrings.xml": ("sharedStrings", f"<sst {_SPREADSHEET_NAMESPACES}>{strings}</sst>"),
    }
    targets = [f"worksheets/sheet{index + 1}.xml" for index in range(len(sheets))]
    for target, content in zip(targets, sheets.values(), strict=True):
        parts[f"xl/{target}"] = ("worksheet", f"<worksheet {_SPREADSHEET_NAMESPACES}>{content}</worksheet>")
    parts |= {f"xl/{kind}.xml": (kind, content) for kind, content in (related_parts or {}).items()}
    relationships = {
        "xl/workbook.xml": [*(("worksheet", target) for target in targets), ("sharedStrings", "sharedStrings.xml")],
        "xl/worksheets/sheet1.xml": [(kind, f"../{kind}.xml") for kind in related_parts or ()],
    }
    return _create_open_xml_package("spreadsheetml", parts, relationships)


def create_shape(paragraphs):
    return (
        '<p:sp><p:nvSpPr><p:cNvPr id="2" name="Text"/><p:cNvSpPr txBox="1"/><p:nvPr/></p:nvSpPr><p:spPr><a:xfrm>'
        '<a:off x="0" y="0"/><a:ext cx="9144000" cy="6858000"/></a:xfrm><a:prstGeom prst="rect"/></p:spPr>'
        f"<p:txBody><a:bodyPr/>{paragraphs}</p:txBody></p:sp>"
    )


def create_pptx(slides, notes=None):
    """`slides` lists the shapes of each slide. `notes` maps slide indices to shapes."""

    def create_slide(tag, shapes):
        return f"<p:{tag} {_PRESENTATION_NAMESPACES}><p:cSld><p:spTree>{shapes}</p:spTree></p:cSld></p:{tag}>"

    slide_list = "".join(f'<p:sldId id="{256 + index}" r:id="rId{index}"/>' for index in range(len(slides)))
    presentation = (
        f"<p:presentation {_PRESENTATION_NAMESPACES}><p:sldIdLst>{slide_list}</p:sldIdLst>"
        '<p:sldSz cx="9144000" cy="6858000"/><p:notesSz cx="6858000" cy="9144000"/></p:presentation>'
    )
    targets = [f"slides/slide{index + 1}.xml" for index in range(len(slides))]
    parts = {"ppt/presentation.xml": ("presentation.main", presentation)}
    relationships = {"ppt/presentation.xml": [("slide", target) for target in targets]}
    for target, shapes in zip(targets, slides, strict=True):
        parts[f"ppt/{target}"] = ("slide", create_slide("sld", shapes))
    for index, shapes in (notes or {}).items():
        target = f"notesSlides/notesSlide{index + 1}.xml"
        parts[f"ppt/{target}"] = ("notesSlide", create_slide("notes", shapes))
        relationships[f"ppt/{targets[index]}"] = [("notesSlide", f"../{target}")]
    return _create_open_xml_package("presentationml", parts, relationships)


def create_odt(body, styles=""):
    """`body` is the content of office:text, and `styles` that of the root of styles.xml."""
    media_type = "application/vnd.oasis.opendocument.text"
    file_entries = "".join(
        f'<manifest:file-entry manifest:full-path="{path}" manifest:media-type="{kind}"/>'
        for path, kind in (("/", media_type), ("content.xml", "text/xml"), ("styles.xml", "text/xml"))
    )
    return create_package(
        {
            "mimetype": media_type,
            "META-INF/manifest.xml": f"<manifest:manifest {_ODF_NAMESPACES}>{file_entries}</manifest:manifest>",
            "content.xml": f"<office:document-content {_ODF_NAMESPACES}><office:body><office:text>{body}"
            "</office:text></office:body></office:document-content>",
            "styles.xml": f"<office:document-styles {_ODF_NAMESPACES}>{styles}</office:document-styles>",
        }
    )


def create_chapter(body):
    return (
        '<?xml version="1.0"?>\n<!DOCTYPE html>\n<html xmlns="http://www.w3.org/1999/xhtml">'
        f"<head><title>1</title></head><body>\n{body}</body></html>\n"
    )


def create_epub(chapters):
    """`chapters` lists the XHTML files of the spine."""
    numbers = range(1, len(chapters) + 1)
    items = "".join(f'<item id="c{n}" href="chapter{n}.xhtml" media-type="application/xhtml+xml"/>' for n in numbers)
    spine = "".join(f'<itemref idref="c{number}"/>' for number in numbers)
    parts = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container version="1.0" xmlns="urn:oasis:names:tc:opendocument:xmlns:container">'
        '<rootfiles><rootfile full-path="EPUB/package.opf" media-type="application/oebps-package+xml"/></rootfiles>'
        "</container>",
        "EPUB/package.opf": '<package xmlns="http://www.idpf.org/2007/opf" version="3.0"><metadata/>'
        f"<manifest>{items}</manifest><spine>{spine}</spine></package>",
    }
    return create_package(parts | {f"EPUB/chapter{n}.xhtml": text for n, text in zip(numbers, chapters, strict=True)})
