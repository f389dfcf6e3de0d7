"""The errors for malformed and too deeply nested files."""

from tonespell.errors import TonespellError

MAX_DEPTH = 200


def create_syntax_error(format_name: str, source: str, offset: int, cause: str) -> TonespellError:
    line_number = 1 + (source.count("\n", 0, offset) or source.count("\r", 0, offset))
    return TonespellError(f"line {line_number}: not valid {format_name}: {cause}")


def validate_depth(depth: int) -> None:
    if depth >= MAX_DEPTH:
        raise TonespellError(f"nested more than {MAX_DEPTH} deep")
