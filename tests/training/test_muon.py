from copy import deepcopy

import pytest
import torch

from tonespell.training.muon import Muon


def create_optimizer(matrix, vector):
    groups = [{"params": [matrix], "orthogonalize": True}, {"params": [vector], "orthogonalize": False}]
    return Muon(groups, lr=0.1, weight_decay=0.1, fused=True)


@pytest.mark.parametrize("shape", [(8, 8), (6, 16), (16, 6)])
def test_steps_match_pytorchs_muon_and_adamw_across_a_reload(shape):
    torch.manual_seed(0)
    actual = [torch.randn(shape), torch.randn(4)]
    expected, optimizer = deepcopy(actual), create_optimizer(*actual)
    references = (
        torch.optim.Muon(expected[:1], lr=0.1, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(expected[1:], lr=0.1, weight_decay=0.1),
    )
    for _ in range(3):
        for weight, expected_weight in zip(actual, expected, strict=True):
            weight.grad = torch.randn_like(weight)
            expected_weight.grad = weight.grad.clone()
        for stepped in (optimizer, *references):
            stepped.step()
        state, optimizer = optimizer.state_dict(), create_optimizer(*actual)
        optimizer.load_state_dict(state)
    torch.testing.assert_close(actual[0], expected[0], atol=0.005, rtol=0)  # The reference rounds to bfloat16.
    torch.testing.assert_close(actual[1], expected[1])
