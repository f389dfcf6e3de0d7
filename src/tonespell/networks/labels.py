"""Derive each token's training label from the alignment of a source with its target."""

from collections.abc import Sequence
from typing import NamedTuple

from tonespell.inference.vocabulary import DELETE, JOIN, KEEP, SPLIT, SWAP, TokenSequence
from tonespell.text.alignment import align_tokens

#: PyTorch's default `ignore_index`.
IGNORE_INDEX = -100


class LabeledSequence(NamedTuple):
    """Parallel lists, which include the start and end tokens."""

    tokens: list[str]
    attribute_ids: list[int]
    #: The correct candidate, or None where no candidate expresses the correction.
    labels: list[str | None]
    #: The token that is missing before this one.
    insertions: list[str | None]


def label_sequence(sequence: TokenSequence, target_tokens: Sequence[str]) -> LabeledSequence:
    tokens = list(sequence.tokens)
    labels: list[str | None] = [KEEP] * len(tokens)
    insertions: list[str | None] = [None] * len(tokens)
    for start, end, replacement in align_tokens(tokens[1:-1], list(target_tokens)):
        start, end = start + 1, end + 1
        if start == end:
            insertions[start] = insertions[start] or replacement[0]
        elif not replacement:
            labels[start:end] = [DELETE] * (end - start)
        elif end - start > 1:
            is_join = replacement == ("".join(tokens[start:end]),)
            labels[start:end] = [JOIN, KEEP] if is_join else [None] * (end - start)
        else:
            is_split = len(replacement) == 2 and "".join(replacement) == tokens[start]
            labels[start] = SPLIT if is_split else " ".join(replacement)
    for index in range(1, len(tokens) - 1):
        token, next_token = tokens[index : index + 2]
        if labels[index : index + 2] == [next_token, token] and token != next_token:
            labels[index : index + 2] = [SWAP, KEEP]
        # Of two equal tokens, always delete the second, whichever the alignment chose.
        if labels[index : index + 2] == [DELETE, KEEP] and token == next_token:
            labels[index : index + 2] = [KEEP, DELETE]
    return LabeledSequence(tokens, list(sequence.attribute_ids), labels, insertions)
