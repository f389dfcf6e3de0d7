"""Build an adapted model: learn from the training set, compare on the validation set, and install the best."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import NamedTuple

from tonespell.adaptation.dataset import AdaptationDataset
from tonespell.adaptation.installation import check_output_directory, check_replaceable, install_model, restore_backup
from tonespell.adaptation.learning import learn_statistics
from tonespell.checker import Checker
from tonespell.edits import apply_edits
from tonespell.errors import TonespellError
from tonespell.evaluation.metrics import compute_primary_score
from tonespell.evaluation.samples import correct_pairs
from tonespell.inference.adapted_directory import BASE_DIRECTORY, MANIFEST, read_term_list, write_adapted_model
from tonespell.inference.adapted_model import AdaptedModel
from tonespell.inference.model import Corrector
from tonespell.inference.model_directory import BUNDLED_NAMES, ModelDirectory
from tonespell.inference.model_directory import MANIFEST as NETWORK_MANIFEST
from tonespell.inference.prediction_cache import CachedModel
from tonespell.io.files import select_regular_files
from tonespell.io.pairs import Pair
from tonespell.io.permissions import restrict_to_readers
from tonespell.io.work_directory import open_work_directory
from tonespell.languages.base import Language
from tonespell.loading import load_model

#: In characters. Longer lines cost inference time and add little information.
_MAX_LINE_LENGTH = 300
#: Points of F1 per point of false positive rate. It is low because the targets of real text have errors too.
_FALSE_POSITIVE_COST = 2
_CACHE_SIZE = 10_000


class Score(NamedTuple):
    f1: float
    false_positive_rate: float

    @property
    def penalized_f1(self) -> float:
        return self.f1 - _FALSE_POSITIVE_COST * self.false_positive_rate

    def is_worse_than(self, other: Score) -> bool:
        return self.f1 < other.f1 or self.penalized_f1 < other.penalized_f1


class Validator:
    """F1 is measured on the pairs and on corrupted sentences, and the false positive rate on their targets."""

    def __init__(self, language: Language, validation_set: AdaptationDataset, error_source: str) -> None:
        self._language, self._error_source = language, error_source
        noise, rng, pairs = language.noise_class(error_source), Random(0), validation_set.pairs.copy()
        for line in (sentence[:_MAX_LINE_LENGTH] for sentence in validation_set.sentences):
            errors = noise.generate_errors(line, rng, max(noise.rate, min(0.2, 1 / len(line))))
            pairs.append(Pair(apply_edits(line, errors), line))
        self._noisy_pairs = {str(index): pair for index, pair in enumerate(pairs)}
        self._clean_pairs = {name: Pair(target, target) for name, (_, target) in self._noisy_pairs.items()}

    def score_model(self, model: Corrector) -> Score:
        checker = Checker(self._language.code, model, source=self._error_source)
        f1 = compute_primary_score(self._language.primary_metric, correct_pairs(checker, self._noisy_pairs))
        return Score(f1, compute_primary_score("false-alarms", correct_pairs(checker, self._clean_pairs)))


@dataclass(frozen=True)
class AdaptationOptions:
    output: Path
    base: str
    error_source: str
    minutes: float | None
    threads: int | None

    def __post_init__(self) -> None:
        check_output_directory(self.output)
        if self.base not in BUNDLED_NAMES and Path(self.base, MANIFEST).is_file():
            raise TonespellError(f"{self.base}: is already adapted: adapt its base to all your files at once")


def adapt_model(
    language: Language, dataset: AdaptationDataset, options: AdaptationOptions, on_score: Callable[[str, Score], None]
) -> str | None:
    """Return the name of the variant that was installed, or None if every variant scored worse than the base."""
    output, error_source, minutes, threads = options.output, options.error_source, options.minutes, options.threads
    training_set, validation_set = dataset.split_validation_set()
    validator, code = Validator(language, validation_set, error_source), language.code
    base, is_bundled = ModelDirectory.from_name(options.base, code), options.base in BUNDLED_NAMES
    if base.language != code:
        raise TonespellError(f"{options.base}: is for the language {base.language}, and the text is in {code}")
    check_replaceable(output, code, None if is_bundled else base, is_tuned=bool(minutes))
    read_term_list(output)  # An unreadable list fails now, before any training.
    with open_work_directory(output) as work_directory:
        restore_backup(output)
        base = ModelDirectory.from_name(options.base, code)  # The base can be the network that was just restored.
        inputs = [*dataset.paths, *(base.path / name for name in base.checksums if not is_bundled)]
        permissions_file = _record_permissions(work_directory / "permissions", inputs)
        base_model = CachedModel(load_model(base, threads), _CACHE_SIZE)
        on_score("before", base_score := validator.score_model(base_model))
        statistics, scores = learn_statistics(base_model, training_set), {}
        variants: dict[str, tuple[ModelDirectory, Corrector]] = {"adapted": (base, base_model)}
        if minutes:
            from tonespell.adaptation.fine_tuning import fine_tune_network

            tuned = fine_tune_network(base, training_set, error_source, minutes, threads, work_directory)
            variants["adapted and tuned"] = tuned, load_model(tuned, threads)
        for name, (_, model) in variants.items():
            scores[name] = validator.score_model(AdaptedModel(model, statistics))
            on_score(name, scores[name])
        accepted = [name for name, score in scores.items() if not score.is_worse_than(base_score)]
        if best := max(accepted, key=lambda name: scores[name].penalized_f1, default=None):
            (network, model), staging_directory = variants[best], work_directory / "staging"
            stored_network = None if network is base and is_bundled else network
            check_replaceable(output, code, stored_network, is_tuned=network is not base)
            shutil.rmtree(staging_directory, ignore_errors=True)
            base_name = BASE_DIRECTORY if stored_network else options.base
            write_adapted_model(staging_directory, code, base_name, learn_statistics(model, dataset), output)
            if stored_network:
                (staging_directory / BASE_DIRECTORY).mkdir()
                for name in (NETWORK_MANIFEST, *network.checksums):
                    shutil.copyfile(network.path / name, staging_directory / BASE_DIRECTORY / name)
            install_model(staging_directory, output, [permissions_file])
        return best


def _record_permissions(path: Path, sources: list[Path]) -> Path:
    """Create an empty file that is as readable as all of `sources`, which might be moved or deleted during training."""
    path.unlink(missing_ok=True)
    path.touch()
    path.chmod(0o644)
    restrict_to_readers(path, select_regular_files(sources))
    return path
