"""The pointer-generator's input: sources and targets as syllables."""

from collections.abc import Sequence
from itertools import chain
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from tonespell.errors import TonespellError
from tonespell.inference.model import WINDOW_SIZE
from tonespell.inference.vocabulary import END, START, TokenSequence, Vocabulary, build_sequence
from tonespell.networks.bert_fused.bert import PADDING, Subwords, load_bert
from tonespell.networks.bert_fused.bucketing import BucketedDataset
from tonespell.networks.config import NetworkConfig

_MAX_ATTEMPTS = 1_000

#: A source and its target tokens.
type Example = tuple[TokenSequence, Sequence[str]]


class SyllableBatch(NamedTuple):
    """Ids index the extended vocabulary: the network's, followed by the batch's out-of-vocabulary tokens."""

    source_ids: Tensor  # [rows, length]
    attribute_ids: Tensor  # [rows, length]
    target_ids: Tensor  # [rows, target length]
    oov_feature_ids: Tensor  # [out-of-vocabulary tokens, MAX_FEATURES]
    subwords: Subwords | None


def collate_syllables(
    examples: Sequence[Example], vocabulary: Vocabulary, config: NetworkConfig
) -> tuple[SyllableBatch, list[str]]:
    """Return the batch and its out-of-vocabulary tokens."""
    sources = [source for source, _ in examples]
    token_rows = [*(source.tokens for source in sources), *((START, *target, END) for _, target in examples)]
    ids, oov_tokens = vocabulary.index_tokens(list(chain(*token_rows)))
    rows = list(torch.from_numpy(ids).split(list(map(len, token_rows))))
    source_ids = pad_sequence(rows[: len(sources)], batch_first=True, padding_value=PADDING)
    target_ids = pad_sequence(rows[len(sources) :], batch_first=True, padding_value=PADDING)
    attribute_ids = pad_sequence([torch.tensor(list(source.attribute_ids)) for source in sources], batch_first=True)
    feature_ids = torch.from_numpy(vocabulary.encode_tokens(oov_tokens)[1])
    subwords = bert.encode_sequences(sources) if (bert := load_bert(config)) else None
    return SyllableBatch(source_ids, attribute_ids, target_ids, feature_ids, subwords), oov_tokens


class SyllableDataset(BucketedDataset[Example, SyllableBatch]):
    def _sample_example(self, rng: Random) -> Example:
        for _ in range(_MAX_ATTEMPTS):
            pair, error_source = self._examples.sample_example(rng)
            source, target = map(self._vocabulary.language.tokenize, pair)
            if max(len(source), len(target)) <= WINDOW_SIZE:
                return build_sequence(source, error_source), target.normalized
        raise TonespellError(f"the recipe's lines are too long: this network reads at most {WINDOW_SIZE} syllables")

    def _count_tokens(self, example: Example) -> int:
        return len(example[0].tokens)

    def _collate_examples(self, examples: Sequence[Example]) -> SyllableBatch:
        return collate_syllables(examples, self._vocabulary, self._config)[0]
