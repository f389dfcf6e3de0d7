"""The MLP of both rerankers, and its JSON format."""

import json
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tonespell.inference.vocabulary import Floats, Integers

#: The stored key of each field of MLP.
_KEYS = ("own", "shared", "bias", "output")
#: With more rows, NumPy's BLAS starts threads that compete with the network for cores.
_MATMUL_BATCH_SIZE = 64


class MLP(NamedTuple):
    candidate_weights: Floats  # [candidate features, hidden_size]
    position_weights: Floats  # [position features, hidden_size]
    bias: Floats  # [hidden_size]
    output_weights: Floats  # [hidden_size]

    @classmethod
    def from_json(cls, content: bytes) -> MLP:
        weights = json.loads(content)
        return cls(*(np.array(weights[key], np.float32) for key in _KEYS))

    def to_dict(self) -> dict[str, list[float]]:
        return {key: weights.tolist() for key, weights in zip(_KEYS, self, strict=True)}

    def compute_residuals(self, candidate_features: Floats, position_features: Floats, counts: Integers) -> Floats:
        """Return the term to add to each candidate's log-probability. Position `i` has `counts[i]` candidates."""
        hidden = _matmul(candidate_features, self.candidate_weights)
        hidden += (_matmul(position_features, self.position_weights) + self.bias).repeat(counts, 0)
        return _matmul(np.maximum(hidden, 0, out=hidden), self.output_weights).astype(np.float32)


def _matmul(inputs: Floats | NDArray[np.float64], weights: Floats) -> NDArray[np.float64]:
    """Use float64, so that the summation order, which varies with the batch, does not affect the float32 result."""
    left, right = np.ascontiguousarray(inputs, np.float64), weights.astype(np.float64)
    result = np.empty((len(left), *right.shape[1:]))
    for start in range(0, len(left), _MATMUL_BATCH_SIZE):
        np.matmul(left[start : start + _MATMUL_BATCH_SIZE], right, out=result[start : start + _MATMUL_BATCH_SIZE])
    return result
