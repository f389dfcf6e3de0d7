"""The front matter of a Markdown file, in YAML, TOML or JSON: the values of its prose fields."""

import re

from tonespell.errors import TonespellError
from tonespell.formats.segments import TextSegment, create_boundary, create_rejecting_escape

# Other fields, such as slugs and tags, are identifiers that something else refers to.
_PROSE_FIELDS = {"title", "subtitle", "description", "summary", "excerpt", "abstract"}
_YAML = re.compile(r"\s*+(?<![^\n])---[ \t]*\r?\n(.*?)^(?:---|\.\.\.)[ \t]*\r?$", re.DOTALL | re.MULTILINE)
_TOML = re.compile(r"\s*+(?<![^\n])\+\+\+[ \t]*\r?\n(.*?)^\+\+\+[ \t]*\r?$", re.DOTALL | re.MULTILINE)
_JSON = re.compile(r'(\{\s++".*?^\})', re.DOTALL | re.MULTILINE)
_YAML_FIRST_KEY = re.compile(r"""(?:\s*+#.*+)*+\s*+[\w"'][^\n:]*+:""")
_REJECT_INVALID = create_rejecting_escape("the front matter is not valid YAML")


def _read_yaml(source: str, start: int, end: int) -> list[TextSegment] | None:
    """Return None if the span is not a mapping, and so is Markdown between two thematic breaks."""
    # Slow to import, and most files have no front matter.
    from tonespell.formats.localization.yaml import read_yaml_values, starts_with_mapping

    is_mapping = bool(_YAML_FIRST_KEY.match(source, start, end))
    try:
        if not (is_mapping := starts_with_mapping(source[start:end])):
            return None
        return list(read_yaml_values(source, start, end, lambda keys: len(keys) == 1 and keys[0] in _PROSE_FIELDS))
    except TonespellError:
        return (
            [TextSegment(start, end, source[start:end], _REJECT_INVALID), create_boundary(end)] if is_mapping else None
        )


def _read_toml(source: str, start: int, end: int) -> list[TextSegment]:
    from tonespell.formats.localization.toml import read_toml_values

    return list(read_toml_values(source, start, end, lambda keys: bool(keys) and keys[-1] in _PROSE_FIELDS))


def read_front_matter(source: str) -> tuple[list[TextSegment], int]:
    """Return the front matter's segments, and the offset at which the body starts. `source` has no lone CR."""
    if block := _TOML.match(source):
        return _read_toml(source, *block.span(1)), block.end()
    block = _YAML.match(source) or _JSON.match(source)
    if block and (segments := _read_yaml(source, *block.span(1))) is not None:
        return segments, block.end()
    return [], 0
