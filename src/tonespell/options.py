"""The options of a checker. The config, the command line and the HTTP API all take them by these names."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields

from tonespell.edits import EDIT_KINDS
from tonespell.errors import TonespellError
from tonespell.inference.model import Corrector
from tonespell.inference.vocabulary import ERROR_SOURCES
from tonespell.languages import LANGUAGES


@dataclass(frozen=True)
class CheckerOptions:
    """The defaults and the validation of the arguments that `Checker` documents. Hashable, so it can key a cache."""

    language: str = "auto"
    model: str | os.PathLike[str] | Corrector = "default"
    threshold: float | None = None
    source: str = "typing"
    allow: tuple[str, ...] = ()
    replace: tuple[tuple[str, str], ...] = ()
    threads: int | None = None
    ignore: tuple[str, ...] = ()
    script: str | None = None
    tone_style: str | None = None

    def __post_init__(self) -> None:
        _validate_choice("language", self.language, ("auto", *LANGUAGES))
        _validate_choice("source", self.source, ERROR_SOURCES)
        for kind in self.ignore:
            _validate_choice("kind", kind, EDIT_KINDS)
        if self.script:
            _validate_choice("script", self.script, LANGUAGES["zh"].style_names)
        if self.tone_style:
            _validate_choice("tone style", self.tone_style, LANGUAGES["vi"].style_names)
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise TonespellError(f"threshold must be from 0 to 1, not {self.threshold}")
        if self.threads is not None and self.threads < 1:
            raise TonespellError(f"threads must be 1 or more, not {self.threads}")


OPTION_NAMES = tuple(field.name for field in fields(CheckerOptions))


def _validate_choice(name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise TonespellError(f"unknown {name} {value!r}: use {', '.join(choices)}")
