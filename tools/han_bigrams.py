"""Count the bigrams of Han characters in a large text."""

import numpy as np

FIRST_HAN, HAN_COUNT = 0x4E00, 0x5200


def encode_bigrams(text):
    """Return an id for each bigram of `text`. All characters outside the basic Han block are equal."""
    indices = np.frombuffer(text.encode("utf-32-le"), np.int32) - FIRST_HAN
    indices = np.where((indices >= 0) & (indices < HAN_COUNT), indices, HAN_COUNT)
    return indices[:-1] * (HAN_COUNT + 1) + indices[1:]


def count_bigrams(text):
    """Return a function from a bigram to its count in `text`."""
    counts = np.bincount(encode_bigrams(text), minlength=(HAN_COUNT + 1) ** 2)
    return lambda bigram: int(counts[encode_bigrams(bigram)[0]])
