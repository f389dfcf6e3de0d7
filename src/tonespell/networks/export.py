"""Export an encoder as a quantized ONNX graph. Each architecture adds its embeddings and its heads."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from onnx import TensorProto
from torch import Tensor, nn

from tonespell.inference.candidates import TOP_K
from tonespell.inference.model_directory import write_model
from tonespell.inference.onnx_runtime import OnnxScorer
from tonespell.inference.vocabulary import MAX_FEATURES, NetworkInputs
from tonespell.networks.architecture import ExportOptions
from tonespell.networks.base import LAYER_NORM_EPSILON
from tonespell.networks.encoder import GELU_QUANTIZER, SIGNED_QUANTIZER, Encoder, FakeQuantizer
from tonespell.networks.onnx_graph import Floats, Graph

#: The names of some flat indices, and of the probability distribution at each.
type Distributions = tuple[str, str]
#: For values that are already divided by their per-column scales.
PRESCALED_QUANTIZER = FakeQuantizer(1.0, 128)
#: The linear modules whose input is a layer's hidden states, and those whose input is the final states.
_LAYER_MODULES, _HEAD_MODULES = ("query_key_value", "up"), ("dense", "state_query", "action_head")
#: SmoothQuant's alpha: how much of the spread between columns migrates from the activations to the weights.
_MIGRATION_STRENGTH = 0.7
#: The dimensions, like the outputs, have their stored names.
_INPUT_SHAPES: dict[str, list[str | int]] = {
    "token_ids": ["distinct"],
    "feature_ids": ["described", MAX_FEATURES],
    "inverse_indices": ["rows", "length"],
    "attribute_ids": ["cued", "length"],
}


def _calibrate_input_scales(network: Encoder, samples: Iterable[NetworkInputs]) -> dict[str, Floats]:
    """For each linear module that reads hidden states, find the per-column scales that fit its input into a byte."""
    maxima: dict[str, Tensor] = {}

    def record_maxima(names: list[str], states: Tensor) -> None:
        batch_maxima = states.flatten(0, -2).abs().amax(0)
        maxima.update({name: torch.maximum(maxima.get(name, batch_maxima), batch_maxima) for name in names})

    modules = dict(network.named_modules())
    hooks = [
        module.register_forward_pre_hook(partial(lambda name, _, inputs: record_maxima([name], inputs[0]), name))
        for name, module in modules.items()
        if name.rpartition(".")[2] in _LAYER_MODULES
    ]
    head_names = [name for name in modules if name.rpartition(".")[2] in _HEAD_MODULES]
    final_norm = network.layers[-1].get_submodule("feed_forward_norm")
    hooks.append(final_norm.register_forward_hook(lambda _, __, states: record_maxima(head_names, states)))
    list(network.rank_candidates(samples))
    for hook in hooks:
        hook.remove()
    # BERT has a few outlier columns. One scale for all columns would round the others to zero.
    scales = {name: values.clamp(min=values.median()) ** _MIGRATION_STRENGTH for name, values in maxima.items()}
    return {name: (scale * (maxima[name] / scale).max() / 127).numpy() for name, scale in scales.items()}


class OnnxExporter[N: Encoder](ABC):
    """Mirrors the PyTorch network operation by operation. `name` is a module's path in that network."""

    def __init__(self, network: N, samples: Iterable[NetworkInputs], weight_bits: float) -> None:
        self._network, self._config, self._graph = network.cpu(), network.config, Graph(weight_bits)
        self._input_scales = _calibrate_input_scales(network.replace_layer_skips([]), samples)
        self._weights = {name: weight.numpy() for name, weight in network.state_dict().items()}

    @classmethod
    def export_model(cls, network: N, directory: Path, options: ExportOptions) -> None:
        if options.detection_threshold is not None:
            network.config = network.config.model_copy(update={"detection_threshold": options.detection_threshold})
        model = network.create_corrector(options.settings)
        samples = (model.encode_batch([sequence]) for sequence in options.samples)
        graph = cls(network, samples, options.weight_bits).build_graph()
        model = replace(model, scorer=OnnxScorer(lambda: graph, torch.get_num_threads()))
        model = replace(model, reranker=options.create_reranker(model))
        write_model(directory, model, graph, network.config.model_dump())

    def build_graph(self) -> bytes:
        self._add_matrix("token_embeddings")
        graph, outputs = self._graph, {}
        for prefix, (indices, probabilities) in zip(("suspect", "gap"), self._predict_distributions(), strict=True):
            top_probabilities, top_ids = graph.add_node("TopK", 2, probabilities, graph.add_constant([TOP_K]))
            outputs[f"{prefix}_places"] = (indices, TensorProto.INT64)
            outputs[f"{prefix}_choices"] = (top_ids, TensorProto.INT64)
            outputs[f"{prefix}_probabilities"] = (top_probabilities, TensorProto.FLOAT)
        return graph.serialize(_INPUT_SHAPES, outputs)

    @abstractmethod
    def _predict_distributions(self) -> tuple[Distributions, Distributions]: ...

    def _run_layers(self, embeddings: str) -> str:
        graph = self._graph
        length = graph("Shape", "inverse_indices", start=1)
        positions = graph("Slice", self._add_weight("position_embeddings.weight"), graph.add_constant([0]), length)
        states = self._apply_norm("input_norm", embeddings, positions)
        for index in range(self._config.layer_count):
            states = self._run_layer(index, states)
        return graph("Flatten", states, axis=2)

    def _run_layer(self, index: int, states: str) -> str:
        name = f"layers.{index}"
        projections = self._graph.add_node("Split", 3, self._apply_linear(f"{name}.query_key_value", states), axis=-1)
        attention = self._graph("MultiHeadAttention", *projections, num_heads=self._config.head_count)
        return self._compute_output(name, states, attention)

    def _compute_output(self, name: str, states: str, attention: str) -> str:
        update = self._apply_linear(f"{name}.attention_output", attention, SIGNED_QUANTIZER)
        states = self._apply_norm(f"{name}.attention_norm", states, update)
        intermediate = self._graph("Gelu", self._apply_linear(f"{name}.up", states))
        update = self._apply_linear(f"{name}.down", intermediate, GELU_QUANTIZER)
        return self._apply_norm(f"{name}.feed_forward_norm", states, update)

    def _find_indices_above(self, probabilities: str, threshold: float) -> str:
        graph = self._graph
        indices = graph("NonZero", graph("Greater", probabilities, graph.add_constant(threshold)))
        return graph("Gather", indices, graph.add_constant(0))

    def _project_to_vocabulary(self, states: str) -> str:
        weight = self._graph("Transpose", "token_embeddings.weight")
        return self._graph.matmul_dynamic(states, weight, "token_embeddings.scale")

    def _apply_linear(self, name: str, values: str, quantizer: FakeQuantizer | None = None) -> str:
        graph, matrix = self._graph, self._add_matrix(name)
        if f"{name}.bias" not in self._weights:
            return graph.matmul_dynamic(values, *matrix)
        bias = self._add_weight(f"{name}.bias")
        if quantizer:
            return graph.matmul_static(values, quantizer, *matrix, bias)
        if name not in self._input_scales:
            return graph("Add", graph.matmul_dynamic(values, *matrix), bias)
        return graph.matmul_quantized(self._quantize_input(name, values), PRESCALED_QUANTIZER, *matrix, bias)

    def _quantize_input(self, name: str, values: str) -> str:
        """Divide by the per-column scales, which `_add_matrix` folds into the weights."""
        inverse_scales = self._graph.add_constant(1 / self._input_scales[name], f"{name}.inverse_input_scales")
        return self._graph.quantize_values(self._graph("Mul", values, inverse_scales), PRESCALED_QUANTIZER)

    def _apply_norm(self, name: str, values: str, addend: str | None = None) -> str:
        weight, bias = self._add_weight(f"{name}.weight"), self._add_weight(f"{name}.bias")
        total = self._graph("Add", values, addend) if addend else values
        return self._graph("LayerNormalization", total, weight, bias, epsilon=LAYER_NORM_EPSILON)

    def _add_matrix(self, name: str) -> tuple[str, str]:
        rows = self._weights[f"{name}.weight"] * self._input_scales.get(name, 1)
        return self._graph.add_matrix(name, rows, transpose=isinstance(self._network.get_submodule(name), nn.Linear))

    def _add_weight(self, name: str) -> str:
        return self._graph.add_constant(self._weights[name], name)
