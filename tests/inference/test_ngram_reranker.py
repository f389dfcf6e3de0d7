import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tonespell.inference.candidates import CandidateBatch, Ranking
from tonespell.inference.reranking.ngram_features import NgramFeatureExtractor
from tonespell.inference.vocabulary import DELETE, KEEP, SWAP, build_sequence
from tonespell.languages.ngrams import NgramCounts, hash_ngrams, hash_token, load_ngram_counts, serialize_counts

EMPTY_RANKING = Ranking(np.zeros(0, np.int64), np.zeros((0, 8), np.int64), np.zeros((0, 8), np.float32))


def build_batch(model, text, candidates_by_position, *, is_insertion=False):
    """Simulate a network that predicted these candidates and probabilities."""
    vocabulary = model.vocabulary
    ids = vocabulary.token_ids if is_insertion else vocabulary.candidate_ids
    padding = [(token, 0) for token in vocabulary.tokens[-8:]]
    rows = [[*candidates.items(), *padding][:8] for candidates in candidates_by_position.values()]
    ranking = Ranking(
        np.array(list(candidates_by_position)) + 1,
        np.array([[ids[candidate] for candidate, _ in row] for row in rows]),
        np.array([[probability for _, probability in row] for row in rows], np.float32),
    )
    sequence = build_sequence(vocabulary.language.tokenize(text), "typing")
    return CandidateBatch.from_rankings(
        [([sequence], *((EMPTY_RANKING, ranking) if is_insertion else (ranking, EMPTY_RANKING)))]
    )


def select_best_candidates(model, batch):
    return [model.vocabulary.candidates[index] for index in model.rerank_candidates(batch).candidate_ids[:, 0]]


@pytest.mark.parametrize(
    ("text", "position", "candidate", "edited"),
    [
        ("我去公圆跑步", 3, "园", "去公园跑步"),
        ("去图书书馆看报", 3, DELETE, "图书馆看报"),
        ("研究胎胚发育", 2, SWAP, "研究胚胎发"),
        ("软件工师的", 3, "+程", "件工程师的"),
    ],
)
def test_trigram_features_count_the_edited_text(fast, text, position, candidate, edited):
    batch = build_batch(fast["zh"], text, {position: {candidate.lstrip("+"): 0.9}}, is_insertion="+" in candidate)
    features = NgramFeatureExtractor(fast["zh"].vocabulary).extract_features(batch).candidate_features
    hashes = np.array(list(map(hash_token, edited)), np.uint64)
    expected = load_ngram_counts("zh").get_log_counts(hash_ngrams(hashes[:-2], hashes[1:-1], hashes[2:]))
    assert expected.any()
    assert features[0, 8:11].tolist() == expected.tolist()


def test_counts_override_a_low_confidence_prediction(fast):
    batch = build_batch(fast["zh"], "他每天都去公圆跑步。", {6: {KEEP: 0.6, "元": 0.3, "园": 0.1}})
    assert select_best_candidates(fast["zh"], batch) == ["园"]


def test_two_adjacent_errors_are_corrected_jointly(fast):
    candidates = {2: {"dành": 0.6, "đánh": 0.2, "đành": 0.19, KEEP: 0.01}, 3: {"rằng": 0.7, "răng": 0.2, KEEP: 0.1}}
    assert select_best_candidates(fast["vi"], build_batch(fast["vi"], "Mua kem danh rang", candidates)) == [
        "đánh",
        "răng",
    ]


def test_counts_promote_a_swap(fast):
    batch = build_batch(fast["zh"], "问题需要尽快决解。", {6: {KEEP: 0.7, SWAP: 0.3}})
    assert select_best_candidates(fast["zh"], batch) == [SWAP]


def test_last_feature_is_glyph_similarity(fast):
    batch = build_batch(fast["zh"], "这是我组的书", {3: {"姐": 0.4, "哥": 0.4, KEEP: 0.2}})
    similar, dissimilar, _ = (
        NgramFeatureExtractor(fast["zh"].vocabulary).extract_features(batch).candidate_features[:, -1]
    )
    assert similar > dissimilar == 0


@pytest.mark.parametrize(("text", "position", "target"), [("我们己经到了", 2, "已"), ("请输人密码", 2, "入")])
def test_ocr_favours_a_similar_glyph(fast, text, position, target):
    tokens = fast["zh"].vocabulary.language.tokenize(text)
    predictions = fast["zh"].predict(build_sequence(tokens, error_source) for error_source in ("ocr", "speech"))
    ocr, speech = (
        dict(item.candidates)[target]
        for items in predictions.values()
        for item in items
        if item[:2] == (position, False)
    )
    assert ocr > speech


@given(st.dictionaries(st.integers(0, 3000), st.integers(1, 1000), min_size=6, max_size=40))
def test_count_lookup_is_exact_in_full_and_empty_buckets(count_by_hash):
    hashes, counts = np.array(list(count_by_hash), np.uint64), np.array(list(count_by_hash.values()))
    expected = np.zeros(512 * len(hashes))
    expected[hashes] = np.rint(4 * np.log1p(counts)) / 4
    queries = np.arange(len(expected), dtype=np.uint64).reshape(2, -1)
    actual = NgramCounts(serialize_counts(hashes, counts)).get_log_counts(queries)
    assert np.array_equal(actual, expected.reshape(2, -1))
