"""A base model, combined with the statistics of a user's domain."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import batched, islice

import numpy as np

from tonespell.inference.model import MIN_CANDIDATE_PROBABILITY, Corrector, Prediction
from tonespell.inference.model_directory import BUNDLED_DIRECTORY
from tonespell.inference.reranking.domain_features import DomainFeatureExtractor, DomainInput
from tonespell.inference.reranking.domain_ngrams import DomainNgrams
from tonespell.inference.reranking.mlp import MLP
from tonespell.inference.reranking.substitutions import Substitution, SubstitutionIndex
from tonespell.inference.vocabulary import ACTIONS, TokenSequence

#: tools/domain_reranker.py fits these weights. They are bundled, so that retraining outdates no adapted model.
RERANKER_FILENAME = "{language}-domain-reranker.json"
_RERANKING_BATCH_SIZE = 128
#: A correction above this probability is applied to the context of its neighbours.
_MIN_CONTEXT_PROBABILITY = 0.3


@dataclass(frozen=True)
class DomainStatistics:
    ngrams: DomainNgrams
    substitutions: Counter[Substitution]
    terms: Sequence[str]


def build_domain_input(sequence: TokenSequence, predictions: Iterable[Prediction]) -> DomainInput:
    candidates = {item.position: item.candidates for item in predictions if not item.is_insertion}
    best = ((position, *ranked[0]) for position, ranked in candidates.items() if position >= 0)
    corrections = {
        position: candidate
        for position, candidate, probability in best
        if probability > _MIN_CONTEXT_PROBABILITY and candidate not in ACTIONS
    }
    return DomainInput(sequence, candidates, corrections)


class AdaptedModel:
    def __init__(self, base: Corrector, statistics: DomainStatistics) -> None:
        self.vocabulary, self.settings, language = base.vocabulary, base.settings, base.vocabulary.language
        self._base, self._substitutions = base, SubstitutionIndex(statistics.substitutions)
        reranker_path = BUNDLED_DIRECTORY / RERANKER_FILENAME.format(language=language.code)
        self._reranker = MLP.from_json(reranker_path.read_bytes())
        self._extractor = DomainFeatureExtractor(language, statistics.ngrams, self._substitutions)
        self._terms = {tuple(language.tokenize(term).normalized) for term in statistics.terms}
        self._term_lengths = {len(term) for term in self._terms}

    def predict(self, sequences: Iterable[TokenSequence]) -> dict[TokenSequence, list[Prediction]]:
        base_predictions = self._base.predict(sequences)
        first_pass = [build_domain_input(*item) for item in base_predictions.items()]
        predictions = self._rerank_inputs(first_pass, base_predictions)
        # Where the first pass changed the corrections, the neighbours of an error now have a better context.
        second_pass = [
            DomainInput(sequence, candidates, corrections)
            for sequence, candidates, previous in first_pass
            if (corrections := build_domain_input(sequence, predictions[sequence]).corrections) != previous
        ]
        predictions |= self._rerank_inputs(second_pass, base_predictions)
        return {
            sequence: [item for item in items if not self._is_inside_term(sequence, item)]
            for sequence, items in predictions.items()
        }

    def _rerank_inputs(
        self, inputs: Sequence[DomainInput], base_predictions: Mapping[TokenSequence, list[Prediction]]
    ) -> dict[TokenSequence, list[Prediction]]:
        """Insertions are not reranked."""
        result = {key: [item for item in base_predictions[key] if item.is_insertion] for key, _, _ in inputs}
        for batch in batched(inputs, _RERANKING_BATCH_SIZE, strict=False):
            for index, position, scored in self._score_candidates(batch):
                if candidates := [item for item in scored if item[1] >= MIN_CANDIDATE_PROBABILITY]:
                    candidates.sort(key=lambda item: -item[1])
                    sequence = batch[index].sequence
                    targets = self._substitutions.get_targets(sequence.tokens[position + 1])
                    result[sequence].append(Prediction(position, False, candidates, targets))
        return result

    def _score_candidates(self, inputs: Sequence[DomainInput]) -> Iterator[tuple[int, int, list[tuple[str, float]]]]:
        """Yield an index of `inputs`, a position, and the probability of each candidate there other than KEEP."""
        if not (features := self._extractor.extract_features(inputs)):
            return
        input_indices, positions, counts, candidates, candidate_features, position_features = features
        starts = counts.cumsum() - counts
        residuals = self._reranker.compute_residuals(candidate_features, position_features, counts)
        residuals[starts] = 0  # The other residuals are relative to that of KEEP.
        weights = np.exp((candidate_features[:, 0] + residuals).clip(max=50))
        scored = zip(candidates, (weights / np.add.reduceat(weights, starts).repeat(counts)).tolist(), strict=True)
        for index, position, count in zip(input_indices.tolist(), positions.tolist(), counts.tolist(), strict=True):
            yield index, position, list(islice(scored, 1, count))

    def _is_inside_term(self, sequence: TokenSequence, prediction: Prediction) -> bool:
        index = prediction.position + 1
        return any(
            sequence.tokens[start : start + length] in self._terms
            for length in self._term_lengths
            for start in range(max(0, index - length + 1), index + 1 - prediction.is_insertion)
        )
