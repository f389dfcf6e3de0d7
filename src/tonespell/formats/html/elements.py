"""The stack of open HTML elements, which decides whether the text at a position is checked."""

import re
from collections import deque
from enum import Enum, auto
from typing import NamedTuple

from tonespell.formats.html.tokenizer import Token

CODE_TAGS = {"code", "kbd", "samp", "tt", "var", "math", "svg", "script", "style", "textarea"}
RUBY_TEXT_TAGS = {"rt", "rp"}
INLINE_TAGS = set(
    "a abbr b bdi bdo cite del dfn em font i ins mark q rb ruby s small span strike strong sub sup time u wbr".split()
)
_HIDDEN_TAGS = CODE_TAGS | RUBY_TEXT_TAGS | {"pre", "xmp"}
_VOID_TAGS = set("area base br col embed hr img input link meta param source track wbr".split())
_BLOCK_TAGS = (
    "address article aside blockquote details div dl fieldset figure footer form h1 h2 h3 h4 h5 h6 header hr main "
    "menu nav ol p pre section table ul"
)
#: For a start tag, the elements whose optional end tags it implies.
_IMPLIED_END_TAGS = {
    name: set(closed_names.split())
    for names, closed_names in {
        _BLOCK_TAGS: "p",
        "li": "p li",
        "dd dt": "p dd dt",
        "td th": "p td th",
        "tr": "p td th tr",
        "tbody tfoot": "p td th tr thead tbody",
        "option": "option",
        "optgroup": "option optgroup",
        "rb rt rp": "rb rt rp",
        "body": "head",
    }.items()
    for name in names.split()
}
#: Deeper nesting drops the outermost elements, which bounds time and memory.
_MAX_DEPTH = 256
_LANGUAGE_TAG = re.compile(r"\s*([a-z]{2,3})(?:[-_][\w-]*)?\s*")
#: Includes the country codes that authors write by mistake, and the codes for undetermined and multiple languages.
_CHECKED_LANGUAGES = {"zh", "zho", "chi", "cmn", "vi", "vie", "cn", "vn", "und", "mul"}
_OTHER_HAN_LANGUAGES = {"ja", "jp", "jpn", "ko", "kor", "yue", "lzh", "nan", "hak", "wuu"}


class Language(Enum):
    CHECKED = auto()
    OTHER = auto()
    #: Another language on <html> or <body>, where it is often a template's default.
    PAGE_DEFAULT = auto()


class Element(NamedTuple):
    name: str = ""
    language: Language = Language.CHECKED
    is_hidden: bool = False
    #: Whether it was opened by inline HTML in Markdown, and so ends with its block.
    ends_with_block: bool = False

    @property
    def is_checked(self) -> bool:
        return not self.is_hidden and self.language != Language.OTHER


class ElementStack:
    def __init__(self) -> None:
        self._elements: deque[Element] = deque(maxlen=_MAX_DEPTH)
        self._root = Element()

    @property
    def current(self) -> Element:
        return self._elements[-1] if self._elements else self._root

    def open_element(self, tag: Token, *, ends_with_block: bool) -> Element:
        if implied_names := _IMPLIED_END_TAGS.get(tag.name):
            self._close_implied_elements(implied_names)
        language = _parse_language(tag) or self.current.language
        element = Element(tag.name, language, self.current.is_hidden or tag.name in _HIDDEN_TAGS, ends_with_block)
        if tag.name in ("html", "body"):
            self._root = Element(language=language)
        if tag.kind == "start" and tag.name not in _VOID_TAGS:
            self._elements.append(element)
        return element

    def close_element(self, name: str) -> None:
        if any(element.name == name for element in reversed(self._elements)):
            while self._elements.pop().name != name:
                pass

    def close_block(self) -> None:
        while self.current.ends_with_block:
            self._elements.pop()

    def _close_implied_elements(self, names: set[str]) -> None:
        closed_count = 0
        for count, element in enumerate(reversed(self._elements), 1):
            if element.name in names:
                closed_count = count
            elif element.name == "ruby" or element.name not in INLINE_TAGS:
                break
        for _ in range(closed_count):
            self._elements.pop()


def _parse_language(tag: Token) -> Language | None:
    value = tag.attributes.get("xml:lang", tag.attributes.get("lang"))
    if value is None:
        return None
    # An empty or invalid value, such as a template's placeholder, names no language.
    if not (match := _LANGUAGE_TAG.fullmatch(value.lower())) or match[1] in _CHECKED_LANGUAGES:
        return Language.CHECKED
    is_page_default = tag.name in ("html", "body") and match[1] not in _OTHER_HAN_LANGUAGES
    return Language.PAGE_DEFAULT if is_page_default else Language.OTHER
