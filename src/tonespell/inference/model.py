"""A model: a network with its vocabulary, settings and reranker. It predicts candidates for token sequences."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, tee
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from tonespell.inference.batching import batch_by_length, batch_packed, encode_packed
from tonespell.inference.calibration import ModelSettings
from tonespell.inference.candidates import KEEP_ID, CandidateBatch, Scorer
from tonespell.inference.reranking.mlp import MLP
from tonespell.inference.reranking.ngram_features import NgramFeatureExtractor
from tonespell.inference.vocabulary import NetworkInputs, TokenSequence, Vocabulary
from tonespell.text.grouping import group_by_size

#: The maximum number of tokens in a sequence, excluding START and END.
WINDOW_SIZE = 126
#: Batches are merged up to this many tokens, since reranking a small table costs nearly as much as a large one.
_RERANKING_BATCH_TOKENS = 2_000
MIN_CANDIDATE_PROBABILITY = 0.002


class Prediction(NamedTuple):
    """Candidates, by descending probability, that replace the token at `position` or are inserted before it."""

    position: int
    is_insertion: bool
    candidates: list[tuple[str, float]]
    #: Candidates from the user's pairs, which need not resemble the source token.
    user_substitutions: Collection[str] = ()


@runtime_checkable
class Corrector(Protocol):
    """The interface between a checker and a model."""

    @property
    def vocabulary(self) -> Vocabulary: ...

    @property
    def settings(self) -> ModelSettings: ...

    def predict(self, sequences: Iterable[TokenSequence]) -> dict[TokenSequence, list[Prediction]]: ...


@dataclass(frozen=True)
class Model:
    vocabulary: Vocabulary
    scorer: Scorer
    settings: ModelSettings = field(default_factory=ModelSettings)
    #: It reads n-gram counts, which cover rare words and set phrases that the network has not learned.
    reranker: MLP | None = None
    #: Whether the network reads concatenated sequences with their n-gram counts.
    is_packed: bool = False

    @cached_property
    def _extractor(self) -> NgramFeatureExtractor:
        return NgramFeatureExtractor(self.vocabulary)

    def predict(self, sequences: Iterable[TokenSequence]) -> dict[TokenSequence, list[Prediction]]:
        predictions: dict[TokenSequence, list[Prediction]] = {sequence: [] for sequence in sequences}
        return predictions | dict(self.stream_predictions(predictions))

    def stream_predictions(
        self, sequences: Iterable[TokenSequence]
    ) -> Iterator[tuple[TokenSequence, list[Prediction]]]:
        """Yield the sequences in the order of their batches. Inference continues while the caller handles them."""
        for batch in map(self.rerank_candidates, self.score_candidates(sequences)):
            mask = (batch.probabilities.astype(float) >= MIN_CANDIDATE_PROBABILITY) & (batch.candidate_ids != KEEP_ID)
            names = map(self.vocabulary.candidates.__getitem__, batch.candidate_ids[mask].tolist())
            candidates = zip(names, batch.probabilities[mask].tolist(), strict=True)
            outputs: list[list[Prediction]] = [[] for _ in batch.sequences]
            counts = mask.sum(1)
            columns = (batch.sequence_indices, batch.positions - 1, batch.is_insertion, counts)
            rows = zip(*(column[counts > 0].tolist() for column in columns), strict=True)
            for index, position, is_insertion, count in rows:
                outputs[index].append(Prediction(position, is_insertion, list(islice(candidates, count))))
            yield from zip(batch.sequences, outputs, strict=True)

    def score_candidates(self, sequences: Iterable[TokenSequence]) -> Iterator[CandidateBatch]:
        """Run the network, without the reranker."""
        batches, lookahead = tee((batch_packed if self.is_packed else batch_by_length)(sequences))
        outputs = self.scorer(map(self.encode_batch, lookahead))
        ranked = ((batch, *rankings) for batch, rankings in zip(batches, outputs, strict=True))
        groups = group_by_size(ranked, lambda item: sum(len(tokens) for tokens, _ in item[0]), _RERANKING_BATCH_TOKENS)
        return map(CandidateBatch.from_rankings, groups)

    def rerank_candidates(self, batch: CandidateBatch) -> CandidateBatch:
        """Redistribute the probability mass of the candidates that have features, and sort all candidates."""
        if not self.reranker or not len(batch.positions):
            return batch
        mask, features, position_features = self._extractor.extract_features(batch)
        logits = np.full(mask.shape, np.finfo(np.float32).min / 2, np.float32)
        logits[mask] = features[:, 0] + self.reranker.compute_residuals(features, position_features, mask.sum(1))
        weights = np.exp(logits - logits.max(1, keepdims=True))
        mass = (batch.probabilities * mask).sum(1, keepdims=True)
        probabilities = np.where(mask, weights / weights.sum(1, keepdims=True) * mass, batch.probabilities)
        order = np.argsort(-probabilities, 1, kind="stable")
        candidate_ids = np.take_along_axis(batch.candidate_ids, order, 1)
        return batch._replace(candidate_ids=candidate_ids, probabilities=np.take_along_axis(probabilities, order, 1))

    def encode_batch(self, batch: Sequence[TokenSequence]) -> NetworkInputs:
        return encode_packed(self.vocabulary, batch) if self.is_packed else self.vocabulary.encode_batch(batch)
