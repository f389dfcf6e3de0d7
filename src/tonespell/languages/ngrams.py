"""Counts of the unigrams, bigrams and trigrams in a language's training text.

A table identifies an n-gram by a key, its hash modulo the key range. The file has three byte planes, compressed
together: the low and the high bytes of the deltas between sorted keys, and the quantized log counts.
"""

import zlib
from collections.abc import Iterable, Iterator
from compression import zstd
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path
from threading import Thread

import numpy as np
from numpy.typing import NDArray

from tonespell.errors import TonespellError
from tonespell.io.files import compress_integers

type Hashes = NDArray[np.uint64]

#: The key range divided by the n-gram count. One in this many unseen n-grams collides with a stored one.
_KEYS_PER_NGRAM = 512
#: The limit at which keys still fit in 32 bits.
MAX_NGRAMS = 2**32 // _KEYS_PER_NGRAM
_KEYS_PER_BUCKET = 2 * _KEYS_PER_NGRAM
_INDEX_BATCH_SIZE = 1 << 16
#: Quantization levels per unit of the natural logarithm of a count.
_LOG_COUNT_SCALE = 4
GLYPH_SIMILARITY_TABLE = "look-alikes"
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@lru_cache(maxsize=1 << 16)
def hash_token(token: str) -> int:
    return zlib.crc32(token.encode(errors="replace"))


def hash_tokens(tokens: Iterable[str]) -> Hashes:
    return np.fromiter(map(hash_token, tokens), np.uint64)


def hash_ngrams(*columns: Hashes) -> Hashes:
    """Hash n-grams elementwise. `columns[i]` has the hashes of their i-th tokens, and the columns broadcast."""
    hashes = np.zeros(1, np.uint64) + len(columns)
    for column in columns:
        hashes = (hashes + column) * _HASH_MULTIPLIER
        hashes ^= hashes >> np.uint64(29)
    return hashes


def hash_sliding_ngrams(hashes: Hashes, order: int) -> Hashes:
    return hash_ngrams(*(hashes[offset : len(hashes) - order + 1 + offset] for offset in range(order)))


def hash_trigrams(token_hashes: Hashes) -> Hashes:
    """Map token hashes [..., length] to trigram hashes [..., length - 2]."""
    return hash_ngrams(token_hashes[..., :-2], token_hashes[..., 1:-1], token_hashes[..., 2:])


def get_counts_path(language: str, table: str = "counts") -> Path:
    return Path(__file__).parent.parent / "models" / f"{language}-{table}.zst"


def serialize_counts(ngram_hashes: Hashes, counts: NDArray[np.int64]) -> bytes:
    keys = ngram_hashes % np.uint64(len(ngram_hashes) * _KEYS_PER_NGRAM)
    order = np.lexsort((-counts, keys))
    levels = np.rint(np.log1p(counts[order]) * _LOG_COUNT_SCALE).astype(np.uint8)
    deltas = np.diff(keys[order], prepend=np.uint64(0))
    return compress_integers(np.stack([deltas & 255, deltas >> 8, levels]).astype(np.uint8).tobytes())


class NgramCounts:
    """A lookup scans from the start of the key's bucket, because a binary search misses the CPU cache at each step."""

    def __init__(self, serialized: bytes) -> None:
        low_bytes, high_bytes, levels = np.frombuffer(zstd.decompress(serialized), np.uint8).reshape(3, -1)
        self._key_range = np.uint64(len(levels) * _KEYS_PER_NGRAM)
        # A sentinel with the maximum key and a count of zero ends every scan.
        self._keys, self._levels = np.full(len(levels) + 1, 2**32 - 1, np.uint32), np.append(levels, np.uint8(0))
        np.cumsum(high_bytes.astype(np.uint16) << 8 | low_bytes, dtype=np.uint32, out=self._keys[:-1])
        bucket_sizes = np.zeros(len(levels) * _KEYS_PER_NGRAM // _KEYS_PER_BUCKET + 2, np.uint32)
        for start in range(0, len(levels), _INDEX_BATCH_SIZE):
            buckets = self._keys[:-1][start : start + _INDEX_BATCH_SIZE] // _KEYS_PER_BUCKET
            bucket_sizes[buckets[0] + 1 : buckets[-1] + 2] += np.bincount(buckets - buckets[0]).astype(np.uint32)
        self._bucket_starts = np.cumsum(bucket_sizes, out=bucket_sizes)

    def get_log_counts(self, ngram_hashes: Hashes) -> NDArray[np.float32]:
        """Return log(1 + count) for each n-gram, in the shape of `ngram_hashes`."""
        keys = (ngram_hashes % self._key_range).astype(np.uint32).ravel()
        indices = self._bucket_starts.take(keys // _KEYS_PER_BUCKET).astype(np.intp)
        pending = np.flatnonzero(self._keys.take(indices) < keys)
        while len(pending):
            indices[pending] = next_indices = indices.take(pending) + 1
            pending = pending.compress(self._keys.take(next_indices) < keys.take(pending))
        levels: NDArray[np.uint8] = self._levels.take(indices) * (self._keys.take(indices) == keys)
        return levels.reshape(ngram_hashes.shape).astype(np.float32) / np.float32(_LOG_COUNT_SCALE)


def _read_counts(path: Path) -> NgramCounts:
    try:
        return NgramCounts(path.read_bytes())
    except (OSError, ValueError, zstd.ZstdError) as error:
        raise TonespellError(f"{path}: the n-gram counts are corrupt or missing: reinstall tonespell") from error


@cache
def load_ngram_counts(language: str) -> NgramCounts:
    return _read_counts(get_counts_path(language))


@contextmanager
def preload_ngram_counts(language: str) -> Iterator[None]:
    """Load the counts in a thread while the block loads a network. A corrupt file is reported at first use."""

    def load_counts() -> None:
        with suppress(TonespellError):
            load_ngram_counts(language)

    (thread := Thread(target=load_counts)).start()
    try:
        yield
    finally:
        thread.join()


@cache
def load_glyph_similarity(language: str) -> NgramCounts | None:
    """Load the similarity of (source, target) characters, stored as bigram counts. Only Chinese has such a table."""
    return _read_counts(get_counts_path(language, GLYPH_SIMILARITY_TABLE)) if language == "zh" else None
