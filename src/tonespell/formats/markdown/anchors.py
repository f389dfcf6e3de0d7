"""Match link fragments to the headings whose generated anchors they refer to."""

import html
import re
import unicodedata
from collections.abc import Iterator
from urllib.parse import unquote

# A wiki link, a fragment in angle brackets, and the fragment of any other URL.
_FRAGMENT = re.compile(r"\[\[([^\[\]#|\n]*+)#([^\[\]|\n]++)|<([^<>#\n\"'=]*+)#([^<>\n]++)>|#([^\s#<>()\[\]\"']++)")


def normalize_anchor(text: str) -> str:
    """Keep only base letters, since slug algorithms differ in case, punctuation, diacritics, đ and numbering."""
    return "".join(filter(str.isalpha, re.sub("[dđ]", "", unicodedata.normalize("NFKD", text).casefold())))


def find_fragments(text: str) -> Iterator[tuple[str, bool]]:
    """Yield each normalized fragment in `text`, and whether its link has a path, which may name another file."""
    for match in _FRAGMENT.finditer(text):
        if match[5]:
            has_path = text[max(0, match.start() - 1) : match.start()].strip() not in ("", *"(\"':=")
        else:
            has_path = bool(match[1] or match[3])
        # A wiki link may name nested headings: [[page#section#subsection]].
        for fragment in html.unescape(unquote(match[2] or match[4] or match[5])).split("#"):
            if anchor := normalize_anchor(fragment):
                yield anchor, has_path
