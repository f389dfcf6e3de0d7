import pytest

from tests.formats.office.assertions import assert_fix, get_locations
from tonespell import TonespellError
from tonespell.formats import open_document
from tools.office_builder import create_chapter, create_epub, create_package, read_entries


def add_encryption(data, name):
    encryption = f'<encryption><CipherData><CipherReference URI="{name}"/></CipherData></encryption>'
    return create_package(read_entries(data) | {"META-INF/encryption.xml": encryption, name: b"\xff"})


def test_only_the_prose_of_the_spine_is_fixed():
    bodies = ['<p id="公圆">公<b>⟦圆|园⟧</b><code>公圆</code></p>', "<p>&#x516C;⟦&#x5706;|&#22253;⟧&nbsp;</p>"]
    entries = read_entries(create_epub(["\ufeff" + create_chapter(body) for body in bodies]))
    assert_fix(create_package(entries | {"EPUB/other.xhtml": create_chapter("<p>公圆</p>")}), ".epub")


def test_chapters_are_read_once_in_spine_order():
    entries = read_entries(create_epub(["<p>一</p>", "<p>二</p>"]))
    package = entries["EPUB/package.opf"].replace(b"<spine>", b'<spine><itemref idref="c2"/>')
    entries["EPUB/package.opf"] = package.replace(b"chapter2.xhtml", b"../%E4%B9%A6%202.xhtml")
    entries["书 2.xhtml"] = entries.pop("EPUB/chapter2.xhtml")
    expected = [("二", "书 2.xhtml"), ("一", "EPUB/chapter1.xhtml")]
    assert get_locations(create_package(entries), ".epub", "[一二]") == expected


def test_drm_is_rejected_but_an_obfuscated_font_is_not():
    data = create_epub(["<p>a</p>"])
    assert open_document(add_encryption(data, "EPUB/font.otf"), ".epub").prose.text.strip() == "a"
    with pytest.raises(TonespellError, match="encrypted by DRM"):
        open_document(add_encryption(data, "EPUB/chapter1.xhtml"), ".epub")


def test_undecodable_chapter_is_named():
    with pytest.raises(TonespellError, match=r"EPUB/chapter1\.xhtml is encrypted, or is not in UTF-8"):
        open_document(create_epub([b"\x80\x81"]), ".epub")
