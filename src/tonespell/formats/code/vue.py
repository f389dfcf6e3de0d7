"""Vue single-file components: the template through the HTML reader, and the comments of scripts.

Vue's own parser is in JavaScript, and an HTML parser misreads interpolations and custom blocks. So a linear scanner
finds those, as the SFC specification defines them.
"""

import re
from collections.abc import Iterator

from tonespell.errors import TonespellError
from tonespell.formats.code import LANGUAGE_BY_EXTENSION
from tonespell.formats.code.document import CodeDocument, normalize_line_breaks, read_code
from tonespell.formats.code.languages import LANGUAGES
from tonespell.formats.document import ReaderOptions
from tonespell.formats.html.document import HtmlReader
from tonespell.formats.html.tokenizer import tokenize
from tonespell.formats.segments import TextSegment, create_boundary
from tonespell.text.segmentation import OBJECT

_TAG = r"""<!--.*?(?:-->|\Z)|<(?P<name>/?[A-Za-z][^\s/>]*+)(?:=\s*+(?:"[^"]*+"?|'[^']*+'?)|[^>])*+>?"""
_BLOCK_TOKEN = re.compile(_TAG, re.DOTALL)
_TEMPLATE_TOKEN = re.compile(rf"{_TAG}|(?P<interpolation>\{{\{{.*?(?:\}}\}}|\Z))", re.DOTALL)


def _read_component(source: str, options: ReaderOptions) -> Iterator[TextSegment]:
    source, offset = normalize_line_breaks(source), 0
    while tag := _BLOCK_TOKEN.search(source, offset):
        name, offset = tag["name"], tag.end()
        if not name or name.startswith("/") or tag[0].endswith("/>"):
            continue
        language = next((token.attributes.get("lang") for token in tokenize(tag[0])), None)
        if name == "template" and language in (None, "", "html"):
            template, reader = _mask_interpolations(source, tag), HtmlReader()
            yield from reader.read_fragment(template, offset)
            yield from reader.flush_attributes()
            offset += len(template)
            yield create_boundary(offset)
        elif end_tag := re.compile(rf"</{re.escape(name)}\s*+>", re.IGNORECASE).search(source, offset):
            if name == "script" and (language_name := LANGUAGE_BY_EXTENSION.get(f".{language or 'js'}")):
                yield from read_code(source, offset, end_tag.start(), LANGUAGES[language_name], options)
            offset = end_tag.end()
        else:
            raise _create_unclosed_error(source, tag, f"<{name}>")


def _mask_interpolations(source: str, start_tag: re.Match[str]) -> str:
    """Return the content of the template that `start_tag` opens, with OBJECT for each character of an interpolation."""
    parts, offset, depth = [], start_tag.end(), 1
    for token in _TEMPLATE_TOKEN.finditer(source, offset):
        if token["interpolation"]:
            if not token[0].endswith("}}"):
                raise _create_unclosed_error(source, token, "{{")
            parts += [source[offset : token.start()], OBJECT * len(token[0])]
            offset = token.end()
        elif not token[0].endswith("/>"):
            depth += {"template": 1, "/template": -1}.get(token["name"], 0)
            if depth == 0:
                return "".join(parts) + source[offset : token.start()]
    raise _create_unclosed_error(source, start_tag, "<template>")


def _create_unclosed_error(source: str, token: re.Match[str], opening: str) -> TonespellError:
    line_number = source.count("\n", 0, token.start()) + 1
    return TonespellError(f"line {line_number}: not a valid Vue component: {opening} is never closed")


class VueDocument(CodeDocument):
    def __init__(self, data: bytes, options: ReaderOptions) -> None:
        super().__init__(_read_component, data, options)
