"""A context-aware spelling corrector for Chinese and Vietnamese."""

from typing import TYPE_CHECKING

from tonespell.edits import Edit, Result
from tonespell.errors import TonespellError

if TYPE_CHECKING:
    from tonespell.checker import Checker, check, correct

__all__ = ["Checker", "Edit", "Result", "TonespellError", "check", "correct"]


def __getattr__(name: str) -> object:
    """Import the checker lazily, because NumPy and ONNX Runtime are slow to import."""
    if name not in __all__:
        raise AttributeError(f"module 'tonespell' has no attribute {name!r}")
    from tonespell import checker

    return getattr(checker, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
