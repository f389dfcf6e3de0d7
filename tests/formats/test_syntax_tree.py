import pytest
import tree_sitter_javascript

from tonespell import TonespellError
from tonespell.formats import syntax_tree
from tonespell.formats.syntax_tree import SyntaxTree


def parse_javascript(source):
    return SyntaxTree(source, tree_sitter_javascript.language)


def test_spans_count_code_points_across_read_chunks():
    tree = parse_javascript("变量𠀀 = 1; /* 公园🏃 */\n" * 1000)
    assert not tree.root.has_error
    assert [tree.get_text(node) for node in tree.find_nodes({"comment"})] == ["/* 公园🏃 */"] * 1000


def test_deep_nesting_needs_no_recursion():
    tree = parse_javascript("[" * 20_000 + "1" + "]" * 20_000)
    assert [depth for node, depth in tree.walk_nodes(lambda _: True) if node.type == "number"] == [20_002]


def test_walk_stays_inside_its_root():
    tree = parse_javascript("f(1); g(2);")
    assert [tree.get_text(node) for node in tree.find_nodes({"number"}, tree.root.children[0])] == ["1"]


def test_syntax_error_has_its_line_number():
    parse_javascript("a;\nb;").validate_syntax("JavaScript")
    with pytest.raises(TonespellError, match=r"^line 2: not valid JavaScript$"):
        parse_javascript("a;\nb = );").validate_syntax("JavaScript")


@pytest.mark.parametrize(("limit", "message"), [("MAX_SOURCE_BYTES", "larger"), ("_BASE_TIMEOUT_SECONDS", "timed out")])
def test_limits_are_enforced(monkeypatch, limit, message):
    monkeypatch.setattr(syntax_tree, limit, -1)
    with pytest.raises(TonespellError, match=message):
        parse_javascript("a;")
