from itertools import chain

import pytest

from tonespell.inference.batching import batch_packed
from tonespell.inference.vocabulary import TokenSequence


@pytest.mark.parametrize(
    ("lengths", "expected_sizes"),
    [([], []), ([50] * 12, [12]), ([50] * 15, [8, 7]), ([128] * 16, [16]), ([128] * 21, [16, 3, 2])],
)
def test_last_packed_batch_is_halved_unless_it_is_small(lengths, expected_sizes):
    sequences = [TokenSequence((str(index),) * length, bytes(length)) for index, length in enumerate(lengths)]
    batches = list(batch_packed(sequences))
    assert list(map(len, batches)) == expected_sizes
    assert list(chain.from_iterable(batches)) == sequences
