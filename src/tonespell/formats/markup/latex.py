"""LaTeX.

This is a linear scanner of TeX's tokens. tree-sitter-latex has no wheels, and pylatexenc parses more slowly than the
fast models check. Macros are never expanded, so the tables in `latex_commands` say what an argument is.
"""

import re
from collections.abc import Iterator
from typing import override

from tonespell.edits import Edit
from tonespell.errors import TonespellError
from tonespell.formats.document import MAX_HEADER_BYTES
from tonespell.formats.markup import latex_commands as commands
from tonespell.formats.markup.document import MarkupDocument
from tonespell.formats.markup.scanner import BLANK_LINE, NEWLINE, Scanner
from tonespell.formats.segments import (
    Escape,
    TextSegment,
    create_boundary,
    create_markup,
    create_opaque,
    create_rejecting_escape,
)
from tonespell.text.segmentation import LATIN

_CJK_ENCODING = re.compile(rb"\\begin\s*\{CJK\*?\}\s*\{(GBK?|Bg5)\}|\\documentclass\s*\[[^\]]{0,200}\b(GBK)\b")
_SHORT_VERBATIM = re.compile(
    r"\\(?:MakeShortVerb|DefineShortVerb|lstMakeShortInline)\*?(?:\[[^\[\]]*+\])?\{?\\?([|\"!+@])"
)
_SPACE = r"[ \t]*+(?:(?:%.*+)?\n[ \t]*+(?:%.*+\n[ \t]*+)*+)?"
_NEXT_ARGUMENT = re.compile(rf"{_SPACE}(?=[\[{{])|(?:<[\d+|,-]++>)(?=[\[{{])")
_DEFINED_NAME = re.compile(r"\s*+\\(?:[\w@]++|.)[^{}\n]*+")
_OPTION = re.compile(r"\[(?:\\.|[^\[\]{}]|\{(?:[^{}]|\{[^{}]*+\})*+\}|\[[^\[\]]*+\]){0,2000}+\]")
#: A percent sign in a URL starts no comment.
_URL_ARGUMENT = re.compile(r"\{[a-z]++:[^{}\s]*+\}")
_BRACE = re.compile(r"\\(?:verb\*?([^\w\s])(?:(?!\1).){0,500}+\1|(?:url|href)\{[^{}]*+\}|.)|%.*+|[{}]")
_MATH_TOKEN = re.compile(rf"\\.|%.*+|[{{}}$]|{BLANK_LINE.pattern}")
_SENTENCE = re.compile(rf"[。，！？；]|[{LATIN}]\s++[{LATIN}]++\s++[{LATIN}]")
_WORD_END = re.compile(rf"(?<![{LATIN}])[{LATIN}]++\Z")
_SPECIAL_CHARACTER = re.compile(r"[#$%&_{}\\~^]")
_TEXT_COMMANDS = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}

_REJECT_UNKNOWN = create_rejecting_escape("the text is inside an unknown command or environment, and may be a key")


def _escape_text(replacement: str, _: str) -> str:
    return _SPECIAL_CHARACTER.sub(lambda match: _TEXT_COMMANDS.get(match[0], "\\" + match[0]), replacement)


class _LatexScanner(Scanner):
    syntax = re.compile(
        r"(?=[\n\\%${}&~`'#^_])(?:(?P<boundary>\n(?:[ \t]*+\n)++[ \t]*+|&|\\\\\*?(?:\[[^\[\]\n]*+\])?)"
        rf"|{NEWLINE}|(?P<comment>%.*+(?:\n[ \t]*+(?!\n))?)|(?P<group>\{{)|(?P<group_end>\}})|(?P<math>\$\$?|\\[(\[])"
        r"|\\begin\s*+\{(?P<begin>[^{}]++)\}|\\end\s*+\{(?P<end>[^{}]++)\}"
        r"|(?P<opaque>\\(?:[Vv]erb\*?|lstinline(?:\[[^\[\]]*+\])?|mint(?:inline)?(?:\[[^\[\]]*+\])?\{[^{}]*+\}|url|path)"
        r"(?:\{(?:[^{}]|\{[^{}]*+\})*+\}|(?P<fence>[^A-Za-z\s])(?:(?!(?P=fence)).)*+.?)"
        r"|\\(?:input|include) ++[^\s{}]++|\\iffalse\b(?s:.*?)(?:\\fi\b|\Z)|\\makeatletter(?s:.*?)(?:\\makeatother|\Z)"
        r"|\\ExplSyntaxOn(?s:.*?)(?:\\ExplSyntaxOff|\Z)|\{\\(?:tt|ttfamily)(?![A-Za-z])(?:[^{}]|\{[^{}]*+\})*+\}|[#^_])"
        r"|(?P<accent>(?:\{\\[-'`^~\"=.]\w\}|\\(?:[-'`^~\"=.]|(?:[dhuvc]|[oOuU](?i:horn)|dj|DJ)(?![A-Za-z]) ?))"
        rf"(?:[{LATIN}]|\\[-'`^~\"=.]|\\[A-Za-z]++|\{{[^{{}}\s]*+\}})*+)"
        rf"|\\(?P<command>[{LATIN}@]++|[^\W\d_]++)\*?|(?P<escaped>\\[#$%&_{{}}])|(?P<symbol>~|``|''|\\(?s:.)))"
    )
    delimiters = "\\"
    open_ended_token = re.compile(r"\\[A-Za-z@]++\s*+\Z")

    @override
    def read_document(self) -> Iterator[TextSegment]:
        self._offset = 0
        definitions = commands.ENVIRONMENT_DEFINITION.findall(self.source)
        self._verbatim_environments = {name for name, _ in definitions}
        self._prose_environments = commands.PROSE_ENVIRONMENTS | {name for _, name in definitions}
        for fence in map(re.escape, set(_SHORT_VERBATIM.findall(self.source))):
            self.syntax = re.compile(rf"{self.syntax.pattern}|{fence}[^{fence}\n]*+{fence}")
        return self._read_content(len(self.source), _escape_text, 0)

    def _read_content(self, end: int, outer_escape: Escape, depth: int) -> Iterator[TextSegment]:
        """Read up to `end`. Groups and environments need not balance, since macros may open and close them."""
        self.validate_depth(self._offset, depth)
        escape, unknown_environment = outer_escape, None
        while token := self.syntax.search(self.source, self._offset, end):
            kind, start = token.lastgroup, token.start()
            # A word with an accent command is opaque as a whole.
            if kind == "accent" and (word := _WORD_END.search(self.source, self._offset, start)):
                start = word.start()
            yield self.create_text(self._offset, start, escape)
            self._offset = token.end()
            if kind == "command":
                yield from self._read_command(token, end, escape, depth)
            elif kind == "begin":
                name = token[kind].rstrip("*")
                if name in self._verbatim_environments or commands.NON_PROSE_ENVIRONMENT.search(name):
                    self._skip_past(f"\\end{{{token[kind]}}}", token)
                    yield create_boundary(start)
                    continue
                if name not in self._prose_environments and not unknown_environment:
                    escape, unknown_environment = _REJECT_UNKNOWN, token[kind]
                yield from self._read_environment_arguments(name, end, escape, depth)
            elif kind == "end":
                if token[kind] == unknown_environment:
                    escape, unknown_environment = outer_escape, None
                yield create_boundary(start)
            elif kind in ("math", "accent"):
                if kind == "math":
                    self._skip_math(token, end)
                yield create_opaque(start, self._offset)
            elif kind in ("comment", "group", "group_end"):
                yield create_markup(start, self._offset, (kind == "group") - (kind == "group_end"))
            elif kind == "symbol":
                yield TextSegment(start, self._offset, {"``": "“", "''": "”"}.get(token[0], " "), None)
            else:
                yield from self.read_token(token, escape)
        if self._offset < end:
            yield self.create_text(self._offset, end, escape)
            self._offset = end

    def _read_command(self, token: re.Match[str], end: int, escape: Escape, depth: int) -> Iterator[TextSegment]:
        name, start = token["command"], token.start()
        if name in commands.DECLARATIONS:
            yield create_markup(start, self._offset)
        elif (signature := commands.SIGNATURES.get(name)) is not None:
            yield from self._read_arguments(signature, start, end, escape, depth)
        elif commands.DEFINITION_COMMAND.fullmatch(name):
            if defined_name := _DEFINED_NAME.match(self.source, self._offset, end):
                self._offset = defined_name.end()
            while self._find_argument(end):
                pass
            yield create_boundary(start)
        else:
            yield create_opaque(start, self._offset)
            may_have_prose = not commands.NON_PROSE_COMMAND.search(name)
            while span := self._find_argument(end):
                if may_have_prose and self.source[span[0] - 1] == "{" and _is_sentence(self.source[span[0] : span[1]]):
                    yield from self._read_block(span, _REJECT_UNKNOWN, depth)

    def _read_arguments(
        self, signature: str, start: int, end: int, escape: Escape, depth: int
    ) -> Iterator[TextSegment]:
        kinds = signature.removeprefix("o")
        if "i" not in kinds:
            yield create_boundary(start)
        while signature and (span := self._find_argument(end, "[{" if kinds else "[")):
            if self.source[span[0] - 1] == "[":
                kind = "b" if signature[0] == "o" else "k"
            else:
                kind, kinds = kinds[0], kinds[1:]
            if kind == "b":
                yield from self._read_block(span, escape, depth)
            elif kind == "i":
                yield create_markup(start, span[0], 1)
                yield from self._read_argument(span, escape, depth)
                yield create_markup(span[1], span[1] + 1, -1)
            if not kinds:
                break

    def _read_environment_arguments(self, name: str, end: int, escape: Escape, depth: int) -> Iterator[TextSegment]:
        yield create_boundary(self._offset)
        while span := self._find_argument(end, "" if name == "document" else "[{"):
            is_title = name in commands.TITLED_ENVIRONMENTS
            # A group on the next line is more often the start of the content than an argument.
            is_content = self.source[max(0, span[0] - 2)].isspace() and _is_sentence(self.source[span[0] : span[1]])
            if self.source[span[0] - 1] == "{" and (is_title or is_content):
                yield from self._read_block(span, escape, depth)

    def _read_block(self, span: tuple[int, int], escape: Escape, depth: int) -> Iterator[TextSegment]:
        yield create_boundary(span[0])
        yield from self._read_argument(span, escape, depth)
        yield create_boundary(span[1])

    def _read_argument(self, span: tuple[int, int], escape: Escape, depth: int) -> Iterator[TextSegment]:
        self._offset = span[0]
        yield from self._read_content(span[1], escape, depth + 1)
        self._offset = max(self._offset, span[1] + 1)

    def _find_argument(self, end: int, brackets: str = "[{") -> tuple[int, int] | None:
        """Advance past the next argument if one of `brackets` opens it, and return the span inside its brackets."""
        space = _NEXT_ARGUMENT.match(self.source, self._offset, end)
        if not space or self.source[start := space.end()] not in brackets:
            return None
        if self.source[start] == "[":
            if not (option := _OPTION.match(self.source, start, end)):
                return None
            self._offset = option.end()
            return start + 1, self._offset - 1
        if url := _URL_ARGUMENT.match(self.source, start, end):
            self._offset = url.end()
            return start + 1, self._offset - 1
        depth = 0
        for brace in _BRACE.finditer(self.source, start):
            depth += (brace[0] == "{") - (brace[0] == "}")
            if not depth:
                self._offset = brace.end()
                return start + 1, brace.start()
        raise self.create_error(start, "{ has no matching }")

    def _skip_past(self, terminator: str, opening: re.Match[str]) -> None:
        if (index := self.source.find(terminator, self._offset)) < 0:
            raise self.create_error(opening.start(), f"{' '.join(opening[0].split())} has no matching {terminator}")
        self._offset = index + len(terminator)

    def _skip_math(self, opening: re.Match[str], end: int) -> None:
        """As in TeX, a blank line ends a formula that is not closed."""
        terminator, depth = {r"\(": r"\)", r"\[": r"\]"}.get(opening[0], "$"), 0
        for token in _MATH_TOKEN.finditer(self.source, self._offset, end):
            depth += (token[0] == "{") - (token[0] == "}")
            if token[0][0] == "\n" or (token[0] == terminator and depth <= 0):
                self._offset = token.end() + (opening[0] == "$$" and self.source.startswith("$", token.end()))
                return
        self._offset = end


def _is_sentence(text: str) -> bool:
    """A key has no Chinese punctuation and few words, and a list of options has equals signs."""
    return "=" not in text and _SENTENCE.search(text) is not None


class LatexDocument(MarkupDocument):
    scanner_class = _LatexScanner

    @override
    def find_charset(self, data: bytes) -> str | None:
        declaration = _CJK_ENCODING.search(data, 0, MAX_HEADER_BYTES)
        # A file that was converted to UTF-8 often keeps its old declaration.
        if not declaration or data.decode(errors="ignore").encode() == data:
            return None
        return "cp950" if declaration[1] == b"Bg5" else "gb18030"

    @override
    def prepare_replacement(self, edit: Edit) -> str:
        replacement = super().prepare_replacement(edit)
        for character in set(replacement) - set(edit.original):
            encoded = character.encode(self._codec, "replace")
            if len(encoded) == 2 and not self._codec.startswith("utf") and encoded[1] in b"\\{}":
                raise TonespellError(f'TeX reads the second byte of "{character}" in {self._codec} as {encoded[1]:c}')
        return replacement
