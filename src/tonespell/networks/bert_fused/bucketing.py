"""Batches of a fixed token count, in which examples have similar lengths."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import accumulate
from random import Random

from tonespell.networks.dataset import BatchDataset

#: So many batches are sampled together and sorted by length, which minimizes padding.
_BATCHES_PER_CHUNK = 16


class BucketedDataset[E, B](BatchDataset[B], ABC):
    _chunk_index: int | None = None

    def __getitem__(self, index: int) -> B:
        if self._chunk_index != (chunk_index := index // _BATCHES_PER_CHUNK):
            self._chunk_index, self._chunk = chunk_index, self._sample_chunk(Random(f"{self._seed} {chunk_index}"))
        return self._collate_examples(self._chunk[index % len(self._chunk)])

    def _sample_chunk(self, rng: Random) -> list[list[E]]:
        examples, token_count = [], 0
        while token_count < _BATCHES_PER_CHUNK * self._options.tokens_per_batch:
            examples.append(self._sample_example(rng))
            token_count += self._count_tokens(examples[-1])
        examples.sort(key=self._count_tokens)
        batches: dict[int, list[E]] = {}
        for example, end in zip(examples, accumulate(map(self._count_tokens, examples)), strict=True):
            batches.setdefault(min(_BATCHES_PER_CHUNK - 1, end // self._options.tokens_per_batch), []).append(example)
        return rng.sample(list(batches.values()), len(batches))

    @abstractmethod
    def _sample_example(self, rng: Random) -> E: ...

    @abstractmethod
    def _count_tokens(self, example: E) -> int: ...

    @abstractmethod
    def _collate_examples(self, examples: Sequence[E]) -> B: ...
