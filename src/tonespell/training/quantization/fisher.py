"""Estimate how much an error in each weight matrix changes a network's predictions.

An error E adds about trace(R E C E^T) / 2 to the KL divergence, where R and C are the Kronecker factors of the matrix's
Fisher information (K-FAC): the covariances of the gradients at its outputs, and of its inputs.
"""

from collections.abc import Iterable, Sequence
from copy import copy
from functools import partial

import torch
from torch import Tensor, nn

from tonespell.inference.vocabulary import NetworkInputs
from tonespell.networks.base import FeatureNetwork
from tonespell.networks.encoder import Encoder, EncoderInputs

#: R is block-diagonal. The larger matrices widen the hidden states, and their outputs are only weakly correlated.
ROW_BLOCK_SIZE = 768
_EPSILON = 1e-20


class FisherFactors:
    """The factors of one [rows, columns] matrix. Each is known up to a scale, and `trace` is that of their product."""

    def __init__(self, row_count: int, column_count: int) -> None:
        self.row_blocks = [torch.zeros(len(rows), len(rows)) for rows in torch.arange(row_count).split(ROW_BLOCK_SIZE)]
        self.columns, self.trace = torch.zeros(column_count, column_count), 0.0

    def add_linear_batch(self, inputs: Tensor, gradients: Tensor, generator: torch.Generator) -> None:
        """`inputs` is [tokens, columns], and `gradients`, with respect to the outputs, is [tokens, rows]."""
        norms = gradients.norm(dim=1)
        self.trace += float((norms * inputs.norm(dim=1)).square().sum())
        # A token's weight is its norm. The square, though unbiased, would leave only the few most uncertain tokens.
        # Importance sampling omits most of the tokens of negligible weight.
        sampled_weights = norms.clamp(min=float(norms.mean()) / 2)
        is_sampled = torch.rand(len(norms), generator=generator) * sampled_weights < norms
        factors = sampled_weights[is_sampled, None].sqrt()
        inputs, gradients = inputs[is_sampled] * factors, gradients[is_sampled] / norms[is_sampled, None] * factors
        self.columns.addmm_(inputs.T, inputs)
        for block, block_gradients in zip(self.row_blocks, gradients.split(ROW_BLOCK_SIZE, 1), strict=True):
            block.addmm_(block_gradients.T, block_gradients)

    def add_embedding_batch(self, gradient: Tensor) -> None:
        """`gradient` is that of the whole table, over all of its uses. Rows are treated as independent."""
        norms = gradient.norm(dim=1)
        self.trace += float(norms.square().sum())
        is_used = norms > norms.mean() / 10
        rows = gradient[is_used] / norms[is_used, None].sqrt()
        self.columns.addmm_(rows.T, rows)
        for block, block_norms in zip(self.row_blocks, norms.split(ROW_BLOCK_SIZE), strict=True):
            block.diagonal().add_(block_norms.square())


def estimate_fisher_factors(
    network: Encoder, module_names: Sequence[str], batches: Iterable[NetworkInputs]
) -> dict[str, FisherFactors]:
    """Run `batches` forward and backward, with layer skipping. Each name is a linear or an embedding module."""
    modules = {name: network.get_submodule(name) for name in module_names}
    factors = {name: FisherFactors(*module.get_parameter("weight").shape) for name, module in modules.items()}
    tables = {name: module.weight for name, module in modules.items() if isinstance(module, nn.Embedding)}
    generator = torch.Generator().manual_seed(0)
    outputs: list[Tensor] = []

    def record_call(name: str, _: nn.Module, inputs: tuple[Tensor], output: Tensor) -> None:
        def add_batch(gradients: Tensor) -> None:
            factors[name].add_linear_batch(inputs[0].detach().flatten(0, -2), gradients.flatten(0, -2), generator)

        if output.numel():
            output.register_hook(add_batch)
            outputs.append(output)

    hooks = [modules[name].register_forward_hook(partial(record_call, name)) for name in modules.keys() - tables.keys()]
    for batch in batches:
        # The Fisher information is the covariance of the gradient of sum(2 sqrt(p) n), for standard normal noise n.
        roots = [(p + _EPSILON).sqrt() for _, p in network.predict_distributions(EncoderInputs.from_arrays(batch))]
        probe = torch.stack([(2 * root * torch.randn(root.shape, generator=generator)).sum() for root in roots]).sum()
        gradients = torch.autograd.grad(probe, [*tables.values(), *outputs], materialize_grads=True)
        for name, gradient in zip(tables, gradients, strict=False):
            factors[name].add_embedding_batch(gradient)
        outputs.clear()
    for hook in hooks:
        hook.remove()
    return factors


def derive_table_factors(network: Encoder, factors: dict[str, FisherFactors]) -> dict[str, FisherFactors]:
    """Approximate the factors of the tables that an export precomputes from the token and the feature embeddings."""
    if not isinstance(network, FeatureNetwork) or not {"token_embeddings", "feature_embeddings"} <= factors.keys():
        return {}
    tokens, features = factors["token_embeddings"], factors["feature_embeddings"]
    keys, candidates = copy(tokens), copy(tokens)
    # A key is the sum of its token's features, each of which receives the key's gradient.
    features_per_token = float(network.vocabulary_feature_ids.count_nonzero(1).float().mean())
    keys.columns, keys.trace = features.columns, features.trace / features_per_token
    blocks = (part.columns * (part.trace / (part.columns.trace() + _EPSILON)) for part in (tokens, keys))
    candidates.columns, candidates.trace = torch.block_diag(*blocks), tokens.trace + keys.trace
    return {"keys": keys, "candidates": candidates}
