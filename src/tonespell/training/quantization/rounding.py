"""Round a matrix with error feedback: each weight compensates for the errors of those rounded before it.

This is GPTQ in its LDL form, applied along both axes, which minimizes trace(R E C E^T) greedily for the error E.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from tonespell.networks.onnx_graph import MAX_WEIGHT, Floats

#: The feedback between tiles is a matmul. Within one it is a sequence of dot products, whose operands fit in the cache.
_TILE_SIZE = 256
#: Added to a covariance's diagonal, as ratios of each entry and of their mean, so that feedback does not overfit.
_DIAGONAL_DAMPING, _MEAN_DAMPING = 0.15, 0.04


class Feedback(NamedTuple):
    """A damped covariance of mean diagonal 1, permuted to `order`, as (I + L)^T diag(variances) (I + L)."""

    #: By descending variance, so that the most sensitive errors have the most weights left to compensate for them.
    order: NDArray[np.int64]
    #: L, which is strictly lower triangular.
    coefficients: Floats
    #: The cost of a unit error at each index, in the original order, once the later indices have compensated for it.
    residual_variances: Floats

    @classmethod
    def from_covariance(cls, covariance: Tensor, mean_variance: float) -> Feedback:
        """`covariance` may be one diagonal block, and `mean_variance` is the mean diagonal of all blocks."""
        ascending = covariance.diagonal().argsort(stable=True)
        damped = covariance[ascending][:, ascending] / mean_variance
        damped.diagonal().mul_(1 + _DIAGONAL_DAMPING).add_(_MEAN_DAMPING)
        factor = torch.linalg.cholesky(damped)
        coefficients = (factor / factor.diagonal()).T.flip(0, 1).tril(-1).contiguous()
        variances = factor.diagonal().square()[ascending.argsort()]
        return cls(ascending.flip(0).numpy(), coefficients.numpy(), variances.numpy())


def round_with_feedback(weights: Floats, scales: Floats, rows: Feedback, columns: Feedback) -> NDArray[np.int8]:
    """Return integers within MAX_WEIGHT whose product with `scales`, one for each row, approximates `weights`."""
    permutation = np.ix_(rows.order, columns.order)
    weights, scales = weights[permutation], scales[rows.order]
    # With E = weights - integers * scales: `errors` is E, and `filtered` is (E (I + L_columns)^T)^T.
    errors, filtered = np.zeros_like(weights), np.zeros(weights.shape[::-1], np.float32)
    for top, left in product(*(range(0, size, _TILE_SIZE) for size in weights.shape)):
        i, j = slice(top, top + _TILE_SIZE), slice(left, left + _TILE_SIZE)
        row_feedback = errors[i, :left] @ columns.coefficients[j, :left].T
        targets = weights[i, j] + row_feedback + rows.coefficients[i, :top] @ filtered[j, :top].T
        errors[i, j], filtered[j, i] = _round_tile(
            weights[i, j], scales[i], targets, row_feedback, rows.coefficients[i, i], columns.coefficients[j, j]
        )
    integers = np.empty(weights.shape, np.int8)
    integers[permutation] = np.rint((weights - errors) / scales[:, None])
    return integers


def _round_tile(
    weights: Floats, scales: Floats, targets: Floats, row_feedback: Floats, row_lower: Floats, column_lower: Floats
) -> tuple[Floats, Floats]:
    """Return the tile's `errors` and `filtered`. The weights on an antidiagonal do not depend on each other."""
    height, width = weights.shape
    # With the columns reversed, antidiagonals are diagonals, which are strided slices of the flattened arrays.
    flat_weights, flat_targets, flat_feedback = (array[:, ::-1].ravel() for array in (weights, targets, row_feedback))
    row_lower, column_lower = row_lower.copy(), column_lower[::-1, ::-1].copy()
    errors, filtered = np.zeros((height, width), np.float32), np.zeros((width, height), np.float32)
    flat_errors, flat_filtered = errors.ravel(), filtered.ravel()
    for offset in range(width - 1, -height, -1):
        top, left = max(0, -offset), max(0, offset)
        length = min(height - top, width - left)
        i, j = slice(top, top + length), slice(left, left + length)
        diagonal = slice(top * width + left, (top + length) * width, width + 1)
        from_row = np.vecdot(errors[i, left:], column_lower[j, left:])
        from_column = np.vecdot(row_lower[i, : i.stop], filtered[j, : i.stop])
        integers = np.rint((flat_targets[diagonal] + from_row + from_column) / scales[i]).clip(-MAX_WEIGHT, MAX_WEIGHT)
        flat_errors[diagonal] = error = flat_weights[diagonal] - integers * scales[i]
        flat_filtered[left * height + top : j.stop * height : height + 1] = error + from_row + flat_feedback[diagonal]
    return errors[:, ::-1], filtered[::-1]
