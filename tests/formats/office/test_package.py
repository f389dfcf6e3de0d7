"""Properties that hold for every format in a ZIP package."""

import io
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from tests.formats.cases import join_fragments
from tests.formats.office.assertions import locate_replacement
from tests.known_errors import fix_document
from tonespell import TonespellError
from tonespell.formats import open_document
from tonespell.formats.office import package, paragraphs
from tools.office_builder import create_document, create_odt, create_package, read_entries

TEXT_PARTS = {
    ".xlsx": "xl/sharedStrings.xml",
    ".pptx": "ppt/slides/slide1.xml",
    ".odt": "content.xml",
    ".epub": "EPUB/chapter1.xhtml",
}
for_each_extension = pytest.mark.parametrize("extension", TEXT_PARTS)
TEXTS = join_fragments("公圆", "工师", "a", " ", "  ", "\n", "\t", "&", "<", ">", '"', "😀", "_x000D_", "é", max_size=8)


def replace_text_part(extension, transform):
    entries = read_entries(create_document(extension, ["去公圆"]))
    name = TEXT_PARTS[extension]
    return create_package(entries | {name: transform(entries[name].decode().removeprefix('<?xml version="1.0"?>'))})


def get_entry_metadata(data):
    return [
        (item.filename, item.compress_type, item.date_time) for item in zipfile.ZipFile(io.BytesIO(data)).infolist()
    ]


@for_each_extension
@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(TEXTS, min_size=1, max_size=4))
def test_fix_changes_only_prose(extension, texts):
    before = create_document(extension, texts)
    assert open_document(before, extension).serialize([]) == before
    after = fix_document(before, extension)
    corrected = [text.replace("圆", "园").replace("工师", "工程师") for text in texts]
    actual, expected = read_entries(after), read_entries(create_document(extension, corrected))
    name = TEXT_PARTS[extension]
    assert list(etree.fromstring(actual[name]).itertext()) == list(etree.fromstring(expected[name]).itertext())
    assert actual | {name: actual[name].replace(b' xml:space="preserve"', b"")} == expected
    assert get_entry_metadata(after) == get_entry_metadata(before)


@for_each_extension
def test_text_after_the_first_chunk_is_fixed(extension):
    texts = ["一二三&" * 6000 + "公圆"] * 3
    after = open_document(fix_document(create_document(extension, texts), extension), extension)
    assert after.prose.text.count("&公园") == 3


@for_each_extension
@pytest.mark.parametrize(("label", "codec"), [("UTF-16", "utf-16"), ("GB18030", "gb18030"), ("ASCII", "ascii")])
def test_part_keeps_its_encoding(extension, label, codec):
    def encode_part(text):
        return f'<?xml version="1.0" encoding="{label}"?>{text}'.encode(codec, "xmlcharrefreplace")

    expected = replace_text_part(extension, lambda text: encode_part(text.replace("圆", "园")))
    assert read_entries(fix_document(replace_text_part(extension, encode_part), extension)) == read_entries(expected)


@for_each_extension
def test_malformed_file_is_rejected(extension):
    data = create_document(extension, ["a"])
    other_formats = [create_document(other, ["a"]) for other in TEXT_PARTS if other != extension]
    for malformed in (b"", b"\xd0\xcf\x11\xe0", data[:-30], create_package({"a": "b"}), *other_formats):
        with pytest.raises(TonespellError, match=r"^not an? .*, or a damaged or password-protected one$"):
            open_document(malformed, extension)


@pytest.mark.parametrize("extension", [".xlsx", ".pptx", ".odt"])
@pytest.mark.parametrize(
    ("prologue", "text", "message"),
    [
        ("", "<a>", "damaged"),
        ("", "<a>" * 300 + "</a>" * 300, "nested more than 256 levels"),
        ("", f'<a xmlns="{"a" * 2000}"/>', "damaged"),
        ('<!DOCTYPE a [<!ENTITY a "b">]>', "&a;", "declares a document type"),
        ('<!DOCTYPE a SYSTEM "a.dtd">', "&a;", "damaged"),
    ],
    ids=["unclosed", "nested", "namespace", "internal-entity", "external-entity"],
)
def test_invalid_xml_is_rejected(extension, prologue, text, message):
    with pytest.raises(TonespellError, match=message):
        open_document(replace_text_part(extension, lambda part: prologue + part.replace("去", text)), extension)


@for_each_extension
@pytest.mark.parametrize("limit", ["MAX_UNPACKED_BYTES", "MAX_XML_BYTES"])
def test_file_that_unpacks_too_large_is_rejected(monkeypatch, extension, limit):
    monkeypatch.setattr(package, limit, 1 << 20)
    with pytest.raises(TonespellError, match="unpacks to more than 1 MB"):
        open_document(create_document(extension, [" " * (1 << 20)]), extension)


def test_file_with_too_many_paragraphs_is_rejected(monkeypatch):
    monkeypatch.setattr(paragraphs, "MAX_TEXT_ITEMS", 10)
    with pytest.raises(TonespellError, match="more than 10 paragraphs"):
        open_document(create_document(".xlsx", ["a"] * 6), ".xlsx")


@pytest.mark.parametrize(
    ("extension", "name"),
    [
        (".xlsx", "_xmlsignatures/sig1.xml"),
        (".odt", "META-INF/documentsignatures.xml"),
        (".epub", "META-INF/signatures.xml"),
    ],
)
def test_signed_file_is_reported_but_not_fixed(extension, name):
    data = create_package(read_entries(create_document(extension, ["公圆"])) | {name: "<a/>"})
    assert "digital signature" in locate_replacement(data, extension, "圆", "园").reason


def test_entry_name_without_the_utf8_flag_is_preserved():
    data = create_package(read_entries(create_document(".epub", ["公圆"])) | {"???.png": "a"})
    assert "图.png" in read_entries(fix_document(data.replace(b"???.png", "图.png".encode()), ".epub"))


def test_deletion_does_not_create_a_cdata_terminator():
    data = create_odt("<text:p>]]的></text:p>")
    after = open_document(data, ".odt").serialize([locate_replacement(data, ".odt", "的", "")])
    assert open_document(after, ".odt").text == "]]>\n"
