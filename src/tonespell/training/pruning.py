"""Structured pruning: remove the attention heads and feed-forward neurons that the others can best replace.

Layer by layer, the projection after the remaining groups is refitted by least squares to the unpruned network's output.
That also compensates for the errors of earlier layers, and leaves far less for training to recover than removal alone.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial

import torch
from torch import Tensor, nn

from tonespell.networks.base import Network
from tonespell.networks.config import PruningConfig
from tonespell.networks.dataset import Batch, move_to_device
from tonespell.networks.encoder import Encoder, build_sequence_mask
from tonespell.networks.registry import create_network

_RIDGE_STRENGTH = 0.01
#: The fraction of the remaining groups that is removed before the saliencies are recomputed.
_REMOVAL_RATIO = 0.12


@torch.no_grad()
def prune_network(network: Encoder, batches: Iterable[Batch], pruning: PruningConfig) -> Network:
    """Return a smaller network that approximates `network` on `batches`. This destroys `network`."""
    config, batches = network.config, [move_to_device(batch, network.device) for batch in batches]
    positions = torch.cat([batch.positions for batch in batches])
    embeddings = torch.cat([network.embed_inputs(batch.inputs, batch.positions) for batch in batches])
    full_states = pruned_states = network.input_norm(embeddings + network.position_embeddings(positions))
    sizes = {"head_count": pruning.head_count, "intermediate_size": pruning.intermediate_size}
    for layer in network.attention_layers:
        compute_attention = partial(layer.compute_attention, mask=build_sequence_mask(positions)[:, None])
        for size_name, compute_inputs, projection, norm in (
            ("head_count", compute_attention, layer.attention_output, layer.attention_norm),
            ("intermediate_size", layer.compute_intermediate, layer.down, layer.feed_forward_norm),
        ):
            with _use_bfloat16_matmul():
                full_sums, inputs = full_states + projection(compute_inputs(full_states)), compute_inputs(pruned_states)
            # The following norm divides each token's error by that token's standard deviation.
            targets, weights = (full_sums - pruned_states).flatten(0, 1), 1 / full_sums.var(-1).flatten()
            groups = torch.arange(inputs.shape[-1], device=inputs.device).view(getattr(config, size_name), -1)
            columns = _refit_projection(projection, inputs.flatten(0, 1), targets, weights, groups, sizes[size_name])
            with _use_bfloat16_matmul():
                full_states, pruned_states = norm(full_sums), norm(pruned_states + projection(inputs[..., columns]))
            if projection is layer.down:
                _keep_rows(layer.up, columns)
            else:
                _keep_rows(layer.query_key_value, torch.cat([columns + role * inputs.shape[-1] for role in range(3)]))
    pruned = create_network(config.model_copy(update=sizes), network.vocabulary)
    pruned.load_state_dict(network.state_dict())
    return pruned.to(network.device)


def _refit_projection(
    projection: nn.Linear, inputs: Tensor, targets: Tensor, weights: Tensor, groups: Tensor, keep_count: int
) -> Tensor:
    """Fit `targets` from `keep_count` of the `groups` [count, size] of input columns, and return those columns."""
    weights = weights / weights.sum()
    input_mean, target_mean = weights @ inputs, weights @ targets
    centered = (inputs - input_mean).mul_(weights.sqrt()[:, None])
    with _use_bfloat16_matmul():
        gram, covariance = centered.T @ centered, centered.T @ ((targets - target_mean) * weights.sqrt()[:, None])
    # The ridge penalty is centered on the current weights, since a sample leaves rare inputs unseen.
    ridge = _RIDGE_STRENGTH * gram.diagonal().mean()
    gram.diagonal().add_(ridge)
    covariance += ridge * projection.weight.T
    while True:
        columns, (count, size) = groups.flatten(), groups.shape
        inverse = torch.cholesky_inverse(torch.linalg.cholesky(gram[columns][:, columns]))
        solution = inverse @ covariance[columns]
        if count <= keep_count:
            break
        # The increase in error from removing each group and refitting the others (optimal brain surgeon).
        blocks = inverse.view(count, size, count, size).diagonal(0, 0, 2).permute(2, 0, 1)
        group_weights = solution.reshape(count, size, -1)
        saliencies = (group_weights * torch.linalg.solve(blocks, group_weights)).sum((1, 2))
        groups = groups[saliencies.topk(max(keep_count, int(count * (1 - _REMOVAL_RATIO)))).indices.sort().values]
    projection.weight = nn.Parameter(solution.T.contiguous())
    projection.bias.copy_(target_mean - input_mean[columns] @ solution)
    return columns


def _keep_rows(projection: nn.Linear, rows: Tensor) -> None:
    projection.weight, projection.bias = nn.Parameter(projection.weight[rows]), nn.Parameter(projection.bias[rows])


@contextmanager
def _use_bfloat16_matmul() -> Iterator[None]:
    """Round matmul operands to bfloat16 where that is faster. Unlike with autocast, the results stay in float32."""
    previous_precision = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("medium")
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(previous_precision)
