"""Label examples and pack them into rows of MAX_SEQUENCE_LENGTH tokens."""

from collections.abc import Iterator
from itertools import chain
from random import Random
from typing import NamedTuple, Protocol, cast

import torch
from torch import Tensor
from torch.utils.data import Dataset

from tonespell.inference.vocabulary import END, KEEP, MASK, UNKNOWN, NetworkInputs, TokenSequence, build_sequence
from tonespell.io.pairs import Pair
from tonespell.networks.base import Network
from tonespell.networks.config import MAX_SEQUENCE_LENGTH, StageOptions
from tonespell.networks.encoder import EncoderInputs
from tonespell.networks.labels import IGNORE_INDEX, LabeledSequence, label_sequence

#: First-fit packing searches only so many of the last rows.
_MAX_OPEN_ROWS = 32
_MASKED_EXAMPLE_RATIO = 0.6


class ExampleSource(Protocol):
    """An example is a pair and its error source."""

    def sample_example(self, rng: Random) -> tuple[Pair, str]: ...

    def sample_batch(self, batch_index: int, token_count: int, rng: Random) -> Iterator[tuple[Pair, str]]: ...


class BatchDataset[B](Dataset[B]):
    """An endless sequence of batches, each of which depends only on `seed` and its index."""

    def __init__(self, network: Network, examples: ExampleSource, options: StageOptions, seed: str) -> None:
        self._config, self._vocabulary = network.config, network.vocabulary
        self._examples, self._options, self._seed = examples, options, seed


class Batch(NamedTuple):
    inputs: EncoderInputs
    positions: Tensor  # [rows, length]: each token's index in its own sequence
    labels: Tensor  # [rows * length]: candidate ids
    has_insertion: Tensor  # [rows * length]: 1 where a token is missing before this one
    insertion_indices: Tensor  # [insertions]: where `has_insertion` is 1
    insertion_labels: Tensor  # [insertions]: token ids


class PackedDataset(BatchDataset[Batch]):
    def __getitem__(self, index: int) -> Batch:
        rng = Random(f"{self._seed} {index}")
        rows: list[list[LabeledSequence]] = []
        capacities: list[int] = []
        examples = self._examples.sample_batch(index, self._options.tokens_per_batch, rng)
        while True:
            sequence = self._label_example(*next(examples), rng)
            length = len(sequence.tokens)
            row_index = next((i for i in range(len(rows))[-_MAX_OPEN_ROWS:] if capacities[i] >= length), None)
            if row_index is not None:
                rows[row_index].append(sequence)
                capacities[row_index] -= length
            elif len(rows) < self._options.batch_size:
                rows.append([sequence])
                capacities.append(MAX_SEQUENCE_LENGTH - length)
            else:
                return self._collate_rows(rows, capacities)

    def _label_example(self, pair: Pair, error_source: str, rng: Random) -> LabeledSequence:
        tokenize = self._vocabulary.language.tokenize
        source = build_sequence(tokenize(pair.source), error_source)
        target_tokens = source.tokens[1:-1] if pair.source == pair.target else tokenize(pair.target).normalized
        tokens, attribute_ids, labels, insertions = sequence = label_sequence(source, target_tokens)
        if len(tokens) > MAX_SEQUENCE_LENGTH:
            excess = slice(MAX_SEQUENCE_LENGTH - 1, -1)
            del tokens[excess], attribute_ids[excess], labels[excess], insertions[excess]
            insertions[-1] = None
        if self._options.masking_ratio and rng.random() < _MASKED_EXAMPLE_RATIO:
            # Predicting masked tokens preserves the language model, which copying correct tokens does not exercise.
            for index, token in enumerate(tokens[1:-1], 1):
                if rng.random() < self._options.masking_ratio / _MASKED_EXAMPLE_RATIO and labels[index] == KEEP:
                    tokens[index], labels[index] = MASK, token if token in self._vocabulary.token_ids else UNKNOWN
        return sequence

    def _collate_rows(self, rows: list[list[LabeledSequence]], padding_lengths: list[int]) -> Batch:
        vocabulary = self._vocabulary
        sequences, labels, insertions, positions = [], [], list[str | None](), list[int]()
        for row, length in zip(rows, padding_lengths, strict=True):
            row.append(LabeledSequence([END] * length, [0] * length, [None] * length, [None] * length))
            tokens, attribute_ids, row_labels, row_insertions = (chain(*field) for field in zip(*row, strict=True))
            sequences.append(TokenSequence(tuple(tokens), bytes(attribute_ids)))
            positions += chain(*(range(len(sequence.tokens)) for sequence in row))
            labels += [vocabulary.candidate_ids.get(label, IGNORE_INDEX) for label in row_labels]
            insertions += row_insertions
        has_insertion = torch.tensor(list(map(bool, insertions)), dtype=torch.long)
        insertion_labels = [vocabulary.token_ids.get(token, IGNORE_INDEX) for token in insertions if token]
        return Batch(
            EncoderInputs.from_arrays(self._encode_rows(sequences)),
            torch.tensor(positions).view(-1, MAX_SEQUENCE_LENGTH),
            torch.tensor(labels),
            has_insertion,
            has_insertion.nonzero()[:, 0],
            torch.tensor(insertion_labels, dtype=torch.long),
        )

    def _encode_rows(self, rows: list[TokenSequence]) -> NetworkInputs:
        return self._vocabulary.encode_batch(rows)


def move_to_device[B](batch: B, device: torch.device) -> B:
    """Move the tensors of a nested named tuple."""
    if isinstance(batch, tuple):
        return type(batch)(*(move_to_device(field, device) for field in batch))
    return cast(B, batch.to(device, non_blocking=True)) if isinstance(batch, Tensor) else batch
