"""Run a recipe: initialize a network, train it stage by stage, evaluate it and export it."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any

import torch

from tonespell.checker import Checker
from tonespell.errors import TonespellError
from tonespell.evaluation.metrics import compute_primary_score
from tonespell.evaluation.samples import correct_pairs
from tonespell.inference.calibration import ModelSettings
from tonespell.inference.model import WINDOW_SIZE, Corrector, Model
from tonespell.inference.model_directory import ModelDirectory
from tonespell.inference.reranking.mlp import MLP
from tonespell.inference.vocabulary import TokenSequence, build_sequence
from tonespell.io.pairs import read_pairs
from tonespell.loading import load_model
from tonespell.networks.architecture import ExportOptions, LossContext
from tonespell.networks.base import Network
from tonespell.networks.dataset import BatchDataset
from tonespell.networks.encoder import Encoder
from tonespell.networks.registry import ARCHITECTURES, create_network, restore_network, transfer_weights, validate_stage
from tonespell.training.corpus import Corpus
from tonespell.training.distributed import broadcast_scalar, is_main_process
from tonespell.training.examples import ExampleSampler
from tonespell.training.pruning import prune_network
from tonespell.training.recipe import Recipe, Stage
from tonespell.training.reranker import train_ngram_reranker
from tonespell.training.trainer import Checkpoint, ProgressReporter, train_stage
from tonespell.training.vocabulary import build_vocabulary

_QUANTIZATION_SAMPLE_COUNT = 200
#: Compiling takes half a minute, which only large batches repay.
_MIN_COMPILED_BATCH_SIZE = 64


class TrainingRun:
    """In `output_directory`, STAGE.pt is a finished stage, STAGE.partial.pt one in progress, and model/ the export."""

    def __init__(self, recipe: Recipe, data_directory: Path, output_directory: Path) -> None:
        self._recipe, self._data_directory, self._output_directory = recipe, data_directory, output_directory
        self._log_path = output_directory / "log.jsonl"
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._settings = ModelSettings(recipe.threshold, recipe.calibration)
        self._dev_pairs = [
            dict(islice(read_pairs(data_directory / dev.file).items(), dev.max_lines)) for dev in recipe.dev_sets
        ]
        self._corpus = Corpus(recipe, data_directory)
        output_directory.mkdir(parents=True, exist_ok=True)

    def run_to_completion(self) -> Path | None:
        """Train the remaining stages and export. Return the model's directory in the main process, else None."""
        network = self.train_network()
        if not is_main_process():
            return None
        directory = self.write_model(network)
        model = load_model(ModelDirectory.from_path(directory), torch.get_num_threads())
        ProgressReporter("model", self._log_path, partial(self._compute_dev_scores, model)).log_scores(None)
        return directory

    def initialize_network(self) -> Network:
        torch.manual_seed(self._recipe.seed)
        init = self._recipe.init
        if init.model:
            network = self._load_network(init.model)
        elif init.pretrained:
            from tonespell.networks.pretrained import load_pretrained  # Transformers is slow to import.

            vocabulary = build_vocabulary(self._recipe, self._corpus)
            network = load_pretrained(init.pretrained, vocabulary, init.kind, init.layer_count)
        else:
            assert init.network is not None
            network = create_network(init.network, build_vocabulary(self._recipe, self._corpus))
            network.initialize_derived_weights()
            return network
        return transfer_weights(network, init.network) if init.network else network

    def train_network(self) -> Network:
        """Resume after the last finished stage."""
        stages = self._recipe.stages
        finished_count = max((i for i, stage in enumerate(stages, 1) if self._get_path(stage.name).exists()), default=0)
        network = self._load_network(stages[finished_count - 1].name) if finished_count else None
        for stage in stages[finished_count:]:
            if (partial_path := self._get_path(f"{stage.name}.partial")).exists():
                checkpoint = Checkpoint.from_file(partial_path)
                self._validate_language(checkpoint.network, str(partial_path))
            else:
                checkpoint = Checkpoint(self._prepare_network(stage, network or self.initialize_network()))
            network = self._train_stage(stage, checkpoint, partial_path)
        assert network is not None
        return network

    def write_model(self, network: Network, reranker: MLP | None = None) -> Path:
        """`reranker` is stored unless the recipe fits one."""
        recipe, directory = self._recipe, self._output_directory / "model"

        def create_reranker(model: Model) -> MLP | None:
            if recipe.reranker is None:
                return reranker
            examples = ExampleSampler(recipe, recipe.reranker, self._corpus, held_out=True)
            return train_ngram_reranker(model, examples, recipe.reranker.token_count, recipe.seed)

        samples, bits = self._sample_sequences(network), recipe.weight_bits
        options = ExportOptions(self._settings, bits, recipe.detection_threshold, samples, create_reranker)
        ARCHITECTURES[network.config.kind].export_model(network, directory, options)
        return directory

    def create_dataset(self, stage: Stage, network: Network) -> BatchDataset[Any]:
        examples, seed = ExampleSampler(self._recipe, stage, self._corpus), f"{self._recipe.seed} {stage.name}"
        return ARCHITECTURES[network.config.kind].dataset_class(network, examples, stage, seed)

    def _prepare_network(self, stage: Stage, network: Network) -> Network:
        validate_stage(stage.name, stage, network.config)
        if stage.pruning:
            assert isinstance(network, Encoder)
            dataset = self.create_dataset(stage, network)
            # Negative indices give batches that training does not repeat.
            batches = (dataset[-1 - index] for index in range(1 + stage.pruning.token_count // stage.tokens_per_batch))
            network = prune_network(network.replace_layer_skips([]).to(self._device), batches, stage.pruning)
        return network.replace_layer_skips(stage.skip_thresholds)

    def _train_stage(self, stage: Stage, checkpoint: Checkpoint, partial_path: Path) -> Network:
        network = checkpoint.network.to(self._device)
        network.freeze_layers(stage.frozen_layer_count)
        architecture = ARCHITECTURES[network.config.kind]
        use_compile = self._device.type == "cuda" and stage.batch_size >= _MIN_COMPILED_BATCH_SIZE
        context = LossContext(stage, self._data_directory, self._load_teacher(stage, network), use_compile)
        loss, dataset = architecture.create_loss(network, context), self.create_dataset(stage, network)
        compute_scores = partial(self._compute_dev_scores, architecture.create_corrector(network, self._settings))
        with ProgressReporter(stage.name, self._log_path, compute_scores) as reporter:
            checkpoint = train_stage(stage, checkpoint, dataset, loss, self._recipe.seed, partial_path, reporter)
            if is_main_process():
                checkpoint.write_file(self._get_path(stage.name))
                partial_path.unlink(missing_ok=True)
                reporter.log_scores(checkpoint.batch_count * stage.tokens_per_batch)
        broadcast_scalar(0)  # Wait for the checkpoint, which a later stage may read.
        return network

    def _compute_dev_scores(self, model: Corrector) -> dict[str, float]:
        scores = {}
        for dev, pairs in zip(self._recipe.dev_sets, self._dev_pairs, strict=True):
            samples = correct_pairs(Checker(self._recipe.language, model, source=dev.error_source), pairs)
            scores[f"{Path(dev.file).stem} {dev.metric}"] = compute_primary_score(dev.metric, samples)
        return scores

    def _sample_sequences(self, network: Network) -> Iterator[TokenSequence]:
        examples = ExampleSampler(self._recipe, self._recipe.reranker or self._recipe.stages[-1], self._corpus)
        rng = Random(self._recipe.seed)
        for _ in range(_QUANTIZATION_SAMPLE_COUNT):
            pair, error_source = examples.sample_example(rng)
            yield build_sequence(network.vocabulary.language.tokenize(pair.source)[:WINDOW_SIZE], error_source)

    def _load_teacher(self, stage: Stage, student: Network) -> Network | None:
        if not stage.teacher:
            return None
        teacher = self._load_network(stage.teacher)
        vocabulary = teacher.vocabulary
        if (vocabulary.tokens, vocabulary.features) != (student.vocabulary.tokens, student.vocabulary.features):
            raise TonespellError(f"{stage.teacher}: a teacher needs its student's vocabulary: name it as start.model")
        sizes = {(network.config.layer_count, network.config.hidden_size) for network in (teacher, student)}
        if stage.hidden_loss_weight and len(sizes) > 1:
            raise TonespellError(f"{stage.teacher}: imitation needs a teacher with the student's layers and width")
        return teacher.to(self._device).requires_grad_(False)

    def _load_network(self, name: str) -> Network:
        """`name` is an earlier stage, a checkpoint, a bundled model or a model directory."""
        if name in (stage.name for stage in self._recipe.stages):
            name = str(self._get_path(name))
        if name.endswith(".pt"):
            return self._validate_language(Checkpoint.from_file(Path(name)).network, name)
        return self._validate_language(restore_network(ModelDirectory.from_name(name, self._recipe.language)), name)

    def _validate_language(self, network: Network, name: str) -> Network:
        if (code := network.vocabulary.language.code) != self._recipe.language:
            raise TonespellError(f"{name}: is for the language {code}, and the recipe is for {self._recipe.language}")
        return network

    def _get_path(self, checkpoint_name: str) -> Path:
        return self._output_directory / f"{checkpoint_name}.pt"
