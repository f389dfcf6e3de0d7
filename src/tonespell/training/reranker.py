"""Train the MLP of either reranker, and collect the n-gram reranker's training set."""

from collections import Counter
from dataclasses import dataclass
from math import prod
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from tonespell.inference.model import WINDOW_SIZE, Model
from tonespell.inference.reranking.mlp import MLP
from tonespell.inference.reranking.ngram_features import NgramFeatureExtractor
from tonespell.inference.vocabulary import KEEP, TokenSequence, build_sequence
from tonespell.networks.labels import IGNORE_INDEX, label_sequence
from tonespell.training.examples import ExampleSampler

#: More epochs overfit the few errors in the training set.
_EPOCHS, _MIN_STEPS = 3, 200


class RerankerDataset(NamedTuple):
    """The candidates of a position are consecutive, and a candidate's first feature is its log-probability."""

    candidate_features: Tensor  # [candidates, features]
    position_features: Tensor  # [positions, features]
    candidate_counts: Tensor  # [positions]
    target_probabilities: Tensor  # [candidates]


@dataclass(frozen=True)
class MLPConfig:
    hidden_size: int = 64
    batch_size: int = 256
    learning_rate: float = 1e-2
    weight_decay: float = 0.05
    min_std: float = 0.3  # The floor on a feature's standard deviation.
    #: Whether the residual of each position's first candidate is fixed at 0.
    pins_first_candidate: bool = False


class _StandardizedLinear(nn.Linear):
    def __init__(self, features: Tensor, config: MLPConfig) -> None:
        super().__init__(features.shape[1], config.hidden_size)
        self._mean, self._std = features.mean(0).nan_to_num(), features.std(0).nan_to_num().clamp(config.min_std)

    def forward(self, features: Tensor) -> Tensor:
        return super().forward((features - self._mean) / self._std)

    def fold_standardization(self) -> tuple[Tensor, Tensor]:
        """Return the equivalent weights and bias for raw features."""
        weights = (self.weight / self._std).T
        return weights, self.bias - self._mean @ weights


def train_mlp(dataset: RerankerDataset, config: MLPConfig, steps: int, seed: int, rates: Tensor | None = None) -> MLP:
    """With `rates`, positions are sampled in proportion to them, and their losses are divided by them."""
    torch.manual_seed(seed)
    features, position_features, counts, targets = dataset
    layer, position_layer = _StandardizedLinear(features, config), _StandardizedLinear(position_features, config)
    output_weights = nn.Parameter(torch.zeros(config.hidden_size))  # The initial residuals are 0.
    parameters = [*layer.parameters(), *position_layer.parameters(), output_weights]
    optimizer, starts = torch.optim.AdamW(parameters, weight_decay=config.weight_decay), counts.cumsum(0) - counts
    shape = (steps, config.batch_size)
    batches = torch.randint(len(counts) or 1, shape) if rates is None else rates.multinomial(prod(shape), True)
    for step, batch in enumerate(batches.view(shape)):
        optimizer.param_groups[0]["lr"] = config.learning_rate * (1 - step / steps)
        offsets = torch.arange(int(counts[batch].max()))
        is_padding = offsets >= counts[batch, None]  # [batch_size, candidates]
        rows = (starts[batch, None] + offsets).masked_fill(is_padding, 0)
        residuals = (layer(features[rows]) + position_layer(position_features[batch])[:, None]).relu() @ output_weights
        logits = features[rows, 0] + residuals * (offsets > 0 if config.pins_first_candidate else 1)
        log_probabilities = logits.masked_fill(is_padding, -torch.inf).log_softmax(1).masked_fill(is_padding, 0)
        losses = -(targets[rows] * log_probabilities).sum(1)
        optimizer.zero_grad()
        (losses if rates is None else losses / rates[batch]).mean().backward()
        optimizer.step()
    weights, biases = zip(layer.fold_standardization(), position_layer.fold_standardization(), strict=True)
    return MLP(*(tensor.detach().numpy() for tensor in (*weights, biases[0] + biases[1], output_weights)))


def train_ngram_reranker(model: Model, examples: ExampleSampler, token_count: int, seed: int) -> MLP:
    """`examples` must be held out from the training text of both the network and the n-gram counts."""
    dataset, config = _build_dataset(model, examples, token_count, Random(seed)), MLPConfig()
    size = len(dataset.candidate_counts)
    steps = max(_MIN_STEPS, _EPOCHS * size // config.batch_size) if size else 0
    return train_mlp(dataset, config, steps, seed)


def _build_dataset(model: Model, examples: ExampleSampler, token_count: int, rng: Random) -> RerankerDataset:
    """Keep the positions whose correct candidate has features."""
    vocabulary, tokenize = model.vocabulary, model.vocabulary.language.tokenize
    label_ids: dict[TokenSequence, list[tuple[int, ...]]] = {}  # Indexed by position, then by `is_insertion`.
    samples, sample_counts = examples.sample_batch(0, token_count, rng), Counter[TokenSequence]()
    while token_count > 0:
        (source, target), error_source = next(samples)
        sequence = build_sequence(tokenize(source), error_source)
        token_count -= len(sequence.tokens)
        sample_counts[sequence] += 1
        if len(sequence.tokens) <= WINDOW_SIZE + 2:
            _, _, labels, insertions = label_sequence(sequence, tokenize(target).normalized)
            label_ids[sequence] = [
                tuple(vocabulary.candidate_ids.get(name, IGNORE_INDEX) for name in (label or "", insertion or KEEP))
                for label, insertion in zip(labels, insertions, strict=True)
            ]
    extractor, tables = NgramFeatureExtractor(vocabulary), []
    for batch in model.score_candidates(label_ids):
        mask, features, position_features = extractor.extract_features(batch)
        by_sequence = [label_ids[sequence] for sequence in batch.sequences]
        locations = np.column_stack([batch.sequence_indices, batch.positions, batch.is_insertion]).tolist()
        expected = np.array([by_sequence[index][position][head] for index, position, head in locations], np.int64)
        is_expected = (batch.candidate_ids == expected[:, None]) & mask
        # A sequence is scored once, and its positions are repeated as often as it was sampled.
        repeats = np.array([sample_counts[sequence] for sequence in batch.sequences])[batch.sequence_indices]
        selected = np.arange(len(mask)).repeat(repeats * is_expected.any(1))
        rows = (mask.cumsum().reshape(mask.shape) - 1)[selected][mask[selected]]
        tables.append((features[rows], position_features[selected], mask.sum(1)[selected], is_expected[mask][rows]))
    return RerankerDataset(*(torch.from_numpy(np.concatenate(column)) for column in zip(*tables, strict=True)))
