"""Find the comments, docstrings and string literals of source code."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from tree_sitter import Node

from tonespell.errors import TonespellError
from tonespell.formats.code.languages import SourceLanguage
from tonespell.formats.syntax_tree import SyntaxTree

_COMMENT_TYPES = {"comment", "line_comment", "block_comment"}
#: A tree takes 40 times the size of its source or more, so a long file is parsed in chunks.
_CHUNK_LENGTH = 1 << 16
_CHUNK_BOUNDARY = re.compile(r"\n(?=[A-Za-z/])(?:(?<=[\n;}]\n)|(?<=[\n;}]\r\n))")
_MAX_PREFIX_LENGTH = 1000
#: Code in which every string and comment is closed.
_CLOSED_CODE = re.compile(
    r"""(?:[^"'`/]++|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`[^`]*+`|/\*.*?\*/|/(?![/*]))*+""", re.DOTALL
)
_DOCSTRING_OPENING = re.compile(r"""[rRuU]?["']""")


class Span(NamedTuple):
    kind: Literal["comment", "docstring", "string"]
    #: A comment includes its delimiters. A docstring or a string does not.
    start: int
    end: int
    #: Whether error recovery may have parsed part of a string as this comment or docstring.
    is_uncertain: bool = False


def find_spans(source: str, start: int, end: int, language: SourceLanguage) -> Iterator[Span]:
    """Yield the spans of `source[start:end]` in order, except those in a subtree that is all ASCII."""
    is_first_chunk, length = True, _CHUNK_LENGTH
    while start < end:
        boundary = _CHUNK_BOUNDARY.search(source, start + length, end)
        chunk_end = boundary.end() if boundary else end
        tree = SyntaxTree(source[start:chunk_end], language.grammar)
        # A chunk without errors does not end inside a string or a comment.
        if tree.root.has_error and chunk_end < end:
            length = 4 * (chunk_end - start)
        else:
            spans = _find_tree_spans(tree, language, is_first_chunk=is_first_chunk)
            yield from (Span(kind, start + left, start + right, flag) for kind, left, right, flag in spans)
            _validate_quotes(tree, language, source, start)
            start, is_first_chunk, length = chunk_end, False, _CHUNK_LENGTH
        del tree


def _find_tree_spans(tree: SyntaxTree, language: SourceLanguage, *, is_first_chunk: bool) -> Iterator[Span]:
    def should_descend(node: Node) -> bool:
        start, end = tree.get_span(node)
        is_ascii = end - start == node.end_byte - node.start_byte
        return not (is_ascii or node.type in _COMMENT_TYPES or node.type in language.string_types)

    stray_quotes = _find_stray_quotes(tree, language)
    uncertain_start = tree.get_span(stray_quotes[0])[0] if stray_quotes else len(tree.source)
    docstring_starts, ancestor_types, macro_end = set[int | None](), list[str](), -1
    for node, depth in tree.walk_nodes(should_descend):
        ancestor_types[depth:] = [node_type := node.type]
        if node_type in _COMMENT_TYPES:
            start, end = tree.get_span(node)
            end -= tree.source[end - 1] == "\n"  # A Rust doc comment includes its line break.
            # The C grammars end a macro's body at "/*", even inside a string.
            is_in_string = (tree.root.has_error or start == macro_end) and not _follows_closed_code(tree.source, start)
            # The JSX grammars parse text that starts with "//" as a comment.
            kind: Literal["string", "comment"] = "string" if ancestor_types[-2] == "jsx_element" else "comment"
            yield Span(kind, start, end, is_in_string or start > uncertain_start)
        elif node_type in language.string_types:
            start, end = tree.get_span(node)
            yield Span(
                "docstring" if node.start_byte in docstring_starts else "string", start, end, start > uncertain_start
            )
        elif node_type in language.documented_types and (depth or is_first_chunk):
            docstring_starts.add(_find_docstring_start(tree, node))
        elif node_type == "preproc_arg":
            # A macro's body is one token, which includes a trailing line comment.
            start, macro_end = tree.get_span(node)
            code = _CLOSED_CODE.match(tree.source, start, macro_end)
            if code and tree.source.startswith("//", code.end(), macro_end):
                is_in_string = not _follows_closed_code(tree.source, start)
                yield Span("comment", code.end(), macro_end, is_in_string or start > uncertain_start)


def _find_docstring_start(tree: SyntaxTree, definition: Node) -> int | None:
    """Return the byte offset after the opening quotes of the docstring of `definition`, if it has one."""
    body = definition.child_by_field_name("body") or definition
    statement = next((child for child in body.named_children if child.type != "comment"), None)
    if statement is None or statement.type != "expression_statement" or statement.child_count != 1:
        return None
    string = statement.child(0)
    is_docstring = string.type == "string" and _DOCSTRING_OPENING.match(tree.source, tree.get_span(string)[0])
    return string.child(0).end_byte if is_docstring and not string.has_error else None


def _follows_closed_code(source: str, offset: int) -> bool:
    prefix = source[max(0, offset - _MAX_PREFIX_LENGTH) : offset].rpartition("\n")[2]
    return len(prefix) < _MAX_PREFIX_LENGTH and bool(_CLOSED_CODE.fullmatch(prefix))


def _find_stray_quotes(tree: SyntaxTree, language: SourceLanguage) -> list[Node]:
    """Return the delimiters of multi-line strings that error recovery skipped or inserted."""
    stray_quotes, error_flags = [], [False]
    for node, depth in tree.walk_nodes(lambda node: node.has_error):
        error_flags[depth + 1 :] = [node.is_error]
        if node.type in language.multiline_quote_types and (error_flags[depth] or node.is_missing):
            stray_quotes.append(node)
    return stray_quotes


def _validate_quotes(tree: SyntaxTree, language: SourceLanguage, source: str, tree_offset: int) -> None:
    """Other syntax errors are accepted, since macros and syntax newer than the grammar cause them in valid files."""
    for node in _find_stray_quotes(tree, language)[:1]:
        start, end = tree.get_span(node)
        quote = tree.get_text(node).lstrip("bBcfFLrRtTuU8")
        if quote not in tree.source[end:]:
            line_number = source.count("\n", 0, tree_offset + start) + 1
            raise TonespellError(f"line {line_number}: not valid {language.name}: unterminated string")
