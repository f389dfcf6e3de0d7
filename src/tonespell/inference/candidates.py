"""A network's output for a batch, and the table that merges the outputs of several."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tonespell.inference.vocabulary import ACTIONS, KEEP, Booleans, Floats, Integers, NetworkInputs, TokenSequence

TOP_K = 16
KEEP_ID = ACTIONS.index(KEEP)


class Ranking(NamedTuple):
    """The most probable candidates at the suspect positions of a batch."""

    positions: Integers  # [positions]: offsets in the flattened batch
    candidate_ids: Integers  # [positions, TOP_K]
    probabilities: Floats  # [positions, TOP_K]


#: Yields two rankings for each batch: the replacements of tokens, and the insertions before them.
type Scorer = Callable[[Iterable[NetworkInputs]], Iterator[tuple[Ranking, Ranking]]]
#: A batch's sequences, and the rankings at their suspect tokens and at their suspect insertion positions.
type RankedBatch = tuple[Sequence[TokenSequence], Ranking, Ranking]


class CandidateBatch(NamedTuple):
    """A row for each suspect token and insertion position. At the latter, KEEP means that nothing is missing."""

    sequences: list[TokenSequence]
    sequence_indices: Integers  # [positions]
    positions: Integers  # [positions], where START is 0
    is_insertion: Booleans  # [positions]
    candidate_ids: Integers  # [positions, TOP_K]; for a token, by descending probability
    probabilities: Floats  # [positions, TOP_K]

    @classmethod
    def from_rankings(cls, batches: Sequence[RankedBatch]) -> CandidateBatch:
        sequences, tables = list[TokenSequence](), []
        for batch, token_ranking, insertion_ranking in batches:
            starts = np.cumsum([0, *(len(sequence.tokens) for sequence in batch)])
            for inserts, (offsets, *top_k) in ((False, token_ranking), (True, insertion_ranking)):
                rows = starts.searchsorted(offsets, "right") - 1
                tables.append((rows + len(sequences), offsets - starts[rows], np.full(len(rows), inserts), *top_k))
            sequences += batch
        sequence_indices, positions, is_insertion, ids, probabilities = map(np.concatenate, zip(*tables, strict=True))
        # The insertion head ranks only tokens, so KEEP replaces the last of them.
        ids[is_insertion, :-1] += len(ACTIONS)
        ids[is_insertion, -1] = KEEP_ID
        probabilities[is_insertion, -1] = (1 - probabilities[is_insertion, :-1].sum(1)).clip(0)
        return cls(sequences, sequence_indices, positions, is_insertion, ids, probabilities)
