"""The table of architectures, and the functions that create or restore a network of any kind."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import nn

from tonespell.errors import TonespellError
from tonespell.inference.calibration import ModelSettings
from tonespell.inference.model import Corrector
from tonespell.inference.model_directory import WEIGHTS, ModelDirectory
from tonespell.inference.vocabulary import Vocabulary
from tonespell.networks.architecture import ExportOptions, Loss, LossContext
from tonespell.networks.base import Network, to_stored_name
from tonespell.networks.bert_fused.corrector import Seq2SeqCorrector, export_safetensors, read_corrector
from tonespell.networks.bert_fused.pointer_generator import PointerGenerator, PointerLoss
from tonespell.networks.bert_fused.subword_dataset import SubwordDataset
from tonespell.networks.bert_fused.syllable_dataset import SyllableDataset
from tonespell.networks.bert_fused.transformer import Transformer, TransformerLoss
from tonespell.networks.channel.export import ChannelExporter
from tonespell.networks.channel.loss import create_channel_loss
from tonespell.networks.channel.model import ChannelNetwork
from tonespell.networks.config import NetworkConfig, StageOptions
from tonespell.networks.convolutional import ConvDataset, ConvEncoder, ConvExporter
from tonespell.networks.dataset import BatchDataset, PackedDataset
from tonespell.networks.encoder import Encoder
from tonespell.networks.spellbert.export import SpellBertExporter
from tonespell.networks.spellbert.loss import create_spellbert_loss
from tonespell.networks.spellbert.model import SpellBert


class Architecture(NamedTuple):
    network_class: type[Network]
    dataset_class: type[BatchDataset[Any]]
    create_loss: Callable[[Any, LossContext], Loss[Any]]
    export_model: Callable[[Any, Path, ExportOptions], None]
    #: Wraps the network for `Checker`, without exporting it.
    create_corrector: Callable[[Any, ModelSettings], Corrector] = Encoder.create_corrector


ARCHITECTURES = {
    "channel": Architecture(ChannelNetwork, PackedDataset, create_channel_loss, ChannelExporter.export_model),
    "local": Architecture(ConvEncoder, ConvDataset, create_channel_loss, ConvExporter.export_model),
    "spellbert": Architecture(SpellBert, PackedDataset, create_spellbert_loss, SpellBertExporter.export_model),
    "bert": Architecture(SpellBert, PackedDataset, create_spellbert_loss, SpellBertExporter.export_model),
    "transformer": Architecture(Transformer, SubwordDataset, TransformerLoss, export_safetensors, Seq2SeqCorrector),
    "fused": Architecture(PointerGenerator, SyllableDataset, PointerLoss, export_safetensors, Seq2SeqCorrector),
}


def create_network(config: NetworkConfig, vocabulary: Vocabulary) -> Network:
    network = ARCHITECTURES[config.kind].network_class(config, vocabulary)
    network.initialize_weights()
    return network


def validate_stage(name: str, options: StageOptions, config: NetworkConfig) -> None:
    optional_fields = {field for entry in ARCHITECTURES.values() for field in entry.network_class.stage_options}
    for field in sorted(optional_fields - ARCHITECTURES[config.kind].network_class.stage_options):
        if getattr(options, field):
            key = StageOptions.model_fields[field].alias or field
            raise TonespellError(f"stage {name}: a network of the kind {config.kind} does not support {key}")
    if len(options.skip_thresholds) >= config.layer_count:
        raise TonespellError(f"stage {name}: the first layer cannot be skipped: give fewer shortcuts than layers")
    pruning = options.pruning
    if pruning and (pruning.head_count > config.head_count or pruning.intermediate_size > config.intermediate_size):
        raise TonespellError(f"stage {name}: prune.heads or prune.inner exceeds the network's")


@torch.no_grad()
def transfer_weights(source: Network, config: NetworkConfig) -> Network:
    """Create a network for `config` from the weights of `source` that fit.

    If the hidden sizes differ, those are the principal components of the embeddings, and the channel.
    """
    target = create_network(config, source.vocabulary)
    old, new = source.state_dict(), target.state_dict()
    shared_names = old.keys() & new.keys()
    if config.hidden_size == source.config.hidden_size:
        for name in shared_names:
            # An action head may have only the first output, KEEP.
            weight = old[name][: len(new[name])] if name.startswith("action_head") else old[name]
            if weight.shape == new[name].shape:
                new[name].copy_(weight)
        if isinstance(target, Transformer) and config.bert and not source.config.bert:
            target.initialize_bert_attention()
        return target
    for name in shared_names & {"token_embeddings.weight", "feature_embeddings.weight"}:
        centered = old[name] - old[name].mean(0)
        projected = centered @ torch.linalg.eigh(centered.T @ centered).eigenvectors[:, -new[name].shape[1] :]
        new[name][1:, : projected.shape[1]] = projected[1:] * (0.04 / projected.std())
    if {config.kind, source.config.kind} <= {"channel", "local"} and config.feature_size == source.config.feature_size:
        for name in shared_names:
            if name.startswith(("feature_embeddings", "channel_")):
                new[name].copy_(old[name])
    target.initialize_derived_weights()
    return target


def restore_network(directory: ModelDirectory) -> Network:
    """Read a model for further training. The weights are dequantized, and so keep their rounding error."""
    if WEIGHTS in directory.checksums:
        return read_corrector(directory).network
    graph = onnx.load_from_string(directory.read_graph()).graph
    arrays = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    network = create_network(NetworkConfig(**directory.network_config), directory.read_vocabulary())
    weights = {}
    for name in network.state_dict():
        module, array = name.rpartition(".")[0], arrays[to_stored_name(name)]
        if array.dtype == np.int8:
            rows = array.T if isinstance(network.get_submodule(module), nn.Linear) else array
            rows = rows * arrays[to_stored_name(f"{module}.scale")][:, None]
            array = rows * arrays.get(to_stored_name(f"{module}.inverse_input_scales"), 1)
        weights[name] = torch.tensor(array)
    network.load_state_dict(weights)
    return network
