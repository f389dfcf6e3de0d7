"""The languages that tonespell corrects."""

from tonespell.errors import TonespellError
from tonespell.languages.base import Language
from tonespell.languages.chinese import Chinese
from tonespell.languages.vietnamese import Vietnamese

LANGUAGES: dict[str, Language] = {language.code: language for language in (Chinese(), Vietnamese())}


def get_language(code: str) -> Language:
    if code not in LANGUAGES:
        raise TonespellError(f"unknown language {code!r}: use {' or '.join(LANGUAGES)}")
    return LANGUAGES[code]
