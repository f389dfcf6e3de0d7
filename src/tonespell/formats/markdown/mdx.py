"""MDX as CommonMark of the same length: JavaScript and JSX tags are masked, and indentation is not code."""

import io
import re

from tonespell.errors import TonespellError

#: A run of masked source is one of the first two characters, and then the third repeated.
_CODE_MASK, TAG_MASK, _FILLER = "\x01", "\x02", "\x03"
MASK_PATTERN = re.compile(f"[{_CODE_MASK}{TAG_MASK}]{_FILLER}*+")
_TOKEN = re.compile(
    # Fenced code, escapes, code spans, maths and comments are skipped.
    r"^[ \t>]*+(?:(?:[-*+]|\d++[.)])[ \t]++)?(?P<fence>`{3,}+(?![^\n`]*+`)|~{3,}+)"
    r".*?(?:^[ \t>]*+(?P=fence)[`~]*+[ \t\r]*+$|\Z)"
    r"|\\.|(?P<ticks>`++)(?:(?:(?!\n\s*?\n).)*?(?<!`)(?P=ticks)(?!`))?"
    r"|\$\$[^$]++\$\$|\$(?![\s{])[^$\n]++(?<!\s)\$|<!--.*?(?:-->|\Z)"
    r"|(?P<module>^(?:import|export)(?=[ {*]))|(?P<expression>\{)|(?P<tag><(?=/?[A-Za-z_$>]))",
    re.DOTALL | re.MULTILINE,
)
_JAVASCRIPT_TOKEN = re.compile(
    r"""\\.|"(?:\\.|[^"\\\n])*+"|(?<!\w)'(?:\\.|[^'\\\n])*+'|(?<!:)//[^\n]*+|/\*.*?(?:\*/|\Z)"""
    r"|[`{}()\[\]]|(?P<blank_line>\n[ \t\r]*+(?=\n))",
    re.DOTALL,
)
_TEMPLATE_TOKEN = re.compile(r"\\.|`|\$\{", re.DOTALL)
_TAG_TOKEN = re.compile(r"""[\w\s$.:/=-]++|(?<=[=\s])(?:"[^"]*+"|'[^']*+')|[{>]""")
_INDENTATION = re.compile(r"(\r?\n|\A)([ \t]++)")


def _find_javascript_end(source: str, start: int) -> int:
    """An expression ends at its closing brace, and an import or export at a blank line outside all brackets."""
    is_expression, offset = source[start] == "{", start
    stack: list[str] = []
    bracket_depth = 0
    while token := (_TEMPLATE_TOKEN if stack[-1:] == ["`"] else _JAVASCRIPT_TOKEN).search(source, offset):
        offset = token.end()
        if token[0] in ("}", "`") and stack[-1:] == [token[0]]:
            stack.pop()
            if is_expression and not stack:
                return offset
        elif token[0] in ("{", "${", "`"):
            stack.append("`" if token[0] == "`" else "}")
        elif token.lastgroup == "blank_line" and not stack and bracket_depth <= 0:
            return token.start()
        bracket_depth += (token[0] in ("(", "[")) - (token[0] in (")", "]"))
    if stack:
        line_number = source.count("\n", 0, start) + 1
        raise TonespellError(f"line {line_number}: not valid MDX: a brace or a template literal is not closed")
    return len(source)


def read_tag(source: str, start: int) -> str:
    """Return the JSX tag at `start` as an HTML tag of the same length, or an empty string if there is none."""
    tokens, offset = ["<"], start + 1
    while token := _TAG_TOKEN.match(source, offset):
        is_expression = token[0] == "{"
        tokens.append("x" * (_find_javascript_end(source, offset) - offset - 1) + " " if is_expression else token[0])
        offset += len(tokens[-1])
        if token[0] == ">":
            return "".join(tokens)
    return ""


def mask_mdx(source: str, start: int) -> str:
    """Return the masked `source`. Its front matter, `source[:start]`, becomes blank lines."""
    output = io.StringIO()
    output.write("\n" * start)
    offset = start
    while token := _TOKEN.search(source, offset):
        offset = token.end()
        if token.lastgroup in ("module", "expression", "tag"):
            mask_start, is_tag = token.start(), token.lastgroup == "tag"
            end = mask_start + len(read_tag(source, mask_start)) if is_tag else _find_javascript_end(source, mask_start)
            if end > mask_start:
                mask = (TAG_MASK if is_tag else _CODE_MASK).ljust(end - mask_start, _FILLER)
                output.write(source[start:mask_start] + mask)
                start = offset = end
    output.write(source[start:])
    # Indentation moves to the end of the previous line, which keeps the offset of everything else.
    return _INDENTATION.sub(lambda match: match[2] + match[1] if match[1] else "\n" * len(match[2]), output.getvalue())
