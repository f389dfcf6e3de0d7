import json
import random

import pytest

from tests.formats.cases import parse_case
from tests.known_errors import fix_document
from tonespell import Edit, TonespellError
from tonespell.formats import open_document

MARKDOWN_CASES = [
    '# 标题\n\n🏃"去公\n⟦圆|园⟧"散步，公**⟦圆|园⟧**。\n',
    "`公圆` $公圆$ $ 公圆 $ \\\\(公圆\\\\) [公⟦圆|园⟧](attachment:公圆.png)",
    "\\begin{align}\n公圆\n\\end{align}\n\n工⟦|程⟧师，图书⟦书|⟧馆",
    "```python\n公圆",
    '⟦甲|\\<"a,b" \\& \\*c\\*\\>⟧',
    "\ufeff\0 Họ chia ⟦sẽ|sẻ⟧",
    "",
]
CODE_CELL = {"source": ["# 公圆"], "outputs": [{"cell_type": "markdown", "source": "公圆"}], "cell_type": "code"}


def serialize_notebook(texts, *, splits_lines=True, **options):
    cells = [CODE_CELL, {"cell_type": "raw", "source": "公圆"}]
    for text in texts:
        source = text.splitlines(keepends=True) if splits_lines else text
        cells.append({"source": source, "metadata": {"source": "公圆"}, "cell_type": "markdown"})
    return json.dumps(
        {"metadata": {"cells": [{"cell_type": "markdown", "source": "公圆"}]}, "cells": cells, "nbformat": 4}, **options
    )


@pytest.mark.parametrize("case", MARKDOWN_CASES)
@pytest.mark.parametrize("ensure_ascii", [False, True])
def test_only_markdown_prose_is_changed(case, ensure_ascii):
    source, expected = (serialize_notebook([text], ensure_ascii=ensure_ascii) for text in parse_case(case, "\n"))
    assert fix_document(source, ".ipynb") == expected


def test_random_notebooks_round_trip():
    rng = random.Random(0)
    for _ in range(50):
        cells = [parse_case(case, rng.choice(["\n", "\r\n"])) for case in rng.choices(MARKDOWN_CASES, k=5)]
        options = {name: rng.choice([False, True]) for name in ("splits_lines", "ensure_ascii", "sort_keys")}
        options["indent"] = rng.choice([None, 1])
        source, expected = (serialize_notebook(texts, **options) for texts in zip(*cells, strict=True))
        assert open_document(source.encode(), ".ipynb").serialize([]) == source.encode()
        assert fix_document(source, ".ipynb") == expected


def test_heading_that_another_cell_links_to_is_reported_and_unchanged():
    source = serialize_notebook(["[目录](#去公圆)", "## 去公圆"], ensure_ascii=False)
    document = open_document(source.encode(), ".ipynb")
    start = document.prose.text.index("圆")
    edit = document.locate_edit(Edit(start, start + 1, "圆", "园", 1.0, "sound"))
    assert edit.start == source.rindex("## 去公圆") + 5
    assert edit.reason.startswith("a link refers to this heading")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('{"cells":\n[}', "line 2: not a valid notebook"),
        ('{"worksheets": []}', "not a version 4 notebook"),
        ("1", "not a version 4 notebook"),
        ('{"cells": [{"cell_type": "markdown", "source": [1]}]}', "must contain only strings"),
        pytest.param("[" * 1_000_000, "nested too deeply", id="nested"),
    ],
)
def test_malformed_notebook_is_an_error(source, message):
    with pytest.raises(TonespellError, match=message):
        open_document(source.encode(), ".ipynb")
