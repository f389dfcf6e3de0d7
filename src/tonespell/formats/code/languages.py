"""The grammar of each programming language, and the node types that its reader needs."""

from typing import NamedTuple

import tree_sitter_c
import tree_sitter_cpp
import tree_sitter_go
import tree_sitter_java
import tree_sitter_javascript
import tree_sitter_python
import tree_sitter_rust
import tree_sitter_typescript

from tonespell.formats.syntax_tree import Grammar


class SourceLanguage(NamedTuple):
    name: str
    grammar: Grammar
    #: The node types of the literal text in a string, without its quotes, escapes and interpolations.
    string_types: tuple[str, ...]
    #: The token types that open a string that may span lines.
    multiline_quote_types: tuple[str, ...]
    #: The node types whose body may start with a docstring.
    documented_types: tuple[str, ...] = ()
    #: Whether comments follow Go's conventions: cgo preambles, example output, and code blocks without a blank line.
    has_go_comments: bool = False


_JAVASCRIPT_TYPES = ("string_fragment", "jsx_text"), ("`",)
LANGUAGES = {
    "python": SourceLanguage(
        "Python",
        tree_sitter_python.language,
        ("string_content",),
        ("string_start",),
        documented_types=("module", "class_definition", "function_definition"),
    ),
    "javascript": SourceLanguage("JavaScript", tree_sitter_javascript.language, *_JAVASCRIPT_TYPES),
    "typescript": SourceLanguage("TypeScript", tree_sitter_typescript.language_typescript, *_JAVASCRIPT_TYPES),
    "tsx": SourceLanguage("TSX", tree_sitter_typescript.language_tsx, *_JAVASCRIPT_TYPES),
    "java": SourceLanguage(
        "Java", tree_sitter_java.language, ("string_fragment", "multiline_string_fragment"), ('"""',)
    ),
    "go": SourceLanguage(
        "Go",
        tree_sitter_go.language,
        ("interpreted_string_literal_content", "raw_string_literal_content"),
        ("`",),
        has_go_comments=True,
    ),
    "rust": SourceLanguage("Rust", tree_sitter_rust.language, ("string_content",), ('"',)),
    "c": SourceLanguage("C", tree_sitter_c.language, ("string_content",), ()),
    "cpp": SourceLanguage(
        "C++", tree_sitter_cpp.language, ("string_content", "raw_string_content"), ('R"', 'LR"', 'uR"', 'UR"', 'u8R"')
    ),
}
