"""Notation and strategies that the tests of several formats share."""

import re

from hypothesis import strategies as st


def parse_case(case, line_terminator):
    """Return the source and the expected output of `case`, in which ⟦source|target⟧ marks each required change."""
    return [re.sub(r"⟦(.*?)\|(.*?)⟧", group, case).replace("\n", line_terminator) for group in (r"\1", r"\2")]


def join_fragments(*fragments, max_size=25):
    return st.lists(st.sampled_from(fragments), max_size=max_size).map("".join)


def expand_cases(cases):
    """Return (extension, source, expected) for each of `cases`, a dict of lists by extension, and each terminator."""
    return [
        (extension, *parse_case(case, line_terminator))
        for extension in cases
        for case in cases[extension]
        for line_terminator in ("\n", "\r\n", "\r")
    ]
