"""Which values are checked, by their keys and their declared language."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

#: Takes the keys from the root to a value, with "" for an item of a list.
type KeyFilter = Callable[[Sequence[str]], bool]

#: Another file or a program refers to these values, or runs them.
_IDENTIFIER_KEYS = frozenset(
    """id ids slug permalink alias aliases ref $ref url uri href src path paths regex regexp pattern run script scripts
    cmd command commands exec shell entrypoint args if working-directory
    font font-family font_family fontfamily""".split()
)
_LANGUAGE_TAG = re.compile(r"\s*([a-z]{2,3})(?:[-_@.][\w@.-]*)?\s*")
#: Includes the country codes that authors write by mistake, and the codes for undetermined and multiple languages.
_CHECKED_LANGUAGES = {"zh", "zho", "chi", "chs", "cht", "cmn", "vi", "vie", "cn", "vn", "und", "mul"}
#: Japanese and Korean can pass for Chinese. Other language codes, such as `id` and `no`, are also ordinary keys.
_OTHER_HAN_LANGUAGE_KEY = re.compile(r"(?:ja|ko)(?:[-_][a-z]{2})?|.*\[(?:ja|ko)(?:_[a-z]{2})?\]", re.IGNORECASE)


def is_checked_language(tag: str) -> bool:
    """An empty or invalid `tag`, such as a template's placeholder, declares no language."""
    return not (match := _LANGUAGE_TAG.fullmatch(tag.lower())) or match[1] in _CHECKED_LANGUAGES


def is_prose_key(keys: Sequence[str]) -> bool:
    last_key = next(filter(None, reversed(keys)), "")
    is_named_script = len(keys) > 1 and keys[-2] == "scripts"
    return not (last_key.lower() in _IDENTIFIER_KEYS or is_named_script or any(map(_is_other_language_key, keys)))


@lru_cache(maxsize=256)
def _is_other_language_key(key: str) -> bool:
    return bool(_OTHER_HAN_LANGUAGE_KEY.fullmatch(key))
