"""File types whose text cannot be read. Decoded as plain text, they would pass as clean or fail on their encoding."""

import re

from tonespell.errors import NotTextError

#: Enough for every signature.
SIGNATURE_BYTES = 512
_MPEG_SIGNATURE = rb"(?=.{0,187}\0)G.{187}G"  # Packets of 188 bytes, each starting with the sync byte 0x47.
#: For each type: its extensions, the signature of its content if that is distinctive, and the remedy.
_TYPES = {
    "Rich Text Format": (".rtf", rb"\{\\rtf1", "save it as .docx"),
    "this word processor format": (".doc .dot .docm .dotx .dotm .wps .wpd .pages .ott .fodt", b"", "save it as .docx"),
    "this spreadsheet format": (".xls .xlt .xlsb .xlsm .xltx .et .numbers .ods .fods", b"", "save it as .xlsx"),
    "this presentation format": (".ppt .pps .ppsx .pptm .potx .dps .key .odp .fodp", b"", "save it as .pptx"),
    "a legacy or encrypted Office file": (".msg .pub .vsd", rb"\xd0\xcf\x11\xe0", "save it as .docx, .xlsx or .pptx"),
    "this e-book format": (".mobi .azw .azw3 .chm", b"", "convert it to .epub"),
    "this page description format": (".ps .eps .xps .oxps .ofd .djvu .dvi .caj", rb"%!PS-", "convert it to .pdf"),
    "a web archive": (".mht .mhtml .webarchive", b"", "save it as .html"),
    "a compiled translation": (".mo .gmo .qm", b"", "check its source file"),
    "an image": (
        ".png .jpg .jpeg .gif .bmp .tif .tiff .webp .heic .avif .ico .psd",
        rb"\x89PNG|\xff\xd8\xff|GIF8[79]a",
        "extract its text with OCR, and check that with --source ocr",
    ),
    "audio or video": (
        ".mp3 .wav .flac .ogg .m4a .aac .mp4 .mkv .mov .avi .webm .flv .wmv .m2ts",
        _MPEG_SIGNATURE,
        "check its subtitles or transcript",
    ),
    "an archive": (
        ".zip .rar .7z .tar .gz .tgz .bz2 .xz .zst .jar .apk .whl .deb .rpm .iso .dmg",
        rb"PK\x03\x04|\x1f\x8b\x08",
        "extract it, or give a document its own extension",
    ),
    "a database or data file": (".db .sqlite .sqlite3 .mdb .accdb .parquet .arrow", b"", "export it as .csv"),
    "a program or font": (
        ".exe .dll .so .dylib .class .pyc .wasm .ttf .otf .woff .woff2",
        rb"\x7fELF|\xcf\xfa\xed\xfe",
        "check its source",
    ),
}
_TYPE_BY_EXTENSION = {extension: name for name, (extensions, *_) in _TYPES.items() for extension in extensions.split()}
UNSUPPORTED_EXTENSIONS = _TYPE_BY_EXTENSION.keys()
_SIGNATURES = {name: re.compile(signature, re.DOTALL) for name, (_, signature, _) in _TYPES.items() if signature}


class UnsupportedFileError(NotTextError):
    """A file that is refused if named. A directory walk skips it, and counts it under `reason`."""

    def __init__(self, message: str, reason: str = "unsupported") -> None:
        super().__init__(message)
        self.reason = reason


def reject_unsupported_extension(extension: str) -> None:
    if name := _TYPE_BY_EXTENSION.get(extension):
        raise UnsupportedFileError(f"{name} ({extension}) is not supported: {_TYPES[name][2]}")


def reject_unsupported_content(data: bytes) -> None:
    for name, signature in _SIGNATURES.items():
        if signature.match(data, 0, SIGNATURE_BYTES):
            raise UnsupportedFileError(f"{name} is not supported: {_TYPES[name][2]}")
