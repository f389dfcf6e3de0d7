"""SpellBERT's losses for pretraining (section 3.3 of the paper) and for fine-tuning."""

from collections.abc import Iterable
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from tonespell.inference.vocabulary import ACTIONS, MASK, UNKNOWN
from tonespell.io.files import read_lines
from tonespell.languages.chinese.script import HAN_RUN
from tonespell.networks.architecture import Loss, LossContext
from tonespell.networks.base import MASKED_LOGIT
from tonespell.networks.dataset import Batch
from tonespell.networks.labels import IGNORE_INDEX
from tonespell.networks.spellbert.model import NodeEmbedding, SpellBert

#: A selected character is kept, masked, or else replaced from its confusion set.
_SELECT_RATIO, _KEEP_RATIO, _MASK_RATIO, _EDGE_DROPOUT = 0.15, 0.1, 0.6, 0.8
_NEGATIVE_SAMPLE_COUNT = 64


def create_spellbert_loss(network: SpellBert, context: LossContext) -> Loss[SpellBert]:
    return (PretrainingLoss if context.options.confusion_files else FineTuningLoss)(network, context)


def read_confusion_sets(paths: Iterable[Path]) -> dict[str, set[str]]:
    """Each line holds a character, followed by its confusion set."""
    confusion_sets: dict[str, set[str]] = {}
    for path in paths:
        for line in read_lines(path):
            if characters := "".join(HAN_RUN.findall(line)):
                confusion_sets.setdefault(characters[0], set()).update(characters.replace(characters[0], ""))
    return confusion_sets


class FineTuningLoss(Loss[SpellBert]):
    """Predict the target character at every position."""

    def forward(self, batch: Batch) -> Tensor:
        token_ids = batch.inputs.token_ids[batch.inputs.inverse_indices]
        replacement_ids = torch.where(batch.labels >= len(ACTIONS), batch.labels - len(ACTIONS), IGNORE_INDEX)
        target_ids = torch.where(batch.labels == 0, token_ids.flatten(), replacement_ids)
        states = self.network.encode_tokens(token_ids, token_ids, batch.positions, self.run_layer)
        return functional.cross_entropy(self.network.compute_logits(states), target_ids)


class PretrainingLoss(Loss[SpellBert]):
    """Predict each selected character, one of its radicals and one of its pinyin."""

    def __init__(self, network: SpellBert, context: LossContext) -> None:
        super().__init__(network, context)
        token_ids, device = network.vocabulary.token_ids, network.device
        # The unknown token has no edges.
        self._mask_id, self._edgeless_id = token_ids[MASK], token_ids[UNKNOWN]
        confusion_sets = read_confusion_sets(context.data_directory / name for name in context.options.confusion_files)
        # A character without a confusion set is masked instead.
        confusable_ids = [
            sorted(map(token_ids.__getitem__, confusion_sets.get(token, set()) & token_ids.keys())) or [self._mask_id]
            for token in token_ids
        ]
        self._set_sizes = torch.tensor(list(map(len, confusable_ids)), device=device)
        self._set_offsets = self._set_sizes.cumsum(0) - self._set_sizes
        self._confusable_ids = torch.tensor([token_id for ids in confusable_ids for token_id in ids], device=device)
        self._is_character = torch.tensor(list(map(network.vocabulary.language.is_word, token_ids)), device=device)

    def corrupt_tokens(self, clean_ids: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return `token_ids`, `edge_token_ids`, and whether each position is selected."""
        selection, method, dropout, choice = torch.rand(4, *clean_ids.shape, device=clean_ids.device)
        is_selected = (selection < _SELECT_RATIO) & self._is_character[clean_ids]
        is_masked = is_selected & (method >= _KEEP_RATIO) & (method < _KEEP_RATIO + _MASK_RATIO)
        is_replaced = is_selected & (method >= _KEEP_RATIO + _MASK_RATIO)
        offsets = self._set_offsets[clean_ids] + (choice * self._set_sizes[clean_ids]).long()
        token_ids = torch.where(is_replaced, self._confusable_ids[offsets], clean_ids)
        is_masked |= is_replaced & (token_ids == self._mask_id)
        edge_token_ids = torch.where(is_masked, clean_ids, token_ids)
        edge_token_ids.masked_fill_((is_masked | is_replaced) & (dropout < _EDGE_DROPOUT), self._edgeless_id)
        return token_ids.masked_fill(is_masked, self._mask_id), edge_token_ids, is_selected

    def forward(self, batch: Batch) -> Tensor:
        network, clean_ids = self.network, batch.inputs.token_ids[batch.inputs.inverse_indices]
        token_ids, edge_token_ids, is_selected = self.corrupt_tokens(clean_ids)
        indices = is_selected.flatten().nonzero()[:, 0]
        states = network.encode_tokens(token_ids, edge_token_ids, batch.positions, self.run_layer)[indices]
        target_ids = clean_ids.flatten()[indices]
        loss = functional.cross_entropy(network.compute_logits(states), target_ids, reduction="sum")
        # A masked character that kept its edges has them in its input, so they are not predicted.
        predicts_edges = ((token_ids != self._mask_id) | (edge_token_ids == self._edgeless_id)).flatten()[indices]
        for nodes in (network.radicals, network.pinyin):
            loss = loss + (_compute_edge_losses(nodes, states, target_ids) * predicts_edges).sum()
        return loss / max(1, len(indices))


def _compute_edge_losses(nodes: NodeEmbedding, states: Tensor, target_ids: Tensor) -> Tensor:
    """A sampled softmax over one of each target's nodes and some nodes that it lacks."""
    edges = nodes.edges[target_ids]
    positives = edges.gather(1, (torch.rand(edges.shape, device=edges.device) + (edges > 0)).argmax(1, keepdim=True))
    negatives = torch.randint(len(nodes.weight), (len(target_ids), _NEGATIVE_SAMPLE_COUNT), device=edges.device)
    is_invalid = (negatives[:, :, None] == edges[:, None, :]).any(2) | (negatives == 0)
    logits = functional.linear(states, nodes.weight).float()
    sampled = [logits.gather(1, positives), logits.gather(1, negatives).masked_fill(is_invalid, MASKED_LOGIT)]
    return -torch.cat(sampled, 1).log_softmax(1)[:, 0] * (positives[:, 0] > 0)
