import random

import pytest

from tests.formats.markup.blocks import BLOCKS
from tests.formats.markup.edits import fix_source
from tonespell.errors import TonespellError
from tonespell.formats import open_document
from tonespell.formats.markup.scanner import MAX_NESTING_DEPTH


def assert_only_prose_changes(template, extension):
    assert fix_source(template.replace("☐", "圆"), extension) == (template.replace("☐", "园"), [])


@pytest.mark.parametrize(("extension", "block"), [(name, block) for name in BLOCKS for block in BLOCKS[name]])
def test_a_fix_changes_all_prose_and_nothing_else(extension, block):
    for terminator in ("\n", "\r\n", "\r"):
        for suffix in ("", "\n"):
            assert_only_prose_changes((block + suffix).replace("\n", terminator), extension)


@pytest.mark.parametrize("extension", BLOCKS)
def test_blocks_round_trip_in_any_order(extension):
    rng = random.Random(0)
    for _ in range(50):
        template = "\n\n文字\n\n".join(rng.choices(BLOCKS[extension], k=6))
        assert_only_prose_changes(template, extension)
        source, corrected = template.replace("☐", "圆"), template.replace("☐", "园")
        document = open_document(source.encode(), extension)
        assert document.serialize([]) == source.encode()
        assert open_document(corrected.encode(), extension).prose.text == document.prose.text.replace("圆", "园")


@pytest.mark.parametrize("extension", BLOCKS)
def test_truncated_blocks_are_read_or_rejected_with_a_line_number(extension):
    rng, messages = random.Random(0), []
    for _ in range(300):
        blocks = rng.choices(BLOCKS[extension], k=4)
        source = "".join(block[slice(*sorted(rng.choices(range(len(block) + 1), k=2)))] for block in blocks)
        try:
            output, _ = fix_source(source, extension, "[☐圆]", "园")
        except TonespellError as error:
            messages.append(str(error))
        else:
            assert all(old == new or old in "☐圆" for old, new in zip(source, output, strict=True))
    assert all(message.startswith("line ") and "\n" not in message for message in messages)


@pytest.mark.parametrize(
    ("extension", "source"),
    [
        (".rst", "- Tôi **đi** học\r\n  mỗi ``x`` ngày."),
        (".rst", "+------------+---+\n| Tôi đi học | 1 |\n| mỗi ``x``  | 2 |\n+------------+---+"),
        (".adoc", "* Tôi link:a[đi] học\r\n  mỗi `x` ngày."),
        (".org", "- Tôi [[a][đi]] học\r\n  mỗi =x= ngày."),
        (".tex", "Tôi~\\emph{đi} học\r\n  mỗi $x$ ngày."),
        (".typ", "- Tôi #emph[đi] học\r\n  mỗi $x$ ngày."),
    ],
)
def test_a_sentence_continues_across_markup_and_lines(extension, source):
    assert "Tôi đi học\vmỗi \ufffc" in open_document(source.encode(), extension).prose.text


def test_a_latex_word_with_an_accent_command_is_opaque():
    assert open_document(rb"ti\'{\^e}ng Vi\d{\^e}t nam", ".tex").prose.text == "\ufffc \ufffc nam"


@pytest.mark.parametrize(
    ("extension", "source", "message"),
    [
        (".tex", "a\n\\section{b", "line 2: { has no matching }"),
        (".tex", "\\begin{verbatim}", r"line 1: \\begin{verbatim} has no matching \\end{verbatim}"),
        (".tex", "\\emph{" * (MAX_NESTING_DEPTH + 1) + "}" * (MAX_NESTING_DEPTH + 1), "nested more than"),
        (".typ", "a\n$b", r"line 2: \$ is not closed"),
        (".typ", "#f(a", r"\( has no matching \)"),
        (".typ", "#f[a", r"\[ has no matching \]"),
        (".typ", "#f[" * (MAX_NESTING_DEPTH + 1), "nested more than"),
        (".org", "".join(f"<<<a{index}>>>" for index in range(1001)), "radio targets"),
    ],
    ids=lambda value: value[:20],
)
def test_a_malformed_file_is_rejected(extension, source, message):
    with pytest.raises(TonespellError, match=message):
        open_document(source.encode(), extension)
