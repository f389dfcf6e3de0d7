import numpy as np
import pytest

from tonespell.languages.ngrams import NgramCounts, hash_ngrams, hash_tokens, load_ngram_counts, serialize_counts


def get_log_count(language, tokens):
    return load_ngram_counts(language).get_log_counts(hash_ngrams(*hash_tokens(tokens)[:, None]))


def test_counts_round_trip_through_serialization():
    rng = np.random.default_rng(0)
    stored_hashes, unseen_hashes = rng.integers(1 << 63, size=(2, 5000), dtype=np.uint64)
    counts = rng.integers(2, 10**7, 5000)
    table = NgramCounts(serialize_counts(stored_hashes, counts))
    assert (abs(table.get_log_counts(stored_hashes) - np.log1p(counts)) <= 0.126).mean() > 0.99
    assert (table.get_log_counts(unseen_hashes) == 0).mean() > 0.99


@pytest.mark.parametrize(
    ("language", "target", "source"), [("zh", "公园里", "公圆里"), ("vi", ["chia", "sẻ"], ["chia", "sẽ"])]
)
def test_bundled_counts_rank_a_word_above_its_misspelling(language, target, source):
    assert get_log_count(language, target) > get_log_count(language, source) + 3
