"""JSON, JSON Lines and ARB: string values, never keys. Comments and trailing commas are accepted."""

import json
import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial

from tonespell.errors import TonespellError
from tonespell.formats.document import ReaderOptions, TextDocument
from tonespell.formats.localization.errors import MAX_DEPTH, validate_depth
from tonespell.formats.localization.message import read_message
from tonespell.formats.localization.quoting import UTF16_ESCAPE, Quoting, decode_backslash
from tonespell.formats.localization.selection import is_checked_language, is_prose_key
from tonespell.formats.segments import LETTER_PATTERN, TextSegment, create_rejecting_escape
from tonespell.text.segmentation import LINE_PATTERN

#: Decoded values take up to 45 times the size of their source, so a document is validated in chunks of this length.
_CHUNK_LENGTH = 1 << 13
#: Numbers are discarded: a flat array of them is never split, and int() rejects more than 4,300 digits.
_DECODER = json.JSONDecoder(parse_int=bool, parse_float=bool, strict=False)
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_COMMENT = r"//[^\r\n]*+|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?"
_TRAILING_COMMA = rf",(?=(?:\s++|{_COMMENT})*+[\]}}])"
#: Standard JSON, and the comment or trailing comma that follows it. A file without those is one match.
_NONSTANDARD = re.compile(rf'((?:{_STRING}|[^"/,]++|/(?![/*])|(?!{_TRAILING_COMMA}),)*+)({_COMMENT}|,|\Z)', re.DOTALL)
_TOKEN = re.compile(rf"(?P<string>{_STRING})(?P<key>\s*+:)?|(?P<open>[\[{{])|(?P<close>[\]}}])", re.DOTALL)
_QUOTING = Quoting(
    re.compile(rf"{UTF16_ESCAPE}|\\."),
    decode_backslash,
    lambda replacement, _: json.dumps(replacement, ensure_ascii=False)[1:-1],
    "\\u",
)
#: JSON also holds datasets and messages, in which such a key may have prose, so its findings are still reported.
_REJECT_IDENTIFIER = create_rejecting_escape(
    "the key denotes an identifier, a command or another language: select it with --column to correct it"
)


def read_json(source: str, options: ReaderOptions) -> Iterator[TextSegment]:
    return _read_strings(source, _standardize_json(source, options), options, lambda _: True)


def read_arb(source: str, options: ReaderOptions) -> Iterator[TextSegment]:
    """A key that starts with @ holds metadata: the locale, or a message's description and placeholders."""
    standard_json = _standardize_json(source, options)
    locales = (source[start:end] for key_path, start, end in _iter_strings(standard_json) if key_path == ".@@locale.")
    if is_checked_language(next(locales, "")):
        yield from _read_strings(source, standard_json, options, lambda key_path: not key_path.startswith(".@"))


create_arb_document = partial(TextDocument, read_arb)


def _standardize_json(source: str, options: ReaderOptions) -> str:
    """Validate `source`, and return it with spaces instead of its comments and trailing commas."""
    standard_json = _NONSTANDARD.sub(lambda match: match[1] + re.sub(r"[^\r\n]", " ", match[2]), source)
    lines = (line[1] for line in LINE_PATTERN.finditer(standard_json))
    for line_offset, document in enumerate(lines if options.extension in (".jsonl", ".ndjson") else [standard_json]):
        _validate_document(document, line_offset)
    return standard_json


def _read_strings(
    source: str, standard_json: str, options: ReaderOptions, is_selected: Callable[[str], bool]
) -> Iterator[TextSegment]:
    is_ascii_file = source.isascii()
    missing_keys, has_strings = set(options.columns), False
    for key_path, start, end in _iter_strings(standard_json):
        has_strings = True
        matching_keys = [key for key in options.columns if f".{key}." in key_path]
        missing_keys.difference_update(matching_keys)
        if (
            (matching_keys or not options.columns)
            and LETTER_PATTERN.search(source, start, end)
            and is_selected(key_path)
        ):
            segments = read_message(_QUOTING.split(source, start, end, is_ascii_file))
            if not (matching_keys or _is_prose_path(key_path)):
                segments = (item._replace(escape=item.escape and _REJECT_IDENTIFIER) for item in segments)
            yield from segments
    if missing_keys and has_strings:
        raise TonespellError(
            f"no string is under the key {min(missing_keys)}: give a key, or a path such as items.title"
        )


@lru_cache(maxsize=256)
def _is_prose_path(key_path: str) -> bool:
    return is_prose_key(key_path.strip(".").split("."))


def _iter_strings(text: str) -> Iterator[tuple[str, int, int]]:
    """Yield each string value's key path, as `.a.b.`, and the span inside its quotes. `text` must be valid JSON."""
    parent_paths, key_path = ["."], "."
    for token in _TOKEN.finditer(text):
        if token.lastgroup == "key":
            key = _DECODER.decode(token[1]) if "\\" in token[1] else token[1][1:-1]
            key_path = f"{parent_paths[-1]}{key}."
        elif token.lastgroup == "string":
            yield key_path, token.start() + 1, token.end() - 1
        elif token.lastgroup == "open":
            parent_paths.append(key_path)
        else:
            key_path = parent_paths.pop()


def _validate_document(document: str, line_offset: int) -> None:
    for chunk in _split_document(document) if document and not document.isspace() else ():
        try:
            _DECODER.decode(chunk)
        except json.JSONDecodeError as error:
            raise TonespellError(f"line {line_offset + error.lineno}: not valid JSON: {error.msg}") from error
        line_offset += chunk.count("\n")


def _split_document(document: str) -> Iterator[str]:
    """Split before values. A chunk closes the open containers and the next reopens them, so each is a document."""
    closing_brackets, prefix, start = "", "", 0
    for token in _TOKEN.finditer(document) if len(document) >= MAX_DEPTH else ():
        if token.lastgroup in ("open", "string") and token.start() - start > _CHUNK_LENGTH:
            yield f"{prefix}{document[start : token.start()]} null{closing_brackets}"
            prefix, start = closing_brackets[::-1].replace("]", "[").replace("}", '{"":'), token.start()
        if token.lastgroup == "close":
            closing_brackets = closing_brackets[1:]
        elif token.lastgroup == "open":
            closing_brackets = ("]" if token[0] == "[" else "}") + closing_brackets
            validate_depth(len(closing_brackets))
    yield prefix + document[start:]
