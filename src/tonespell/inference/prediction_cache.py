"""A model wrapper with an LRU cache, so that rechecking an edited text runs inference only on the changed sentences."""

from collections import OrderedDict
from collections.abc import Iterable
from hashlib import blake2b
from threading import Lock

from tonespell.inference.model import Corrector, Prediction
from tonespell.inference.vocabulary import TokenSequence

type Predictions = dict[TokenSequence, list[Prediction]]


def compute_cache_key(sequence: TokenSequence) -> bytes:
    """A digest is small, and keeps the user's sentences out of the cache."""
    text = "\0".join(sequence.tokens).encode(errors="surrogatepass")
    return blake2b(sequence.attribute_ids + text, digest_size=16).digest()


class CachedModel:
    def __init__(self, model: Corrector, cache_size: int) -> None:
        """`cache_size` counts token sequences."""
        self.vocabulary, self.settings = model.vocabulary, model.settings
        self._model, self._cache_size, self._cache_lock = model, cache_size, Lock()
        self._cache: OrderedDict[bytes, list[Prediction]] = OrderedDict()

    def predict(self, sequences: Iterable[TokenSequence]) -> Predictions:
        cache_keys = {sequence: compute_cache_key(sequence) for sequence in sequences}
        hits: Predictions = {}
        misses: list[TokenSequence] = []
        with self._cache_lock:
            for sequence, key in cache_keys.items():
                if key in self._cache:
                    self._cache.move_to_end(key)
                    hits[sequence] = self._cache[key]
                else:
                    misses.append(sequence)
        return hits | self._resolve_misses(misses) if misses else hits

    def _resolve_misses(self, sequences: list[TokenSequence]) -> Predictions:
        return self._predict_and_cache(sequences)

    def _predict_and_cache(self, sequences: Iterable[TokenSequence]) -> Predictions:
        predictions = self._model.predict(sequences)
        entries = {compute_cache_key(sequence): value for sequence, value in predictions.items()}
        with self._cache_lock:
            self._cache.update(entries)
            while len(self._cache) > self._cache_size:
                self._cache.popitem(last=False)
        return predictions
