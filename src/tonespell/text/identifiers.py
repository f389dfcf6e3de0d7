"""Find URLs, paths, file names and slugs, which refer to something and are never corrected."""

import re
from functools import cache

from tonespell.text.segmentation import HAN, HAN_CHARACTER, LATIN, OBJECT, PADDING

_ALPHANUMERIC = f"{LATIN}0-9"
#: Whitespace, quotes and CJK punctuation end an identifier.
_TERMINATORS = rf"\s<>\"`…\u2018-\u201f\u3000-\u303f\uff00-\uffef{OBJECT}"
_REST = f"[^{_TERMINATORS}]*+"
# Chinese prose may follow without a space, so Han characters continue an identifier only beside one of its delimiters.
_TAIL = rf"(?:[^{_TERMINATORS}{HAN}]++|(?<=[/\\=#?&_+-])[{HAN}]{_REST}|[{HAN}]++(?=[/\\_#-]|[.?][a-z]){_REST})*+"
_SCHEME = r"(?<![A-Za-z])(?:[A-Za-z][A-Za-z0-9]{1,15}+://|www\.)"
_NAME = rf"{_ALPHANUMERIC}_.@/\\-"
#: After Han characters or Vietnamese words, only these mark a file name: 使用.net and xong.sau are prose.
_EXTENSIONS = (
    "mdx?|txt|rst|tex|pdf|epub|rtf|od[stp]|docx?|xlsx?|pptx?|[ct]sv|jsonl?|ya?ml|toml|ini|xml|x?html?|css|jsx?|tsx?|"
    "vue|py|ipynb|java|cpp|go|sh|bat|sql|log|exe|apk|zip|rar|7z|tar|gz|jpe?g|png|gif|svg|webp|bmp|psd|mp[34]|wav|mov|"
    "mkv|avi|srt|vtt"
)
_EXTENSION = rf"\.(?i:{_EXTENSIONS})(?![{_ALPHANUMERIC}])"
# Each alternative starts only at the beginning of a run of the characters that it scans, so matching is linear.
_ALTERNATIVES = (
    # An author who sets a URL off from the preceding prose also sets it off from the following prose.
    rf"(?<![{HAN}]){_SCHEME}[^{_TERMINATORS}{HAN}/]{{0,255}}+/{_REST}",
    rf"{_SCHEME}{_TAIL}",
    # Absolute and explicitly relative paths.
    rf"(?<![{_NAME}])(?:(?:~|\.\.?)[/\\]|[A-Za-z]:[/\\]|\\\\|/(?=[a-z][a-z0-9_.-]*+/))(?=[\w.]){_TAIL}",
    rf"(?<![^\s\"'(\[=:：（“「])/(?=[\w#]){_TAIL}",
    # A path under an environment variable.
    rf"(?:\$[A-Z_]{{2,}}+|\$\{{[A-Z_]++\}}|%[A-Z_]++%)[/\\]{_TAIL}",
    # A host name with a path, or a relative path under at least two directories.
    rf"(?<![{_NAME}])[a-z][a-z0-9_-]*+(?:(?:\.[a-z0-9_-]++)++|/[a-z0-9_.-]++)/{_TAIL}",
    # File names in Han characters, and in Latin letters with or without diacritics.
    rf"(?<![{HAN}{_NAME}])[{HAN}{_NAME}]*[{HAN}](?:[-_/\\\d][{_ALPHANUMERIC}_-]*+)?{_EXTENSION}",
    rf"(?<![{_NAME}])(?=[{_NAME}]*?[{_ALPHANUMERIC}]{_EXTENSION})[{_NAME}]++",
    # Slugs: three or more hyphenated words, or two in lower-case ASCII, with any path or address around them.
    rf"(?<![{_NAME}])(?=[{_NAME}]*?(?:[{LATIN}]-[{_ALPHANUMERIC}]++-[{LATIN}]|"
    rf"(?<![{_ALPHANUMERIC}])[a-z]++-[a-z]++(?![{LATIN}])))[{_NAME}]++",
)
#: The words that can contain an identifier. Most text has none, and is scanned by this pattern alone.
_CANDIDATE = re.compile(rf"(?<![^{_TERMINATORS}])[^{_TERMINATORS}]*?(?:[/\\]|[-.]\w){_REST}")
_DELIMITER = re.compile(r"[/\\]|[-.]\w")
_TRAILING_PUNCTUATION = ".,;:!?)]'"


@cache
def _compile_identifier_pattern(has_han: bool) -> re.Pattern[str]:
    """Each class of Han characters takes a millisecond to compile, so it has only one unless `has_han` is true."""
    return re.compile("|".join(_ALTERNATIVES).replace(HAN, HAN if has_han else HAN[0]))


def find_identifiers(text: str) -> list[tuple[int, int]]:
    """Return the start and end of each identifier in `text`, without the sentence punctuation that follows it."""
    if not _DELIMITER.search(text):
        return []
    has_han, spans = bool(HAN_CHARACTER.search(text)), map(re.Match.span, _CANDIDATE.finditer(text))
    matches = (match for span in spans for match in _compile_identifier_pattern(has_han).finditer(text, *span))
    return [(match.start(), match.start() + len(match[0].rstrip(_TRAILING_PUNCTUATION))) for match in matches]


def mask_identifiers(text: str) -> str:
    """Replace each identifier with one verbatim token of the same length, so that all offsets are preserved."""
    segments, offset = [], 0
    for start, end in find_identifiers(text):
        segments += [text[offset:start], OBJECT.ljust(end - start, PADDING)]
        offset = end
    return "".join(segments) + text[offset:]
