from hypothesis import given, settings
from hypothesis import strategies as st

from tonespell.inference.adapted_directory import merge_terms


def test_merging_keeps_comments_order_and_edits():
    text = "# ours\r\nmine\r\n\r\nb\r\nobsolete\r\nnoted\tkeep this\r\n# a\r\nc"
    merged, learned = merge_terms(text, {"a", "b", "c", "obsolete", "noted"}, ["a", "c", "new", "b", "mine"])
    assert merged == "# ours\r\nmine\r\n\r\nb\r\nnoted\tkeep this\r\n# a\r\nc\r\nnew\r\n"
    assert learned == ["a", "b", "c", "new"]


TERM_LISTS = st.lists(st.sampled_from("abcdef"))


@settings(derandomize=True)
@given(st.lists(st.sampled_from([*"abcd", "# a", "", "e\t3"])), TERM_LISTS, TERM_LISTS)
def test_merging_is_idempotent_and_keeps_the_users_lines(lines, previously_learned, learned):
    merged, recorded = merge_terms("".join(f"{line}\n" for line in lines), set(previously_learned), learned)
    remaining_lines = iter(merged.splitlines())
    assert all(line in remaining_lines for line in lines if line not in previously_learned)
    assert merge_terms(merged, set(recorded), learned)[0] == merged
