"""Open and load stored models. This is the only module that dispatches on a model's format."""

import os
from contextlib import nullcontext
from pathlib import Path
from threading import RLock
from weakref import WeakValueDictionary

from tonespell.extras import require_extra
from tonespell.inference import adapted_directory
from tonespell.inference.adapted_directory import AdaptedDirectory
from tonespell.inference.adapted_model import AdaptedModel
from tonespell.inference.model import Corrector, Model
from tonespell.inference.model_directory import BUNDLED_NAMES, RERANKER, WEIGHTS, ModelDirectory
from tonespell.inference.onnx_runtime import OnnxScorer
from tonespell.inference.stored_model import StoredModel
from tonespell.languages.ngrams import preload_ngram_counts

_loaded_models: WeakValueDictionary[str, Corrector] = WeakValueDictionary()
_lock = RLock()


def open_stored_model(model: str | os.PathLike[str], language: str) -> StoredModel:
    """Read the manifest of the bundled model named `model` for `language`, or of the directory at that path."""
    if model not in BUNDLED_NAMES and Path(model, adapted_directory.MANIFEST).is_file():
        return AdaptedDirectory.from_path(Path(model))
    return ModelDirectory.from_name(model, language)


def load_model(stored: StoredModel, threads: int | None) -> Corrector:
    """Load `stored`, or return the instance that another live checker holds."""
    cache_key = repr((stored, threads))
    with _lock:
        model = _loaded_models[cache_key] = _loaded_models.get(cache_key) or _build_model(stored, threads)
        return model


def _build_model(stored: StoredModel, threads: int | None) -> Corrector:
    if isinstance(stored, AdaptedDirectory):
        return AdaptedModel(load_model(stored.base, threads), stored.read_statistics())
    assert isinstance(stored, ModelDirectory)
    if WEIGHTS in stored.checksums:
        require_extra("train", f"{stored.path}: this model")
        from tonespell.networks.bert_fused.corrector import read_corrector

        return read_corrector(stored, threads)
    vocabulary, is_packed = stored.read_vocabulary(), stored.network_config.get("kind") == "local"
    needs_counts = is_packed or RERANKER in stored.checksums
    with preload_ngram_counts(stored.language) if needs_counts and threads != 1 else nullcontext():
        scorer = OnnxScorer(stored.open_graph, threads)
    return Model(vocabulary, scorer, stored.settings, stored.read_reranker(), is_packed)
