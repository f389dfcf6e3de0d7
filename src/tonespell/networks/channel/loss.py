"""The losses of the channel network."""

import torch
from torch import Tensor
from torch.nn import functional

from tonespell.errors import TonespellError
from tonespell.inference.vocabulary import ACTIONS
from tonespell.networks.architecture import Loss, LossContext
from tonespell.networks.channel.model import ERROR_COLUMN, INSERTION_COLUMN, ChannelNetwork, Encoding
from tonespell.networks.dataset import Batch
from tonespell.networks.encoder import EncoderInputs
from tonespell.networks.labels import IGNORE_INDEX

_TEACHER_WEIGHT = 0.6
_HIDDEN_LOSS_LAYER_STRIDE = 3
_MIN_SAMPLING_PROBABILITY = 0.1


def create_channel_loss(network: ChannelNetwork, context: LossContext) -> Loss[ChannelNetwork]:
    if context.options.skip_thresholds:
        return LayerSkipLoss(network, context)
    if context.options.train_insertion_head_only:
        return InsertionLoss(network, context)
    return (ChannelPretrainingLoss if context.options.train_channel_only else ChannelLoss)(network, context)


class ChannelLoss(Loss[ChannelNetwork]):
    """Cross-entropy against the labels, optionally with distillation of a teacher's outputs and hidden states."""

    def __init__(self, network: ChannelNetwork, context: LossContext) -> None:
        super().__init__(network, context)
        if context.teacher and context.teacher.config.kind != "channel":
            raise TonespellError(f"{context.options.teacher}: a teacher must be of the kind channel")
        self._compute_loss = torch.compile(self._compute_candidate_loss, dynamic=False, disable=not context.use_compile)

    def forward(self, batch: Batch) -> Tensor:
        network, teacher = self.network, self.context.teacher
        encoding, layer_states = network.encode_inputs(batch.inputs, batch.positions, self.run_layer)
        teacher_encoding, teacher_states = None, list[Tensor]()
        if isinstance(teacher, ChannelNetwork):
            inputs = build_teacher_inputs(batch)
            with torch.no_grad():
                teacher_encoding, teacher_states = teacher.encode_inputs(inputs, batch.positions, self.run_layer)
        states, labels, has_insertion = encoding.states, batch.labels, batch.has_insertion
        weights = (labels != IGNORE_INDEX) / len(labels)
        if not self.context.use_compile:
            # Scoring all candidates dominates a small network's cost, and yields little gradient at easy tokens. So
            # tokens are importance-sampled, except in a compiled loss, which needs static shapes.
            error_probabilities = network.action_head(states)[:, ERROR_COLUMN].detach().float().sigmoid()
            probabilities = (8 * error_probabilities + (labels > 0) + has_insertion).clamp(_MIN_SAMPLING_PROBABILITY, 1)
            indices = (torch.rand_like(probabilities) < probabilities).nonzero()[:, 0]
            labels, has_insertion, weights = labels[indices], has_insertion[indices], (weights / probabilities)[indices]
            encoding = encoding.select_tokens(indices)
            teacher_encoding = teacher_encoding and teacher_encoding.select_tokens(indices)
        loss = self._compute_loss(encoding, teacher_encoding, labels, has_insertion, weights)
        loss = loss + _compute_insertion_loss(network, batch, states, network.token_embeddings.weight)
        if teacher and (hidden_loss_weight := self.context.options.hidden_loss_weight):
            # The Huber loss, because a few of BERT's dimensions hold values a hundred times the rest.
            pairs = list(zip(layer_states, teacher_states, strict=True))[::-_HIDDEN_LOSS_LAYER_STRIDE]
            loss = loss + hidden_loss_weight * torch.stack([functional.smooth_l1_loss(*pair) for pair in pairs]).mean()
        return loss

    def _compute_candidate_loss(
        self, encoding: Encoding, teacher_encoding: Encoding | None, labels: Tensor, inserted: Tensor, weights: Tensor
    ) -> Tensor:
        logits, action_logits = self.network.score_candidates(encoding)
        log_probabilities, insertion_targets = logits.log_softmax(1), inserted.float()
        losses = functional.nll_loss(log_probabilities, labels, ignore_index=IGNORE_INDEX, reduction="none")
        if isinstance(teacher := self.context.teacher, ChannelNetwork) and teacher_encoding:
            with torch.no_grad():
                teacher_logits, teacher_actions = teacher.score_candidates(teacher_encoding)
            insertion_targets = insertion_targets.lerp(teacher_actions[:, INSERTION_COLUMN].sigmoid(), _TEACHER_WEIGHT)
            losses = losses.lerp(-(teacher_logits.softmax(1) * log_probabilities).sum(1), _TEACHER_WEIGHT)
        # Detection learns the network's own error probability, so that skipping undetected tokens changes little.
        error_targets = (1 - log_probabilities[:, 0].detach().exp()).clamp(0, 1)
        binary_loss = functional.binary_cross_entropy_with_logits
        losses += 0.5 * binary_loss(action_logits[:, ERROR_COLUMN], error_targets, reduction="none")
        losses += binary_loss(action_logits[:, INSERTION_COLUMN], insertion_targets, reduction="none")
        return torch.sum(losses * weights)


class ChannelPretrainingLoss(Loss[ChannelNetwork]):
    """Train only the channel, with a unigram prior in place of the context term.

    Without the encoder a step is hundreds of times cheaper, and a short run has no time to learn the channel later.
    """

    def forward(self, batch: Batch) -> Tensor:
        network, token_ids = self.network, batch.inputs.token_ids
        keys = network.embed_features(network.vocabulary_feature_ids)
        is_keep_or_token = (batch.labels == 0) | (batch.labels >= len(ACTIONS))
        indices, labels = batch.inputs.inverse_indices.flatten()[is_keep_or_token], batch.labels[is_keep_or_token]
        target_ids = torch.where(labels == 0, token_ids[indices], labels - len(ACTIONS))
        prior = (torch.bincount(target_ids, minlength=len(keys)) + 0.1).log()
        queries = network.compute_channel_queries(network.embed_source_features(batch.inputs, keys))
        keep_logits = network.action_head.bias[0].detach().expand(len(queries), 1)
        logits = prior + functional.linear(queries, keys).float().scatter(1, token_ids[:, None], keep_logits)
        return -logits.log_softmax(1)[indices, target_ids].mean()


class InsertionLoss(Loss[ChannelNetwork]):
    """Train only the insertion head, so that the text may have far more missing tokens than real text has.

    That head starts as BERT's, which predicts the current token, and ordinary text has too few omissions to retrain it.
    """

    def forward(self, batch: Batch) -> Tensor:
        with torch.no_grad():
            states = self.network.encode_inputs(batch.inputs, batch.positions)[0].states
        return _compute_insertion_loss(self.network, batch, states, self.network.token_embeddings.weight.detach())


class LayerSkipLoss(Loss[ChannelNetwork]):
    """Self-distillation: routers learn the final detection probabilities, and bypasses their layers' outputs.

    No gradient flows through a layer, so a step costs little more than a forward pass.
    """

    def forward(self, batch: Batch) -> Tensor:
        network, losses = self.network, []
        with torch.no_grad():
            layer_states = network.encode_inputs(batch.inputs, batch.positions)[1][-len(network.layer_skips) - 1 :]
            states, *targets = (flat.view(*batch.positions.shape, -1) for flat in layer_states)
            # The square root makes a router more sensitive to small probabilities.
            router_targets = network.action_head(targets[-1])[..., ERROR_COLUMN:].float().amax(-1).sigmoid().sqrt()
        for skip, target in zip(network.layer_skips, targets, strict=True):
            bypass_states, router_logits, is_routed = skip(states)
            states = torch.where(is_routed[..., None], target, bypass_states)
            router_loss = functional.binary_cross_entropy_with_logits(router_logits, router_targets)
            losses.append(router_loss + functional.smooth_l1_loss(states, target))
            states = states.detach()
        return torch.stack(losses).mean()


def build_teacher_inputs(batch: Batch) -> EncoderInputs:
    """A convolutional student's batch is one row, and has n-gram attributes after the usual ones."""
    (token_ids, feature_ids, inverse_indices, attribute_ids), shape = batch.inputs, batch.positions.shape
    return EncoderInputs(token_ids, feature_ids, inverse_indices.view(shape), attribute_ids.view(-1, *shape)[0])


def _compute_insertion_loss(network: ChannelNetwork, batch: Batch, states: Tensor, embeddings: Tensor) -> Tensor:
    logits = network.insertion_head(states[batch.insertion_indices], embeddings).float()
    return functional.cross_entropy(logits, batch.insertion_labels, reduction="sum") / len(batch.labels)
