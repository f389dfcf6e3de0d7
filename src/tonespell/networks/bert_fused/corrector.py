"""An encoder-decoder as a `Corrector`, and its model directory."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import safetensors.torch
import torch

from tonespell.inference.calibration import ModelSettings
from tonespell.inference.model import Prediction
from tonespell.inference.model_directory import WEIGHTS, ModelDirectory, write_model_directory
from tonespell.inference.vocabulary import TokenSequence, Vocabulary
from tonespell.networks.architecture import ExportOptions
from tonespell.networks.bert_fused.edit_filter import DecodedToken, filter_edits
from tonespell.networks.bert_fused.pointer_generator import PointerGenerator
from tonespell.networks.bert_fused.subword_decoding import decode_subwords
from tonespell.networks.bert_fused.syllable_decoding import decode_syllables
from tonespell.networks.bert_fused.transformer import Transformer
from tonespell.networks.config import NetworkConfig

_MAX_BATCH_TOKENS = 1_024


@dataclass(frozen=True)
class Seq2SeqCorrector:
    network: Transformer | PointerGenerator
    settings: ModelSettings = field(default_factory=ModelSettings)

    @property
    def vocabulary(self) -> Vocabulary:
        return self.network.vocabulary

    def decode_sequences(self, sequences: Iterable[TokenSequence]) -> dict[TokenSequence, list[DecodedToken]]:
        """Return the unfiltered output for each distinct sequence."""
        pending = sorted(dict.fromkeys(sequences), key=lambda sequence: len(sequence.tokens))
        if isinstance(self.network, Transformer):
            return dict(zip(pending, decode_subwords(self.network, pending), strict=True))
        outputs: dict[TokenSequence, list[DecodedToken]] = {}
        while pending:
            batch_size = min(len(pending), max(1, _MAX_BATCH_TOKENS // len(pending[-1].tokens)))
            batch = [pending.pop() for _ in range(batch_size)]
            outputs.update(zip(batch, decode_syllables(self.network, batch), strict=True))
        return outputs

    def predict(self, sequences: Iterable[TokenSequence]) -> dict[TokenSequence, list[Prediction]]:
        language, outputs = self.vocabulary.language, self.decode_sequences(sequences)
        return {sequence: list(filter_edits(language, sequence, output)) for sequence, output in outputs.items()}


def export_safetensors(network: Transformer | PointerGenerator, directory: Path, options: ExportOptions) -> None:
    """The model directory names the network's BERT, but does not contain it."""
    weights = {name: weight.cpu().half() for name, weight in network.get_stored_weights().items()}
    files = {WEIGHTS: safetensors.torch.save(weights)}
    write_model_directory(directory, Seq2SeqCorrector(network, options.settings), network.config.model_dump(), files)


def read_corrector(directory: ModelDirectory, threads: int | None = None) -> Seq2SeqCorrector:
    if threads:  # PyTorch has one setting for the whole process.
        torch.set_num_threads(threads)
    config = NetworkConfig(**directory.network_config)
    network = (Transformer if config.kind == "transformer" else PointerGenerator)(config, directory.read_vocabulary())
    network.load_stored_weights(safetensors.torch.load(directory.read_file(WEIGHTS)))
    return Seq2SeqCorrector(network, directory.settings)
