"""Choose the scale of every row, so that the matrices together meet a size with the least KL divergence."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray

from tonespell.networks.onnx_graph import Floats, round_to_bfloat16
from tonespell.training.quantization.fisher import ROW_BLOCK_SIZE, FisherFactors
from tonespell.training.quantization.rounding import Feedback, round_with_feedback

#: In mean magnitudes of the row, for about 2 bits. It protects what the sample never exercised, and a Huffman code
#: would waste most of any further saving.
_MAX_RELATIVE_SCALE = 1.4
#: A smaller increase of a row's scale is not worth a second rounding error.
_MIN_SCALE_RATIO = 1.4
_ENTROPY_SAMPLE_COLUMNS, _BISECTION_STEPS = 48, 24
_LOG_DISTORTION_RANGE = (-60.0, 20.0)
_EPSILON = 1e-30


@dataclass(frozen=True)
class Matrix:
    """A quantized matrix, [rows, columns], and the cost of its errors."""

    weights: Floats
    scales: Floats
    row_blocks: list[Feedback]
    columns: Feedback
    #: The mean diagonal of the Fisher information, which is the factor by which the two `Feedback`s were normalized.
    sensitivity: float

    @classmethod
    def from_factors(cls, weights: Floats, scales: Floats, factors: FisherFactors, column_scales: Floats) -> Matrix:
        """The graph multiplies the inputs, on which `factors` were estimated, by `column_scales`."""
        covariance = factors.columns * torch.outer(torch.tensor(column_scales), torch.tensor(column_scales))
        column_variance = float(covariance.diagonal().mean()) + _EPSILON
        row_variance = sum(float(block.trace()) for block in factors.row_blocks) / len(weights) + _EPSILON
        rescaling = column_variance / (float(factors.columns.diagonal().mean()) + _EPSILON)
        row_blocks = [Feedback.from_covariance(block, row_variance) for block in factors.row_blocks]
        columns = Feedback.from_covariance(covariance, column_variance)
        return cls(weights, scales, row_blocks, columns, factors.trace * rescaling / weights.size + _EPSILON)

    @cached_property
    def _magnitudes(self) -> Floats:
        magnitudes: Floats = np.abs(self.weights).mean(1)
        return np.maximum(magnitudes, self.scales)

    @cached_property
    def _unit_scales(self) -> NDArray[np.float64]:
        """The scales at which the mean distortion of a weight is 1."""
        row_costs = np.concatenate([block.residual_variances for block in self.row_blocks]).astype(np.float64)
        # With an entropy code for each row, the optimum would be row_costs ** -0.5. The rows share one code, which
        # suits scales in proportion to their magnitudes. For normal weights, the optimum is the geometric mean.
        scales = np.sqrt(self._magnitudes / np.sqrt(row_costs))
        distortion = self.sensitivity * float(self.columns.residual_variances.mean()) * (row_costs * scales**2).mean()
        unit_scales: NDArray[np.float64] = scales / np.sqrt(distortion / 12)
        return unit_scales

    def compute_scales(self, distortion: float) -> Floats:
        scales = np.minimum(self._unit_scales * distortion**0.5, _MAX_RELATIVE_SCALE * self._magnitudes)
        return np.where(scales > _MIN_SCALE_RATIO * self.scales, round_to_bfloat16(scales), self.scales)

    def estimate_bits(self, distortion: float) -> float:
        """Return the entropy of the whole matrix when rounded to nearest, from a sample of its columns."""
        sample = self.weights[:, :: max(1, self.weights.shape[1] // _ENTROPY_SAMPLE_COLUMNS)]
        counts = np.bincount(np.rint(sample / self.compute_scales(distortion)[:, None]).astype(np.int8).view("B").flat)
        probabilities = counts[counts > 0] / sample.size
        return -float(probabilities @ np.log2(probabilities)) * self.weights.size

    def round_weights(self, scales: Floats) -> NDArray[np.int8]:
        bounds = range(ROW_BLOCK_SIZE, len(scales), ROW_BLOCK_SIZE)
        blocks = zip(np.split(self.weights, bounds), np.split(scales, bounds), self.row_blocks, strict=True)
        return np.vstack([round_with_feedback(*block, self.columns) for block in blocks])


def allocate_scales(matrices: Sequence[Matrix], mean_bits: float) -> list[Floats]:
    """Reverse water-filling: at the optimum, a weight of any matrix adds the same distortion. Bisect for that value."""
    max_bits, (low, high) = mean_bits * sum(matrix.weights.size for matrix in matrices), _LOG_DISTORTION_RANGE
    for _ in range(_BISECTION_STEPS):
        middle = (low + high) / 2
        is_too_large = sum(matrix.estimate_bits(np.exp(middle)) for matrix in matrices) > max_bits
        low, high = (middle, high) if is_too_large else (low, middle)
    return [matrix.compute_scales(np.exp(high)) for matrix in matrices]
