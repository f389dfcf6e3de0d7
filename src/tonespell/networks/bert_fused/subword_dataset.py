"""The Transformer's input: sources and targets as subwords."""

from collections.abc import Sequence
from functools import cached_property
from random import Random
from typing import NamedTuple

from torch import Tensor

from tonespell.inference.vocabulary import END, START, Vocabulary
from tonespell.networks.bert_fused.bert import load_bert, pad_rows
from tonespell.networks.bert_fused.bucketing import BucketedDataset
from tonespell.networks.bert_fused.subwords import SubwordTokenizer
from tonespell.networks.config import NetworkConfig


class SubwordExample(NamedTuple):
    source: str
    source_ids: list[int]
    target_ids: list[int]


class SubwordBatch(NamedTuple):
    """Each is [rows, length], padded with PADDING."""

    source_ids: Tensor
    target_ids: Tensor
    bert_ids: Tensor | None


def collate_subwords(examples: Sequence[SubwordExample], vocabulary: Vocabulary, config: NetworkConfig) -> SubwordBatch:
    start_id, end_id = vocabulary.token_ids[START], vocabulary.token_ids[END]
    bert = load_bert(config)
    return SubwordBatch(
        pad_rows([[start_id, *example.source_ids, end_id] for example in examples]),
        pad_rows([[start_id, *example.target_ids, end_id] for example in examples]),
        bert.encode_texts([example.source for example in examples]) if bert else None,
    )


class SubwordDataset(BucketedDataset[SubwordExample, SubwordBatch]):
    @cached_property
    def _tokenizer(self) -> SubwordTokenizer:
        return SubwordTokenizer(self._vocabulary)

    def _sample_example(self, rng: Random) -> SubwordExample:
        pair, _ = self._examples.sample_example(rng)
        return SubwordExample(pair.source, *map(self._tokenizer.encode_text, pair))

    def _count_tokens(self, example: SubwordExample) -> int:
        return len(example.source_ids) + 2

    def _collate_examples(self, examples: Sequence[SubwordExample]) -> SubwordBatch:
        return collate_subwords(examples, self._vocabulary, self._config)
