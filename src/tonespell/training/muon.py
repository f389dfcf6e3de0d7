"""The Muon optimizer (Jordan et al., 2024).

`torch.optim.Muon` always computes in bfloat16, which most CPUs emulate, and takes no parameters but matrices.
"""

from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.95
_NEWTON_SCHULZ_STEPS, _NEWTON_SCHULZ_COEFFICIENTS = 5, (3.4445, -4.7750, 2.0315)
#: The typical root mean square of an AdamW update. Matching it lets both rules share a learning rate.
_UPDATE_RMS = 0.2


class Muon(torch.optim.AdamW):
    """Applies Muon to the parameter groups whose "orthogonalize" is true, and AdamW to the others."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            weights_by_shape: dict[torch.Size, list[Tensor]] = {}
            for weight in group["params"] if group["orthogonalize"] else ():
                if weight.grad is not None:
                    weights_by_shape.setdefault(weight.shape, []).append(weight)
            for shape, weights in weights_by_shape.items():
                updates = orthogonalize_matrices(torch.stack(list(map(self._consume_gradient, weights))))
                for weight, update in zip(weights, updates, strict=True):
                    weight.mul_(1 - group["lr"] * group["weight_decay"])
                    weight.sub_(update, alpha=group["lr"] * _UPDATE_RMS * max(shape) ** 0.5)
        return super().step(closure)

    def _consume_gradient(self, weight: Tensor) -> Tensor:
        """Return the Nesterov momentum, and clear the gradient so that AdamW skips `weight`."""
        gradient, weight.grad = weight.grad, None
        assert gradient is not None
        if not (state := self.state[weight]):
            state.update(step=torch.zeros(()), momentum=torch.zeros_like(weight))  # AdamW requires "step" on loading.
        return gradient.lerp(state["momentum"].lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM)


def orthogonalize_matrices(matrices: Tensor) -> Tensor:
    """Move the singular values of each of `matrices` [count, rows, columns] close to 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalize_matrices(matrices.mT).mT
    linear, cubic, quintic = _NEWTON_SCHULZ_COEFFICIENTS
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=cubic, alpha=quintic), matrices, beta=linear)
    return matrices
