"""Build an ONNX graph whose matmuls all run on integers."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import TensorProto, helper, numpy_helper

from tonespell.networks.base import to_stored_name
from tonespell.networks.encoder import FakeQuantizer

type Floats = NDArray[np.float32]

#: 7 bits. Processors without VNNI add two products in 16 bits, which 8-bit weights can overflow.
MAX_WEIGHT = 63
#: Arrays of up to these sizes save too few bytes to justify a lower precision.
SMALL_MATRIX_SIZE, SMALL_FLOAT_ARRAY_SIZE = 200_000, 512
_DYNAMIC_QUANTIZER = FakeQuantizer(1 / 127, 128)
_CONTRIB_DOMAIN = "com.microsoft"
_CONTRIB_OPERATORS = {"Gelu", "MatMulIntegerToFloat", "MultiHeadAttention"}


def _quantize_rows(rows: Floats, bits: float) -> tuple[NDArray[np.int8], Floats]:
    """Return integers that compress to about `bits` each, and the scale of each row."""
    magnitudes = np.abs(rows)
    # Normal values quantized at scale s have an entropy of log2(6.13 m / s) bits, where m is their median magnitude.
    scales = np.median(magnitudes, 1) * 6.13 / 2**bits
    scales = np.maximum(np.maximum(scales, magnitudes.max(1) / MAX_WEIGHT), 1e-12).astype(np.float32)
    return np.rint(rows / scales[:, None]).astype(np.int8), scales


def round_to_bfloat16(values: Floats) -> Floats:
    """The result is float32 with two zero bytes, which compresses to half."""
    return ((values.astype(np.float32).view(np.uint32) + 0x8000) & 0xFFFF0000).view(np.float32)


class Graph:
    """Methods take and return the names of values. Calling the graph adds a node with one output."""

    def __init__(self, weight_bits: float) -> None:
        self._weight_bits = weight_bits
        self._nodes: list[onnx.NodeProto] = []
        self._constants: dict[str, onnx.TensorProto] = {}

    def __call__(self, operator: str, *inputs: str, **attributes: Any) -> str:
        return self.add_node(operator, 1, *inputs, **attributes)[0]

    def add_node(self, operator: str, output_count: int, *inputs: str, **attributes: Any) -> list[str]:
        outputs = [f"{operator}{len(self._nodes)}.{index}" for index in range(output_count)]
        domain = _CONTRIB_DOMAIN if operator in _CONTRIB_OPERATORS else ""
        stored_inputs = list(map(to_stored_name, inputs))
        self._nodes.append(helper.make_node(operator, stored_inputs, outputs, domain=domain, **attributes))
        return outputs

    def add_constant(self, value: ArrayLike, name: str | None = None) -> str:
        array, name = np.asarray(value), name or f"constant{len(self._constants)}"
        if array.dtype.kind == "f":
            array = round_to_bfloat16(array) if array.size > SMALL_FLOAT_ARRAY_SIZE else array.astype(np.float32)
        self._constants[name] = numpy_helper.from_array(array, to_stored_name(name))
        return name

    def add_matrix(self, name: str, rows: Floats, *, transpose: bool = False) -> tuple[str, str]:
        """Quantize `rows`, and return the constants NAME.weight and NAME.scale."""
        integers, scales = _quantize_rows(rows, self._weight_bits if rows.size > SMALL_MATRIX_SIZE else 8)
        weight = self.add_constant(integers.T if transpose else integers, f"{name}.weight")
        return weight, self.add_constant(scales, f"{name}.scale")

    def gather_rows(self, name: str, indices: str) -> str:
        """Look up and dequantize rows of the matrix `name`."""
        rows = self("Cast", self("Gather", f"{name}.weight", indices), to=TensorProto.FLOAT)
        return self("Mul", rows, self("Unsqueeze", self("Gather", f"{name}.scale", indices), self.add_constant([-1])))

    def quantize_values(self, values: str, quantizer: FakeQuantizer) -> str:
        return self("QuantizeLinear", values, *self._add_quantizer(quantizer))

    def matmul_quantized(self, quantized: str, quantizer: FakeQuantizer, weight: str, scale: str, bias: str) -> str:
        input_scale, zero_point = self._add_quantizer(quantizer)
        return self("MatMulIntegerToFloat", quantized, weight, input_scale, scale, zero_point, "", bias)

    def matmul_static(self, values: str, quantizer: FakeQuantizer, weight: str, scale: str, bias: str = "") -> str:
        return self.matmul_quantized(self.quantize_values(values, quantizer), quantizer, weight, scale, bias)

    def matmul_dynamic(self, values: str, weight: str, scale: str) -> str:
        """Scale each row of `values` by its own maximum, so that no row depends on the rest of the batch."""
        maxima = self("Max", self("ReduceMax", self("Abs", values), axes=[-1]), self.add_constant(1e-12))
        return self("Mul", self.matmul_static(self("Div", values, maxima), _DYNAMIC_QUANTIZER, weight, scale), maxima)

    def serialize(self, inputs: Mapping[str, Sequence[str | int]], outputs: Mapping[str, tuple[str, int]]) -> bytes:
        """`inputs` has the shape of each int64 input, and `outputs` the value and element type of each output."""
        output_nodes = [helper.make_node("Identity", [value], [name]) for name, (value, _) in outputs.items()]
        describe_value = helper.make_tensor_value_info
        graph = helper.make_graph(
            [*self._nodes, *output_nodes],
            "tonespell",
            [describe_value(to_stored_name(name), TensorProto.INT64, shape) for name, shape in inputs.items()],
            [describe_value(name, element_type, None) for name, (_, element_type) in outputs.items()],
            list(self._constants.values()),
        )
        operator_sets = [helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB_DOMAIN, 1)]
        content: bytes = helper.make_model(graph, opset_imports=operator_sets, ir_version=8).SerializeToString()
        return content

    def _add_quantizer(self, quantizer: FakeQuantizer) -> tuple[str, str]:
        return self.add_constant(quantizer.scale), self.add_constant(np.uint8(quantizer.zero_point))
