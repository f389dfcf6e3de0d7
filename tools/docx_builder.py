"""Build minimal Word documents from WordprocessingML fragments, for tests and benchmarks."""

from tools.office_builder import create_package

WORD_NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml"
_COMPATIBILITY_NAMESPACE = "http://schemas.openxmlformats.org/markup-compatibility/2006"


def create_run(text, properties=""):
    return f"<w:r>{properties}<w:t>{text}</w:t></w:r>"


def create_paragraph(content, properties=""):
    return f"<w:p>{properties}{content}</w:p>"


def create_docx(body, header="", prologue="", styles=""):
    """Each argument is XML. `header` is the content of one paragraph, and `prologue` precedes the main part's root."""
    parts = {
        "[Content_Types].xml": '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">'
        f'<Override PartName="/word/header1.xml" ContentType="{CONTENT_TYPE}.header+xml"/>'
        f'<Override PartName="/word/styles.xml" ContentType="{CONTENT_TYPE}.styles+xml"/>'
        f'<Override PartName="/word/document.xml" ContentType="{CONTENT_TYPE}.document.main+xml"/></Types>',
        "word/document.xml": f'{prologue}<w:document xmlns:w="{WORD_NAMESPACE}" xmlns:mc="{_COMPATIBILITY_NAMESPACE}">'
        f"<w:body>{body}</w:body></w:document>",
        "word/header1.xml": f'<w:hdr xmlns:w="{WORD_NAMESPACE}"><w:p>{header}</w:p></w:hdr>',
        "word/styles.xml": f'<w:styles xmlns:w="{WORD_NAMESPACE}">{styles}</w:styles>',
        # A misspelling outside the XML parts, which must never be corrected.
        "word/media/image1.png": "公圆",
    }
    return create_package(parts)
