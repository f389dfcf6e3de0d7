"""Decode bytes with a given encoding, or with the one that chardet detects with enough confidence."""

import codecs
import re
from contextlib import suppress

from tonespell.errors import EncodingError, NotTextError, TonespellError

_DETECTED_ENCODINGS = {"utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5hkscs", "cp1258"}
#: chardet's confidence is a similarity score, not a probability: one sentence of GBK or Windows-1258 scores about 0.15.
#: VNI and TCVN3, for which it has no model, score below 0.05 or close to the second candidate.
_MIN_CONFIDENCE = 0.06
_MIN_RATIO_TO_SECOND_CANDIDATE = 3
#: The confidence at which a second decoding makes valid UTF-8 ambiguous.
_MIN_ALTERNATIVE_CONFIDENCE = 0.03
#: The middle of a long ASCII run, which lowers every candidate's score. Its length is even, to keep UTF-16 aligned.
_ASCII_PADDING = re.compile(rb"(?<=[\t-~]{8})(?:[\t-~]{2}(?=[\t-~]{4}))++")


def decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """Return the text, with its byte-order mark if it has one, and the codec that encodes it back to `data`."""
    codec = resolve_codec(data, encoding)
    try:
        text = data.decode(codec)
    except UnicodeError as error:
        raise EncodingError(f"not valid {codec} text: name its encoding with --encoding") from error
    if "\0" in text:
        raise NotTextError("a binary file, or text with NUL characters in it")
    return text, codec


def resolve_codec(data: bytes, encoding: str | None) -> str:
    """Return the codec for a file that is, or begins with, `data`. It keeps any byte-order mark in the text."""
    name = encoding or _detect_encoding(data)
    try:
        codec = codecs.lookup(name).name
        "".encode(codec)
    except LookupError as error:
        raise TonespellError(f"unknown encoding {name!r}: use a name such as utf-8, gb18030, big5 or cp1258") from error
    # These two codecs would drop the byte-order mark, and utf-16 also the byte order.
    utf16_codec = "utf-16-be" if data.startswith(codecs.BOM_UTF16_BE) else "utf-16-le"
    return {"utf-16": utf16_codec, "utf-8-sig": "utf-8"}.get(codec, codec)


def reject_ambiguous_utf8(text: str) -> None:
    """Raise if the UTF-8 bytes of `text` are also plausible GBK: 状态 in GBK is valid UTF-8 for Hebrew punctuation."""
    # Chinese and most Vietnamese letters need three bytes, so text that has them is UTF-8.
    if not text.isascii() and max(text) < "\u0800":
        encoding, confidence = _run_detector(text.encode(), excluded_encodings=["utf-8"])
        if encoding == "gb18030" and confidence >= _MIN_ALTERNATIVE_CONFIDENCE:
            raise EncodingError("the encoding is uncertain: name it with --encoding, as utf-8 or gb18030")


def _detect_encoding(data: bytes) -> str:
    with suppress(UnicodeDecodeError):
        if "\0" not in data.decode():
            return "utf-8"
    encoding, confidence = _run_detector(data)
    if b"\0" in data and not (encoding or "").startswith(("utf-16", "utf-32")):
        raise NotTextError("a binary file, or text in an encoding that must be named with --encoding")
    if encoding not in _DETECTED_ENCODINGS or confidence < _MIN_CONFIDENCE:
        candidate = f" (the best candidate is {encoding})" if encoding and confidence >= _MIN_CONFIDENCE else ""
        raise EncodingError(
            f"not valid UTF-8, and the encoding is uncertain{candidate}: name it with --encoding, such as "
            "gb18030, big5, cp1258 or cp1252. Convert VNI and TCVN3 to Unicode first"
        )
    # chardet has one name for all of Big5. Windows' variant differs from Hong Kong's in some punctuation.
    return "cp950" if encoding == "big5hkscs" and "\ufffd" not in data.decode("cp950", "replace") else encoding


def _run_detector(data: bytes, excluded_encodings: list[str] | None = None) -> tuple[str | None, float]:
    """Return the best encoding and its confidence, which is zero unless it clearly outscores every other candidate.

    Every encoding that chardet knows is ranked: among the supported ones alone, any input would have a best match.
    """
    import chardet  # Slow to import, and most files are UTF-8.

    sample = _ASCII_PADDING.sub(b"", data)
    best, *alternatives = chardet.detect_all(
        sample,
        ignore_threshold=True,
        max_bytes=len(sample) + 1,
        compat_names=False,
        exclude_encodings=excluded_encodings,
        no_match_encoding=None,
    )
    second_confidence = alternatives[0]["confidence"] if alternatives else 0
    is_distinct = best["confidence"] >= _MIN_RATIO_TO_SECOND_CANDIDATE * second_confidence
    return best["encoding"], best["confidence"] if is_distinct else 0
