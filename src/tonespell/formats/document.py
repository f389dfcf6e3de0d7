"""A parsed file: its text, the prose in that text, and its serialization with edits."""

import codecs
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from tonespell.edits import Edit, apply_edits
from tonespell.errors import TonespellError
from tonespell.formats.prose import Prose
from tonespell.formats.segments import TextSegment
from tonespell.io.encodings import decode
from tonespell.languages.vietnamese.syllable import normalize_nfc, split_tone

#: A charset declaration is sought in this prefix. Browsers prescan 1,024 bytes, but also obey a later <meta>.
MAX_HEADER_BYTES = 1 << 16
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)

type SegmentReader = Callable[[str, ReaderOptions], Iterable[TextSegment]]


class ReaderOptions(NamedTuple):
    extension: str
    #: Takes precedence over a byte-order mark, the file's charset declaration and detection, in that order.
    encoding: str | None
    #: The CSV columns or JSON keys to check. Empty selects all.
    columns: Sequence[str]
    #: Distinguishes a build file, such as a Makefile, from plain text.
    file_name: str
    #: Returns whether another file links to a normalized heading anchor.
    is_linked: Callable[[str], bool]
    #: Whether the string literals of source code are reported. They are never rewritten.
    check_strings: bool = False


class Document(ABC):
    #: The offsets, lines and columns of findings refer to this text.
    text: str
    prose: Prose
    #: Whether `text` is extracted from the file, rather than its decoded content.
    is_binary = True
    #: Whether `serialize` annotates the edits instead of applying them, so that its result must not replace the file.
    is_read_only = False
    #: Whether `serialize` writes a comment for an edit that changes nothing. Other documents ignore such an edit.
    supports_comments = False
    #: Describes a part of the file that could not be checked.
    warning = ""

    def locate_edit(self, edit: Edit) -> Edit:
        """Map an edit of `prose.text` to an edit of `text`, or to an UnsafeEdit if it cannot be applied safely."""
        return self.prose.locate_edit(edit, self.prepare_replacement)

    @abstractmethod
    def prepare_replacement(self, edit: Edit) -> str:
        """Return the text to write for an edit of `text`, or raise TonespellError with the reason that it is unsafe."""

    @abstractmethod
    def serialize(self, edits: Sequence[Edit]) -> bytes: ...

    def describe_location(self, offset: int) -> str:
        """Return where `offset` in `text` is for a reader, such as "page 3", if lines do not tell."""
        return ""

    def render_for_diff(self, edits: Sequence[Edit]) -> bytes:
        """Return the file's edited bytes if `patch` can process them, and otherwise the edited `text` in UTF-8."""
        return apply_edits(self.text, edits).encode()


class UnparsedDocument(Document):
    """A text file that is known to have no prose to check, and so gets no edits."""

    is_binary, prose = False, Prose("", ())

    def __init__(self, data: bytes) -> None:
        self._data, self.text = data, data.decode(errors="replace")

    def prepare_replacement(self, edit: Edit) -> str:
        raise TonespellError("the file was not parsed")

    def serialize(self, edits: Sequence[Edit]) -> bytes:
        return self._data


class TextDocument(Document):
    """A text file, which keeps its encoding and byte-order mark."""

    is_binary = False

    def __init__(
        self,
        read_segments: SegmentReader,
        data: bytes,
        options: ReaderOptions,
        find_charset: Callable[[bytes], str | None] = lambda _: None,
    ) -> None:
        encoding = options.encoding or (None if data.startswith(_BYTE_ORDER_MARKS) else find_charset(data))
        self.text, self._codec = decode(data, encoding)
        self._round_trips = self.text.encode(self._codec, "replace") == data
        self._byte_order_mark = "\ufeff" if self.text.startswith("\ufeff") else ""
        self.text = self.text.removeprefix(self._byte_order_mark)
        self.prose = Prose(self.text, read_segments(self.text, options))

    def prepare_replacement(self, edit: Edit) -> str:
        replacement = normalize_nfc(edit.replacement) if self._codec == "cp1258" else edit.replacement
        return "".join(map(self._find_encodable_form, replacement))

    def serialize(self, edits: Sequence[Edit]) -> bytes:
        if not self._round_trips:
            raise TonespellError(f"has characters that {self._codec} would write back differently: save it as UTF-8")
        prepared_edits = (replace(edit, replacement=self.prepare_replacement(edit)) for edit in edits if edit.is_change)
        return (self._byte_order_mark + apply_edits(self.text, prepared_edits)).encode(self._codec)

    def render_for_diff(self, edits: Sequence[Edit]) -> bytes:
        return self.serialize(edits) if "\n".encode(self._codec) == b"\n" else super().render_for_diff(edits)

    def _find_encodable_form(self, character: str) -> str:
        # Windows-1258 has most toned vowels only as a letter and a combining mark.
        for form in (character, "".join(split_tone(character))) if self._codec == "cp1258" else (character,):
            if form.encode(self._codec, "replace").decode(self._codec) == form:
                return form
        return self._escape_unencodable(character)

    def _escape_unencodable(self, character: str) -> str:
        raise TonespellError(f'{self._codec} cannot encode "{character}": save the file as UTF-8')
