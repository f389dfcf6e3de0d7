"""Resolve `w:noProof` and the heading level through the style hierarchy (ECMA-376 Part 1, 17.7.2)."""

import re
from collections.abc import Callable

from lxml.etree import _Element as Element

_FALSE_VALUES = ("0", "false", "off")
#: The names of built-in styles are in English in every locale, unlike their IDs.
_HEADING_STYLE_NAME = re.compile("heading [1-9]|title", re.IGNORECASE)
_BODY_OUTLINE_LEVEL = "9"

type _FlagGetter = Callable[[Element | None], bool | None]


def get_attribute(element: Element, name: str) -> str | None:
    """Return an attribute in the element's own namespace, which is either the Transitional or the Strict one."""
    return element.get(element.tag.partition("}")[0] + "}" + name)


def find_child(element: Element | None, *names: str) -> Element | None:
    """Follow a path of local names."""
    for name in names:
        element = None if element is None else next(element.iterchildren("{*}" + name), None)
    return element


def get_value(element: Element | None, *names: str) -> str | None:
    child = find_child(element, *names)
    return None if child is None else get_attribute(child, "val")


def get_flag(element: Element | None, *names: str) -> bool | None:
    """Return an on/off property, or None if it is absent."""
    child = find_child(element, *names)
    return None if child is None else get_attribute(child, "val") not in _FALSE_VALUES


def _get_no_proof_flag(style: Element | None) -> bool | None:
    return get_flag(style, "rPr", "noProof")


def _get_heading_flag(element: Element | None) -> bool | None:
    """`element` is a paragraph or a style. Return None if it inherits the value."""
    if (level := get_value(element, "pPr", "outlineLvl")) is not None:
        return level != _BODY_OUTLINE_LEVEL
    return True if _HEADING_STYLE_NAME.fullmatch(get_value(element, "name") or "") else None


class StyleSheet:
    def __init__(self, root: Element | None) -> None:
        self.default_no_proof = bool(get_flag(root, "docDefaults", "rPrDefault", "rPr", "noProof"))
        self._styles: dict[str | None, Element] = {}
        self._default_ids: dict[str | None, str | None] = {}
        self._resolved: dict[_FlagGetter, dict[str | None, bool | None]] = {
            getter: {None: None} for getter in (_get_no_proof_flag, _get_heading_flag)
        }
        for style in () if root is None else root.iterchildren("{*}style"):
            self._styles[style_id := get_attribute(style, "styleId")] = style
            if get_attribute(style, "default") not in (None, *_FALSE_VALUES):
                self._default_ids[get_attribute(style, "type")] = style_id

    def apply_style(self, inherited: bool, style_type: str, style_id: str | None) -> bool:
        """Return `noProof` after a table, paragraph or character style is applied over the `inherited` value."""
        value = self._resolve_flag(_get_no_proof_flag, style_type, style_id)
        return inherited if value is None else value

    def is_heading(self, paragraph: Element) -> bool:
        if (value := _get_heading_flag(paragraph)) is None:
            value = self._resolve_flag(_get_heading_flag, "paragraph", get_value(paragraph, "pPr", "pStyle"))
        return bool(value)

    def _resolve_flag(self, getter: _FlagGetter, style_type: str, style_id: str | None) -> bool | None:
        if style_id not in self._styles:
            style_id = self._default_ids.get(style_type)
        resolved, chain, value = self._resolved[getter], [], None
        while value is None and style_id not in resolved:
            chain.append(style_id)
            resolved[style_id] = None  # Ends a cycle of basedOn references.
            style = self._styles.get(style_id)
            value, style_id = getter(style), get_value(style, "basedOn")
        value = resolved[style_id] if value is None else value
        resolved.update(dict.fromkeys(chain, value))
        return value
