"""Fine-tune a model on a user's dataset, for `tonespell adapt`."""

from hashlib import sha256
from pathlib import Path

import torch

from tonespell.adaptation.dataset import AdaptationDataset
from tonespell.inference.model_directory import MANIFEST, ModelDirectory
from tonespell.languages import get_language
from tonespell.networks.registry import restore_network
from tonespell.training.recipe import InitConfig, NoiseConfig, Recipe, Stage
from tonespell.training.run import TrainingRun

#: More epochs overfit a small corpus.
_MAX_EPOCHS = 8
#: Interpolating with the base's weights keeps most of the gain, and limits forgetting (Wortsman et al. 2022).
_INTERPOLATION_WEIGHT = 0.3
#: The learning rate is inversely proportional to hidden size times depth. The cap stops a small network forgetting.
_LEARNING_RATE_SCALE, _MAX_LEARNING_RATE = 0.3, 1e-4


def fine_tune_network(
    base: ModelDirectory, dataset: AdaptationDataset, source: str, minutes: float, threads: int | None, parent: Path
) -> ModelDirectory:
    """Resumes an interrupted run with the same arguments in the directory `parent`. `source` is the error source."""
    if threads:
        torch.set_num_threads(threads)
    text = "\n".join([*dataset.sentences, *(pair.target for pair in dataset.pairs)])
    pairs = "\n".join("\t".join(pair) for pair in dataset.pairs if pair.source)
    directory = parent / sha256(repr((base, text, pairs, source, minutes)).encode()).hexdigest()[:16]
    if (directory / "model" / MANIFEST).is_file():
        return ModelDirectory.from_path(directory / "model")
    directory.mkdir(exist_ok=True)
    for name, content in (("text.txt", text), ("pairs.tsv", pairs)):
        (directory / name).write_bytes(content.encode())
    network_size = base.network_config["width"] * base.network_config["layers"]
    stage = Stage(
        name="tuning",
        max_tokens=_MAX_EPOCHS * len(text.split() if get_language(base.language).is_space_delimited else text),
        max_minutes=minutes,
        learning_rate=min(_MAX_LEARNING_RATE, _LEARNING_RATE_SCALE / network_size),
        batch_size=4,
        pair_ratio=min(0.6, len(dataset.pairs) / len(dataset) * 3),
        noise_scale=1.5,
    )
    recipe = Recipe(
        language=base.language,
        threshold=base.settings.threshold,
        calibration={name: dict(by_kind) for name, by_kind in base.settings.calibration.items()},
        init=InitConfig(model=str(base.path)),
        text={"text.txt": 1},
        pairs={"pairs.tsv": 1} if pairs else {},
        noise_mix=[NoiseConfig(profile=source, weight=1, error_source=source)],
        stages=[stage],
    )
    run = TrainingRun(recipe, directory, directory)
    network, base_weights = run.train_network().cpu(), restore_network(base).state_dict()
    for name, weights in network.state_dict().items():
        weights.lerp_(base_weights[name], 1 - _INTERPOLATION_WEIGHT)
    return ModelDirectory.from_path(run.write_model(network, base.read_reranker()))
