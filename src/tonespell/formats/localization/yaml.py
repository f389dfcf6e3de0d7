"""YAML: the scalars that are values. PyYAML's events give their offsets, and no alias is expanded."""

import re
from collections.abc import Iterator
from functools import partial

import yaml

from tonespell.errors import TonespellError
from tonespell.formats.document import ReaderOptions, TextDocument
from tonespell.formats.localization.errors import create_syntax_error, validate_depth
from tonespell.formats.localization.message import read_message
from tonespell.formats.localization.quoting import (
    CODE_POINT_ESCAPE,
    LINE_BREAK,
    Quoting,
    create_backslash_escape,
    decode_backslash,
    decode_hard_break,
    decode_line_break,
)
from tonespell.formats.localization.selection import KeyFilter, is_prose_key
from tonespell.formats.segments import TextSegment, create_rejecting_escape

_LOADER = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
#: libyaml rejects the escaped surrogates of JSON and C1 control characters, and counts no later byte-order mark.
_UNSUPPORTED_TEXT = re.compile(r"\\u[dD](?=[89a-fA-F])|[\x7f-\x84\x86-\x9f\ufeff]")
_TEMPLATE_TAG = re.compile(r"(?<!\$)\{\{|\{%|<%")
#: An anchor, a tag or a comment, and then the header line of a block scalar.
_SCALAR_PREFIX = re.compile(r"(?:(?:[&!]\S*+|#[^\r\n]*+)\s++)*+(?:[|>][^\r\n]*+\s*+)?")
_STRING_TAGS = (None, "!", "tag:yaml.org,2002:str")
_INDICATOR = r"""[:#\[\]{}&*!|>'"%@`\r\n]|^[-?,]"""
_PLAIN_ERROR = '"{}" would break a YAML or front matter value: put the value in quotes'
_REJECT_LINE_BREAK = create_rejecting_escape("the replacement contains a line break", r"[\r\n]")
_REJECT_TEMPLATE = create_rejecting_escape("the file is a template, and not valid YAML until it is rendered")
_LINE_BREAK = re.compile(LINE_BREAK)

_PLAIN = Quoting(_LINE_BREAK, decode_line_break, create_rejecting_escape(_PLAIN_ERROR, _INDICATOR))
_PLAIN_IN_FLOW = _PLAIN._replace(escape=create_rejecting_escape(_PLAIN_ERROR, f"{_INDICATOR}|,"))
#: A value of one word must not become a Boolean or null, as nó would without its tone mark.
_PLAIN_WORD = _PLAIN._replace(
    escape=create_rejecting_escape(_PLAIN_ERROR, f"{_INDICATOR}|,|^(?i:y|n|yes|no|on|off|true|false|null)$")
)
_QUOTING_BY_STYLE = {
    ">": Quoting(_LINE_BREAK, decode_line_break, _REJECT_LINE_BREAK),
    "|": Quoting(_LINE_BREAK, decode_hard_break, _REJECT_LINE_BREAK),
    "'": Quoting(
        re.compile(f"''|{LINE_BREAK}"),
        lambda token: "'" if token == "''" else decode_line_break(token),
        lambda replacement, original: _REJECT_LINE_BREAK(replacement, original).replace("'", "''"),
    ),
    '"': Quoting(
        re.compile(rf"\\[ \t]|{CODE_POINT_ESCAPE}|{LINE_BREAK}"),
        lambda token: decode_backslash(token) if token[0] == "\\" else decode_line_break(token),
        create_backslash_escape('"'),
        "\\u",
        "[\x80-\uffff]+",
    ),
}


def _parse_events(source: str) -> Iterator[yaml.Event]:
    supported_source = _UNSUPPORTED_TEXT.sub(lambda match: r"\u0" if match[0][0] == "\\" else "\ufffd", source)
    try:
        yield from yaml.parse(supported_source, _LOADER)
    except yaml.MarkedYAMLError as error:
        offset = error.problem_mark.index if error.problem_mark else 0
        raise create_syntax_error("YAML", source, offset, str(error.problem)) from error
    except yaml.YAMLError as error:
        raise TonespellError("not valid YAML: it has control characters") from error


def starts_with_mapping(source: str) -> bool:
    nodes = (event for event in _parse_events(source) if isinstance(event, yaml.NodeEvent))
    return isinstance(next(nodes, None), yaml.MappingStartEvent)


def read_yaml_values(source: str, start: int, end: int, is_selected: KeyFilter) -> Iterator[TextSegment]:
    keys: list[str] = []
    parents: list[tuple[bool, bool, bool, bool]] = []
    # The state of the innermost collection. A collection is excluded if it is a key, or is inside one.
    is_mapping = is_flow = is_excluded = is_key = False
    for event in _parse_events(source[start:end]):
        if isinstance(event, yaml.CollectionEndEvent):
            is_mapping, is_flow, is_excluded, is_key = parents.pop()
            keys.pop()
        elif isinstance(event, yaml.NodeEvent):
            if is_key := is_mapping and not is_key:
                keys[-1] = event.value if isinstance(event, yaml.ScalarEvent) else ""
            if isinstance(event, yaml.CollectionStartEvent):
                parents.append((is_mapping, is_flow, is_excluded, is_key))
                validate_depth(len(parents))
                is_mapping, is_flow = isinstance(event, yaml.MappingStartEvent), bool(event.flow_style)
                is_excluded, is_key = is_excluded or is_key, False
                keys.append("")
            elif isinstance(event, yaml.ScalarEvent) and not (is_key or is_excluded) and is_selected(keys):
                yield from _read_scalar(source, start, event, is_flow)


def _read_scalar(source: str, offset: int, event: yaml.ScalarEvent, is_flow: bool) -> Iterator[TextSegment]:
    if not event.value or event.tag not in _STRING_TAGS:
        return
    assert event.start_mark is not None
    assert event.end_mark is not None
    start, end = offset + event.start_mark.index, offset + event.end_mark.index
    if source[start] in "&!|>" and (prefix := _SCALAR_PREFIX.match(source, start, end)):
        start = prefix.end()
    if not event.style:
        quoting = (
            _PLAIN_WORD if event.value.isalpha() and len(event.value) < 6 else _PLAIN_IN_FLOW if is_flow else _PLAIN
        )
    else:
        quoting = _QUOTING_BY_STYLE[event.style]
        is_quoted = event.style in "'\""
        start, end = (start + 1, end - 1) if is_quoted else (start, start + len(source[start:end].rstrip()))
    yield from read_message(quoting.split(source, start, end))


def read_yaml(source: str, _: ReaderOptions) -> Iterator[TextSegment]:
    if _TEMPLATE_TAG.search(source) and not _is_valid(source):
        return iter([TextSegment(0, len(source), source, _REJECT_TEMPLATE)])
    return read_yaml_values(source, 0, len(source), is_prose_key)


def _is_valid(source: str) -> bool:
    try:
        for _ in read_yaml_values(source, 0, len(source), lambda _: False):
            pass
    except TonespellError:
        return False
    return True


create_document = partial(TextDocument, read_yaml)
