import json
from collections import Counter

import numpy as np
import pytest
import torch

from tests.adaptation.corpus import LINES, STORED, VI, ZH
from tonespell.inference.adapted_directory import AdaptedDirectory
from tonespell.inference.reranking.domain_ngrams import EncodedCorpus, PhoneticNgramIndex
from tonespell.inference.reranking.mlp import MLP
from tonespell.inference.reranking.substitutions import Substitution, find_substitutions
from tonespell.languages.ngrams import hash_ngrams, hash_tokens
from tonespell.training.reranker import MLPConfig, RerankerDataset, train_mlp


def test_format_1_counts_match_their_corpus():
    counts = AdaptedDirectory.from_path(STORED).read_statistics().ngrams.counts
    actual = np.expm1(counts.get_log_counts(hash_ngrams(*hash_tokens(["máy", "nén", "khí"])[:, None])))
    assert actual[0] == pytest.approx(sum("máy nén khí" in line for line in LINES + LINES[::3]), rel=0.15)


def test_phonetic_index_finds_candidates_for_adjacent_errors():
    ngrams = EncodedCorpus([], ["二期梅毒的治疗", "二期梅毒", "二七每都"]).count_ngrams()
    phonetic_index = PhoneticNgramIndex(ZH, ngrams)
    hashes = phonetic_index.hash_phonetic_keys("的的二汽莓毒的的")
    candidates = phonetic_index.find_candidates(hashes, np.array([3, 4]))
    assert {(index, ngrams.tokens[token_id]) for index, token_id in candidates} == {(3, "期"), (4, "梅")}
    counts = phonetic_index.get_counts(hashes, np.array([3, 3, 3]), hash_tokens("期七汽"))
    assert [row.tolist() for row in counts] == [[2, 1, 0], [2, 1, 0], [0, 0, 0], [2, 1, 0], [2, 0, 0]]


@pytest.mark.parametrize(
    ("language", "source", "target", "expected"),
    [
        (ZH, "依法制国", "依法治国", [Substitution("法", "制", "国", "治")]),
        (VI, ["cho", "mn", "xem"], ["cho", "mọi", "người", "xem"], [Substitution("cho", "mn", "xem", "mọi người")]),
        (ZH, "图书书馆", "图书馆", []),
    ],
)
def test_substitutions_are_extracted_from_pairs(language, source, target, expected):
    assert Counter(find_substitutions(language, list(source), list(target))) == Counter(expected)


def test_trained_mlp_learns_a_feature_and_survives_serialization():
    """The expected candidate is the one whose second feature is 1, among two or three equally probable ones."""
    counts = np.array([2, 3] * 50)
    targets = np.array([0, 1, 0, 0, 1] * 50, np.float32)
    features, position_features = np.column_stack([np.zeros_like(targets), targets]), np.ones((100, 1), np.float32)
    dataset = RerankerDataset(*map(torch.from_numpy, (features, position_features, counts, targets)))
    trained = train_mlp(dataset, MLPConfig(pins_first_candidate=True), 50, 0, torch.ones(100))
    residuals = MLP.from_json(json.dumps(trained.to_dict())).compute_residuals(features, position_features, counts)
    assert residuals[targets == 1].min() > residuals[targets == 0].max() + 2
