"""A row of the table of formats."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import NamedTuple

from tonespell.formats.document import Document, ReaderOptions


class Format(NamedTuple):
    extensions: tuple[str, ...]
    #: "module:name" under tonespell.formats. It is imported on first use, so that a parser costs no start-up time.
    factory: str
    #: Whether its parser is in the `formats` extra.
    needs_extra: bool = False

    def load_factory(self) -> Callable[[bytes, ReaderOptions], Document]:
        factory: Callable[[bytes, ReaderOptions], Document] = resolve_name(f"tonespell.formats.{self.factory}")
        return factory
