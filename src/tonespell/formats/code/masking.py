"""Mask the code inside a comment. Comments have no grammar, so these patterns are heuristics that prefer to mask."""

import re

from tonespell.text.segmentation import HAN, LATIN, OBJECT

#: Masks inline markup, whose content is prose.
MARKUP = "\x1a"

_NOT_LINE_BREAK = re.compile(r"[^\n]")
#: Code that may span lines. Without its closing delimiter it runs to the end of the comment.
_BLOCKS = (
    r"(?P<fence>`{3,}+|~{3,}+(?=[\w{]| *\n(?! *\n))|\"{3}|'{3}).*?(?:(?P=fence)|\Z)",
    r"[@\\](?P<command>code|verbatim|dot|msc)\b(?<!\{@code).*?(?:[@\\]end(?P=command)|\Z)",
    r"[@\\]f[\[$].*?(?:[@\\]f[\]$]|\Z)",
    r"<(?P<element>pre|code|tt|c|kbd|samp|var|example|script|style)(?=[\s>]).*?(?:</(?P=element)>|\Z)",
    r"\{@(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\}?)*+\}?",
    r"@examples?\b.*?(?=\n *+@(?:param|returns?|throws|description|deprecated|remarks)\b|\Z)",
    r">>>(?:[^\n]++|\n(?! *+\n))*+",
    r"/// script\b.*?(?:///|\Z)",
    r"[rR]#++\".*?(?:\"#|\Z)|R\"\w*+\(.*?(?:\)\w*+\"|\Z)",
)
_SINGLE_QUOTE = rf"(?:(?<![{LATIN}0-9])|(?<=\b[bfrtuL])|(?<=\b[bfr]{{2}}))'"
#: Quoted text is a string literal in commented-out code, and usually names a value in prose.
_DELIMITED_CODE = re.compile(
    rf"(?=[`~\"'@\\<{{>/rR])(?:{'|'.join(_BLOCKS)}|``[^`\n]++``|`[^`\n]*+`"
    rf"|(?<!\\)(?:\"(?:[^\"\\\n]|\\.)*+\"|{_SINGLE_QUOTE}(?:[^'\\\n]|\\.)*+'))",
    re.DOTALL,
)
_MULTILINE_STRING = re.compile(rf"`[^`]*+`?|\"[^\"]*+\"|(?:\"|(?='){_SINGLE_QUOTE})[^\n]*+")
_INLINE_TAGS = "a|b|i|u|em|strong|span|font|sub|sup"
_BLOCK_TAGS = "p|br|hr|li|ul|ol|dl|dt|dd|h[1-6]|blockquote|summary|remarks|param|returns"
_INLINE_CODE = re.compile(
    rf"(?=[!-@\[-`{{-~]|(?<![{LATIN}])[A-Za-z]\w{{0,40}}?[A-Z_(:\[])"
    rf"(?:(?P<markup></?(?i:{_INLINE_TAGS}|{_BLOCK_TAGS})(?:\s[^<>]*+|/)?>|\*\*++)"
    r"|</?[A-Za-z][^<>]*+>|&#?\w++;|\\N\{[^{}]*+\}|\\(?:[A-Za-z0-9]++|.)|\{[^{}]*+\}|\$[^$]++\$"
    # Links refer to symbols or labels, unless a target follows.
    r"|\[[^\[\]]*+\](?!\()|\]\([^()]*+\)|[@\\](?:[pac]|ref|link) ++\S++|@\w++"
    # Calls, subscripts, qualified names, and names in camel case or with underscores.
    rf"|(?<![{LATIN}0-9_])(?:[A-Za-z_][A-Za-z0-9_]*+(?:\([^()]*+\)|\[[^\[\]]*+\]|(?:::[A-Za-z0-9_]++)++)"
    rf"|[A-Za-z][a-z0-9]++[A-Z][{LATIN}0-9]*+))"
    rf"|(?<!\w)(?=\w{{0,30}}?(?:[{HAN}]_|_[{HAN}]))\w++"
)

_NAME = r"[\w$]++(?:(?:\??\.|->|::)[\w$]++|\[[^\[\]]*+\])*+"
_KEYWORDS = (
    "if|else|elif|for|while|switch|case|return|raise|throw|yield|await|assert|def|class|func|fn|function|let|const|var|"
    "new|import|export|from|package|use|pub|public|private|protected|static|struct|enum|type|interface|with|del"
)
#: Commented-out code, after its strings are masked.
_CODE_LINE = re.compile(
    rf"(?:[\w$<>\[\]*&:,]++ ++){{0,3}}?(?<![^\x00-\x7f] ){_NAME}(?:: ?\w++)? *+(?:[-+*/|&:]|<<)?=(?!=|[^#/]*[，。])"
    rf"|[.@]?(?=[A-Za-z_$]){_NAME}!?\(.*[(),;]$|{_NAME}\(.*\);$|\w++\.\w++\(.*\)$|\w++\([{OBJECT}\w]*+\)(?<={OBJECT}\))$"
    rf"|(?:{_KEYWORDS})\b(?:.*[;:)]$|.*=| ++[\w.]++$| \S+ import )"
    r"|(?:int|long|float|double|char|bool|boolean|void|auto|String) .*;$"
    rf"|.*(?:[{{\[(]|=>|\);)$|[}})\]]|[$%] |\./|# *+(?:include|define|if|pragma|error)|.*[=(,] ?/[^/ ]++/[a-z]*+[.,;)]"
    rf"|<(?!/?(?i:{_INLINE_TAGS}|{_BLOCK_TAGS})\b)/?[A-Za-z]|(?:SELECT|INSERT|UPDATE|DELETE|CREATE|WHERE) "
)
#: Directives for tools, and metadata such as authors' names.
_DIRECTIVE_LINE = re.compile(
    r"!/|-\*-|.*\bcoding[:=]|\+[a-z]|[#@] ?source\w*URL|go:\w|line \S+:\d|%%|\.\. (?!note|warning)|\[[^\[\]]++\]: "
    r"|(?:type|noqa|pylint|pyright|mypy|ruff|flake8|fmt|isort|pragma|cython|distutils|vim?|lint|tonespell|cspell) ?:"
    r"|(?:noqa|nolint|NOLINT\w*|nosec|noinspection|eslint|[jt]s[lh]int|globals?|istanbul|prettier|biome|clang|SPDX)\b"
    r"|webpack[A-Z]|:(?:r?type|vartype|meta|author)\b|\w++ : [\x00-\x7f]++$"
    r"|(?i:copyright|\(c\)|©|版权所有|版權所有|created by|(?:authors?|作\s*者|创建[人者]|修改[人者]|tác giả) *+[:：])"
)
_TYPE = r"(?:\{(?:[^{}]++|\{[^{}]*+\})*+\} *+)?"
_NAMED_TAGS = "t?param|typeparam|arg|argument|prop|property|throws?|exception|retval|template|typedef|callback|event"
_PROSE_TAGS = (
    "returns?|yields?|brief|short|details?|desc|description|summary|remarks?|notes?|warning|attention|todo|bug|"
    "deprecated|pre|post|fileoverview|classdesc|apinote|implnote|implspec"
)
#: The part of a line before its description: a doc tag with its type and name, a field name or a list marker.
_LINE_PREFIX = re.compile(
    rf"[@\\](?i:{_NAMED_TAGS})\b(?:\[[a-z, ]++\])?[: ]*+{_TYPE}(?:\[[^\]]*+\]|[!-~]++(?=[{HAN}])|\S*+) *+{_TYPE}[-: ]*+"
    rf"|[@\\](?i:{_PROSE_TAGS})(?![A-Za-z])[:： ]*+{_TYPE}[- ]*+|[@\\][A-Za-z].*"
    rf"|:\w[^:]*+:(?!{OBJECT}) *+|(?:TODO|FIXME|NOTE|XXX|HACK)(?:\([^()]*+\))?[:： ]++"
    rf"|(?:[-*+•] ++)?\*{{0,2}}(?:[A-Za-z_][A-Za-z0-9_.]*+(?: ?\([^()]*+\))? ?(?:[:：]|--? )|\w++ ?\([ -'*-~]++\):) *+"
    r"|(?:[-*+•>]|#++|\d++[.)]) ++|\d++、|[-=*#/~]{3,}+ *+|(?=<(?:p|li|dt|dd|h\d)>)<\w++>"
)
_FIELD_NAME = re.compile(r"\w{1,20}+: ")
_LIST_MARKER = re.compile(r"[-*+•] |\d++[.)、]")
_SECTION_HEADING = re.compile(
    r"(?i:args|arguments|parameters|attributes|returns?|yields|raises|notes?|参数|參數|返回值?|tham số|trả về)[:：]$"
)
_EXAMPLE_HEADING = re.compile(r"(?i:examples?|usage|e\.g\.|示例|例如|例子|范例|範例|用法|ví dụ|cách dùng) ?[:：]$|::$")


def _mask_match(match: re.Match[str]) -> str:
    return _NOT_LINE_BREAK.sub(OBJECT, match[0]) if "\n" in match[0] else OBJECT * len(match[0])


def mask_delimited_code(text: str) -> str:
    """Replace code blocks, code spans and quoted text with OBJECT, keeping the length and the line breaks."""
    return _MULTILINE_STRING.sub(_mask_match, _DELIMITED_CODE.sub(_mask_match, text))


def mask_inline_code(line: str) -> str:
    return _INLINE_CODE.sub(lambda match: (MARKUP if match["markup"] else OBJECT) * len(match[0]), line)


class LineClassifier:
    """Classifies the lines of one comment, in order."""

    def __init__(self, *, has_go_comments: bool) -> None:
        self._has_go_comments = has_go_comments
        #: The last line outside an indented code block, and its indentation.
        self._previous_line, self._previous_indent = "", 0
        self._follows_blank_line = self._is_in_code_block = False
        self._section_indent: int | None = None

    def find_prose_start(self, line: str, indent: int) -> int:
        """Return the offset of the prose in the stripped `line`, which is its length if it has none."""
        if not line:
            self._follows_blank_line = True
            return 0
        is_indented = indent >= self._previous_indent + 2
        self._is_in_code_block = is_indented and (self._is_in_code_block or self._starts_code_block(line, indent))
        self._follows_blank_line = False
        if self._is_in_code_block:
            return len(line)
        self._previous_line, self._previous_indent = line, indent
        if _SECTION_HEADING.match(line):
            self._section_indent = indent
        elif self._section_indent is not None and indent <= self._section_indent:
            self._section_indent = None
        if _DIRECTIVE_LINE.match(line):
            return len(line)
        prefix = _LINE_PREFIX.match(line) or (self._section_indent is not None and _FIELD_NAME.match(line))
        start = prefix.end() if prefix else 0
        return len(line) if _CODE_LINE.match(line, start) else start

    def _starts_code_block(self, line: str, indent: int) -> bool:
        previous_line = self._previous_line
        if not previous_line:
            return self._has_go_comments and indent >= 4
        if _LIST_MARKER.match(line) or _SECTION_HEADING.match(previous_line):
            return False
        if previous_line.startswith((".. note", ".. warning")):
            return False
        if _EXAMPLE_HEADING.search(previous_line[-12:]) or previous_line.startswith(".. "):
            return True
        if _LIST_MARKER.match(previous_line):
            return self._follows_blank_line and indent >= self._previous_indent + 6
        return self._follows_blank_line or (self._has_go_comments and indent >= self._previous_indent + 3)
