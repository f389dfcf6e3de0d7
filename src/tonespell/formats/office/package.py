"""The ZIP package of an Office Open XML, OpenDocument or EPUB file: read its parts within limits, and rewrite it."""

import codecs
import io
import posixpath
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from typing import NamedTuple
from urllib.parse import unquote
from xml.parsers.expat import ExpatError

from tonespell.errors import TonespellError
from tonespell.formats.office.scanner import Attributes, TagScanner

MAX_UNPACKED_BYTES = 512 << 20
MAX_XML_BYTES = 64 << 20
# lxml's errors derive from SyntaxError.
_READ_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, ExpatError, SyntaxError),
    *(LookupError, ValueError, RuntimeError, EOFError, OverflowError),
)
_ENCODING_DECLARATION = re.compile(rb"""<\?xml\s[^>]*?encoding\s*=\s*["']([\w.-]+)""")
_SIGNATURE_ENTRY = re.compile(r"/(?:_xmlsignatures/.*|meta-inf/(?:document)?signatures)\.xml")


class Relationship(NamedTuple):
    identifier: str
    #: The last segment of its type, which is the same in Transitional and Strict files.
    kind: str
    #: The target's entry name.
    name: str


@contextmanager
def open_package(data: bytes, description: str) -> Iterator[Package]:
    """Convert the block's parsing errors to TonespellError. `description` is the type, such as "a Word document"."""
    try:
        # Many ZIP writers omit the flag that marks an entry name as UTF-8.
        with zipfile.ZipFile(io.BytesIO(data), metadata_encoding="utf-8") as archive:
            yield Package(archive)
    except _READ_ERRORS as error:
        raise TonespellError(f"not {description}, or a damaged or password-protected one") from error


class Package:
    """A part is identified by its ZIP entry name."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        items = archive.infolist()
        if any(item.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for item in items):
            raise zipfile.BadZipFile("these formats allow no other compression method")
        if sum(item.file_size for item in items) > MAX_UNPACKED_BYTES:
            raise TonespellError(f"unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB")
        self._archive, self._byte_count = archive, 0
        self._names = {_normalize_name(item.filename).lower(): item.filename for item in items}
        self._exact_names = {"/" + item.filename: item.filename for item in items}
        self.is_signed = any(map(_SIGNATURE_ENTRY.fullmatch, self._names))

    def find_part(self, reference: str, source: str = "") -> str | None:
        """Resolve a percent-encoded `reference` in the part `source`. Case matters only if it distinguishes parts."""
        path = _normalize_name(posixpath.join(posixpath.dirname(source), reference))
        return self._exact_names.get(path) or self._names.get(path.lower())

    def require_part(self, reference: str, source: str = "") -> str:
        if (name := self.find_part(reference, source)) is None:
            raise KeyError(reference)
        return name

    def read_part(self, name: str) -> bytes:
        item = self._archive.getinfo(name)
        self._byte_count += item.file_size
        if self._byte_count > MAX_XML_BYTES:
            raise TonespellError(f"its text unpacks to more than {MAX_XML_BYTES >> 20} MB of XML: split the document")
        with self._archive.open(item) as file:
            return file.read(item.file_size)

    def read_xml(self, name: str) -> bytes:
        """Return an XML part in UTF-8, whatever encoding it declares."""
        data = self.read_part(name)
        return data if (codec := _find_codec(data)) == "utf-8" else data.decode(codec).encode()

    def encode_xml(self, name: str, content: bytes) -> bytes:
        """Convert `content` from UTF-8 to the encoding of the part that it replaces."""
        data = self._archive.read(name)
        if (codec := _find_codec(data)) == "utf-8":
            return content
        if data.decode(codec).encode(codec) != data:
            raise TonespellError(f"{name} has characters that {codec} would write back differently: save it as UTF-8")
        return content.decode().encode(codec, "xmlcharrefreplace")

    def read_tags(self, name: str, tag: str) -> list[Attributes]:
        """Return the attributes of each element whose local name is `tag`."""
        return [attributes for _, attributes in TagScanner(tag).scan(self.read_xml(name))]

    def read_relationships(self, source: str = "") -> list[Relationship]:
        """Return the relationships (ECMA-376 Part 2) from the part `source`, or the package, to existing parts."""
        name = self.find_part(f"_rels/{posixpath.basename(source)}.rels", source)
        return [
            Relationship(item.get("Id", ""), item.get("Type", "").rpartition("/")[2], target)
            for item in (self.read_tags(name, "Relationship") if name else ())
            if item.get("TargetMode") != "External" and (target := self.find_part(item.get("Target", ""), source))
        ]

    def find_main_part(self) -> str:
        return select_parts(self.read_relationships(), "officeDocument")[0]

    def replace_parts(self, parts: Mapping[str, bytes]) -> bytes:
        """Return the package with `parts` replaced or added. Entries keep their order, compression and timestamps."""
        output = io.BytesIO()
        with zipfile.ZipFile(output, "w") as target:
            target.comment = self._archive.comment
            for item in self._archive.infolist():
                with self._archive.open(item) as input_file, target.open(copy(item), "w") as output_file:
                    if item.filename in parts:
                        output_file.write(parts[item.filename])
                    else:
                        shutil.copyfileobj(input_file, output_file)
            for name in sorted(parts.keys() - self._archive.namelist()):
                target.writestr(zipfile.ZipInfo(name), parts[name], zipfile.ZIP_DEFLATED)
        return output.getvalue()


def select_parts(relationships: list[Relationship], *kinds: str) -> list[str]:
    """Return the distinct targets of `relationships` of the given `kinds`, in the order of `kinds`."""
    return list(dict.fromkeys(item.name for kind in kinds for item in relationships if item.kind == kind))


def _normalize_name(name: str) -> str:
    return posixpath.normpath("/" + unquote(name).lstrip("/"))


def _find_codec(data: bytes) -> str:
    """The codec keeps a byte-order mark in the text (XML 1.0, appendix F)."""
    if data.startswith((codecs.BOM_UTF16_LE, b"<\0")):
        return "utf-16-le"
    if data.startswith((codecs.BOM_UTF16_BE, b"\0<")):
        return "utf-16-be"
    declaration = _ENCODING_DECLARATION.match(data)
    return codecs.lookup(declaration[1].decode()).name if declaration else "utf-8"
