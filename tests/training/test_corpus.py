from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from tonespell.training.corpus import FileSampler


@given(st.integers(0, 2**32), st.integers(1, 40), st.integers(1, 40))
def test_quasi_random_sampling_follows_the_weights_closely(offset, first_size, second_size):
    sampler = FileSampler([(list(range(first_size)), 1), (list(range(100, 100 + second_size)), 3)])
    sample_count = 20 * (first_size + 3 * second_size)
    counts = Counter(sampler.get_quasi_random_item(offset + index) for index in range(sample_count))
    assert len(counts) == first_size + second_size
    assert all(abs(count - (20 if item < 100 else 60)) <= 4 for item, count in counts.items())
