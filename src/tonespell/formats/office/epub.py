"""EPUB 2 and 3: the XHTML files of the spine, through the HTML reader."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import override

from tonespell.edits import Edit, apply_edits
from tonespell.errors import TonespellError
from tonespell.formats.document import Document, ReaderOptions
from tonespell.formats.html.document import read_html
from tonespell.formats.office.document import SIGNATURE_REASON
from tonespell.formats.office.package import Package, open_package
from tonespell.formats.prose import Prose
from tonespell.formats.segments import TextSegment, create_boundary

_DESCRIPTION = "an EPUB book"
_CHAPTER_MEDIA_TYPES = ("application/xhtml+xml", "text/html")


def _find_chapters(package: Package) -> list[str]:
    """Return the entry names of the chapters of the default rendition, in reading order."""
    rootfiles = package.read_tags(package.require_part("META-INF/container.xml"), "rootfile")
    root_name = package.require_part(rootfiles[0]["full-path"])
    items = {item.get("id"): item for item in package.read_tags(root_name, "item")}
    spine = (items.get(reference.get("idref"), {}) for reference in package.read_tags(root_name, "itemref"))
    references = (item["href"] for item in spine if item.get("media-type") in _CHAPTER_MEDIA_TYPES)
    names = dict.fromkeys(package.require_part(reference, root_name) for reference in references)
    # A book without DRM may still list its obfuscated fonts here.
    if encryption_name := package.find_part("META-INF/encryption.xml"):
        cipher_references = package.read_tags(encryption_name, "CipherReference")
        if any(package.find_part(item.get("URI", "")) in names for item in cipher_references):
            raise TonespellError("its text is encrypted by DRM: use a copy without DRM")
    return list(names)


def _read_chapter(package: Package, name: str) -> str:
    try:
        return package.read_xml(name).decode()
    except UnicodeError as error:
        raise TonespellError(f"{name} is encrypted, or is not in UTF-8 or the encoding that it declares") from error


class EpubDocument(Document):
    """`text` is the source of each chapter, followed by a line feed."""

    def __init__(self, data: bytes, options: ReaderOptions) -> None:
        with open_package(data, _DESCRIPTION) as package:
            self._data, self._names, self._is_signed = data, _find_chapters(package), package.is_signed
            sources = [_read_chapter(package, name) + "\n" for name in self._names]
        self._offsets = list(accumulate(map(len, sources), initial=0))
        self.text = "".join(sources)
        del sources
        self.prose = Prose(self.text, self._read_segments(options))

    @override
    def prepare_replacement(self, edit: Edit) -> str:
        if self._is_signed:
            raise TonespellError(SIGNATURE_REASON)
        return edit.replacement

    @override
    def describe_location(self, offset: int) -> str:
        return self._names[self._find_chapter_index(offset)] if self._names else ""

    @override
    def serialize(self, edits: Sequence[Edit]) -> bytes:
        if not edits:
            return self._data
        edits_by_chapter = defaultdict(list)
        for edit in edits:
            offset = self._offsets[index := self._find_chapter_index(edit.start)]
            edits_by_chapter[index].append(replace(edit, start=edit.start - offset, end=edit.end - offset))
        with open_package(self._data, _DESCRIPTION) as package:
            parts = {}
            for index, chapter_edits in edits_by_chapter.items():
                name, source = self._names[index], self.text[self._offsets[index] : self._offsets[index + 1] - 1]
                parts[name] = package.encode_xml(name, apply_edits(source, chapter_edits).encode())
            return package.replace_parts(parts)

    def _find_chapter_index(self, offset: int) -> int:
        return min(bisect_right(self._offsets, offset), len(self._names)) - 1

    def _read_segments(self, options: ReaderOptions) -> Iterator[TextSegment]:
        for offset, next_offset in pairwise(self._offsets):
            for start, end, text, escape, depth_change in read_html(self.text[offset : next_offset - 1], options):
                yield TextSegment(offset + start, offset + end, text, escape, depth_change)
            yield create_boundary(next_offset - 1)
