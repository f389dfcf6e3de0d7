"""Requantize a model directory. The graph's operators and activation scales, and so its speed, stay the same."""

import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from torch import nn

from tonespell.errors import TonespellError
from tonespell.inference.batching import batch_by_length
from tonespell.inference.model_directory import MANIFEST, NETWORK, ModelDirectory
from tonespell.inference.stored_model import write_directory
from tonespell.inference.vocabulary import TokenSequence
from tonespell.io.files import compress_integers
from tonespell.networks.base import to_stored_name
from tonespell.networks.encoder import Encoder
from tonespell.networks.onnx_graph import SMALL_FLOAT_ARRAY_SIZE, SMALL_MATRIX_SIZE, round_to_bfloat16
from tonespell.networks.registry import restore_network
from tonespell.training.quantization.allocation import Matrix, allocate_scales
from tonespell.training.quantization.fisher import FisherFactors, derive_table_factors, estimate_fisher_factors


def requantize_model(
    source: ModelDirectory, output_directory: Path, samples: Iterable[TokenSequence], mean_bits: float
) -> None:
    """Write a copy of `source` whose matrices of over SMALL_MATRIX_SIZE weights average about `mean_bits`."""
    if output_directory.resolve() == source.path.resolve():
        raise TonespellError(
            f"{output_directory}: requantization is lossy: write to another directory than the model's"
        )
    network = restore_network(source)
    if not isinstance(network, Encoder):
        raise TonespellError(f"{source.path}: a network of the kind {network.config.kind} has no quantized graph")
    model = onnx.load_from_string(source.read_graph())
    quantized_names = {
        tensor.name
        for tensor in model.graph.initializer
        if tensor.data_type == onnx.TensorProto.INT8 and np.prod(tensor.dims) > SMALL_MATRIX_SIZE
    }
    names = [name for name, _ in network.named_modules() if to_stored_name(f"{name}.weight") in quantized_names]
    if not names:
        raise TonespellError(f"{source.path}: has no matrix of over {SMALL_MATRIX_SIZE:,} weights to requantize")
    batches = map(network.create_corrector(source.settings).encode_batch, batch_by_length(samples))
    requantize_graph(model.graph, network, estimate_fisher_factors(network, names, batches), mean_bits)
    write_with_graph(source, output_directory, model.SerializeToString())


def requantize_graph(
    graph: onnx.GraphProto, network: Encoder, factors: dict[str, FisherFactors], mean_bits: float
) -> None:
    """Replace the matrices that `factors` names, and the tables derived from them. This empties `factors`."""
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    arrays = {name: numpy_helper.to_array(tensor) for name, tensor in tensors.items()}
    transposed = {name for name in factors if isinstance(network.get_submodule(name), nn.Linear)}
    for name, table_factors in derive_table_factors(network, factors).items():
        if (integers := arrays.get(to_stored_name(f"{name}.weight"))) is not None:
            factors[name] = table_factors
            if len(integers) != len(network.vocabulary.tokens):
                transposed.add(name)

    def read_matrix(name: str) -> Matrix:
        integers, scales = arrays[to_stored_name(f"{name}.weight")], arrays[to_stored_name(f"{name}.scale")]
        weights = (integers.T if name in transposed else integers) * scales[:, None]
        column_scales = arrays.get(to_stored_name(f"{name}.inverse_input_scales"), np.ones_like(weights[0]))
        return Matrix.from_factors(weights, scales, factors.pop(name), column_scales)

    def write_array(name: str, array: np.ndarray) -> None:
        tensors[to_stored_name(name)].CopyFrom(numpy_helper.from_array(array, to_stored_name(name)))

    matrices = {name: read_matrix(name) for name in list(factors)}
    for (name, matrix), scales in zip(matrices.items(), allocate_scales([*matrices.values()], mean_bits), strict=True):
        integers = matrix.round_weights(scales)
        write_array(f"{name}.weight", integers.T if name in transposed else integers)
        write_array(f"{name}.scale", scales)
    for name in map(to_stored_name, network.state_dict()):
        if arrays[name].dtype == np.float32 and arrays[name].size > SMALL_FLOAT_ARRAY_SIZE:
            write_array(name, round_to_bfloat16(arrays[name]))


def write_with_graph(source: ModelDirectory, output_directory: Path, graph: bytes) -> None:
    files = {name: source.read_file(name) for name in source.checksums} | {NETWORK: compress_integers(graph)}
    write_directory(output_directory / MANIFEST, json.loads((source.path / MANIFEST).read_bytes()), files)
