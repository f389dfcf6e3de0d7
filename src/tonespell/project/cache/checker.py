"""A checker with two levels of cache: results by text, and predictions by token sequence."""

import json
from collections.abc import Iterable, Sequence
from functools import cached_property
from hashlib import sha256
from typing import Any, override

from tonespell.checker import Checker
from tonespell.edits import Edit, Result
from tonespell.inference.adapted_directory import AdaptedDirectory
from tonespell.inference.model import Corrector, Prediction
from tonespell.inference.model_directory import ModelDirectory
from tonespell.inference.prediction_cache import Predictions, compute_cache_key
from tonespell.inference.stored_model import StoredModel
from tonespell.inference.vocabulary import TokenSequence, Vocabulary
from tonespell.loading import load_model
from tonespell.options import CheckerOptions
from tonespell.project.cache.fingerprints import describe_model, describe_runtime
from tonespell.project.cache.store import CacheStore

_encode_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":"), default=list).encode


class CachingChecker(Checker):
    """Loads no model for a text that `store` has a result for, and runs none on a sequence that it has seen."""

    def __init__(self, store: CacheStore, **options: Any) -> None:
        super().__init__(**options)
        model_digest = _hash_text(describe_runtime() + describe_model(options.get("model", CheckerOptions.model)))
        result_options = sorted(item for item in options.items() if item[0] not in ("model", "threads"))
        self._store, self._key_prefix = store, b"result" + model_digest + _hash_text(ascii(result_options))
        self._caching_models = {
            code: _CachingModel(stored, options.get("threads"), store, model_digest)
            for code, stored in self._models.items()
            if isinstance(stored, StoredModel)
        }

    @override
    def check_batch(self, texts: Sequence[str]) -> list[Result]:
        # The prose of a file in another language is empty.
        keys = {text: self._key_prefix + _hash_text(text) for text in texts if text}
        entries = self._store.read_entries(keys.values())
        results = {text: _decode_result(text, entries[key]) for text, key in keys.items() if key in entries}
        if misses := [text for text in dict.fromkeys(texts) if text not in results]:
            results.update(zip(misses, super().check_batch(misses), strict=True))
            self._store.write_entries({keys[text]: _encode_result(results[text]) for text in misses if text})
        return [results[text] for text in texts]

    @override
    def _get_model(self, code: str) -> Corrector:
        """A `model_wrapper` would receive the model only after it has loaded."""
        return self._caching_models[code]


class _CachingModel:
    """Loads the network at the first sequence that `store` lacks."""

    def __init__(self, stored: StoredModel, threads: int | None, store: CacheStore, model_digest: bytes) -> None:
        self._stored, self._threads, self._store = stored, threads, store
        self._key_prefix = b"predictions" + model_digest + stored.language.encode()
        directory = stored.base if isinstance(stored, AdaptedDirectory) else stored
        assert isinstance(directory, ModelDirectory)
        self._directory, self.settings = directory, directory.settings

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return self._directory.read_vocabulary()

    @cached_property
    def _model(self) -> Corrector:
        return load_model(self._stored, self._threads)

    def predict(self, sequences: Iterable[TokenSequence]) -> Predictions:
        keys = {sequence: self._key_prefix + compute_cache_key(sequence) for sequence in sequences}
        entries = self._store.read_entries(keys.values())
        hits = {sequence: _decode_predictions(entries[key]) for sequence, key in keys.items() if key in entries}
        if len(hits) == len(keys):
            return hits
        predictions = self._model.predict(sequence for sequence in keys if sequence not in hits)
        self._store.write_entries({keys[sequence]: _encode_value(items) for sequence, items in predictions.items()})
        return hits | predictions


def _hash_text(text: str) -> bytes:
    return sha256(text.encode(errors="surrogatepass")).digest()


def _encode_value(value: object) -> bytes:
    return _encode_json(value).encode(errors="surrogatepass")


def _decode_predictions(value: bytes) -> list[Prediction]:
    return [
        Prediction(position, is_insertion, list(map(tuple, candidates)), *other_fields)
        for position, is_insertion, candidates, *other_fields in json.loads(value)
    ]


def _encode_result(result: Result) -> bytes:
    """Omit the fields that quote the text."""
    rows = [{name: getattr(edit, name) for name in Edit.__slots__} for edit in result.edits]
    for row, edit in zip(rows, result.edits, strict=True):
        for name in ("original", "replacement"):
            if row[name] == result.text[edit.start : edit.end]:
                del row[name]
    return _encode_value(rows)


def _decode_result(text: str, value: bytes) -> Result:
    edits = []
    for row in json.loads(value):
        quoted_fields = dict.fromkeys(("original", "replacement"), text[row["start"] : row["end"]])
        edits.append(Edit(**quoted_fields | row | {"alternatives": tuple(row["alternatives"])}))
    return Result(text, tuple(edits))
