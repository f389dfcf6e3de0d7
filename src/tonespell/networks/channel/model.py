"""The default corrector's network, a noisy-channel model.

    logit(candidate) = context(sentence, candidate) + channel(source token, candidate)

- The context term is a BERT encoder with its masked-LM head, tied to the token embeddings.
- The channel term is a dot product of feature vectors, which encode sound and glyph. Those are also added to the
  encoder's input, so that it can read an out-of-vocabulary misspelling.
- The actions (keep, delete, swap, join and split) are scored relative to the source token's context logit.
- The action head also detects errors and missing tokens, so that inference scores candidates only there.
- The upper layers may have layer skips. Training and distillation run the network without them.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from tonespell.inference.vocabulary import ACTIONS, Vocabulary
from tonespell.networks.base import MASKED_LOGIT, FeatureNetwork, MaskedLMHead
from tonespell.networks.config import NetworkConfig
from tonespell.networks.encoder import (
    RELU_QUANTIZER,
    SIGNED_QUANTIZER,
    Distributions,
    Encoder,
    EncoderInputs,
    Layer,
    RunLayer,
)

ROUTER_SIZE, BYPASS_RANK = 32, 64
#: The neighbours of a token above this router probability are routed too. Among bypassed states it is underconfident.
NEIGHBOUR_RADIUS, NEIGHBOUR_THRESHOLD = 4, 0.25
#: The action head's detection outputs, which follow its action outputs.
ERROR_COLUMN, INSERTION_COLUMN = len(ACTIONS), len(ACTIONS) + 1
#: Those that need no attention layers.
COMMON_STAGE_OPTIONS = frozenset({"teacher", "train_channel_only", "train_insertion_head_only", "masking_ratio"})


class Routing(NamedTuple):
    bypass_states: Tensor  # [rows, length, hidden_size]: for all tokens, routed or not
    router_logits: Tensor  # [rows, length]
    is_routed: Tensor  # [rows, length]: whether the layer runs on the token


class LayerSkip(nn.Module):
    """Lets the tokens that are clearly correct skip an upper layer.

    The middle layers already separate most correct tokens from the rest. A small router selects the uncertain tokens,
    and the layer runs only on those. They still attend to the other tokens, whose states are updated by a low-rank
    bypass that approximates the layer. A token's routing depends only on its own sequence.
    """

    def __init__(self, hidden_size: int, threshold: float) -> None:
        super().__init__()
        self.threshold = threshold
        self.shared_down = nn.Linear(hidden_size, ROUTER_SIZE + BYPASS_RANK)
        self.router, self.bypass_up = nn.Linear(ROUTER_SIZE, 1), nn.Linear(BYPASS_RANK, hidden_size)
        self.residual_scale = nn.Parameter(torch.ones(hidden_size))

    def forward(self, states: Tensor) -> Routing:
        router_input, bypass_input = self.shared_down(states).split((ROUTER_SIZE, BYPASS_RANK), -1)
        logits = self.router(RELU_QUANTIZER(router_input))[..., 0].float()
        probabilities = logits.detach().sigmoid()
        neighbour_maxima = functional.max_pool1d(probabilities, 2 * NEIGHBOUR_RADIUS + 1, 1, NEIGHBOUR_RADIUS)
        is_routed = (probabilities > self.threshold) | (neighbour_maxima > NEIGHBOUR_THRESHOLD)
        return Routing(states * self.residual_scale + self.bypass_up(SIGNED_QUANTIZER(bypass_input)), logits, is_routed)


class Encoding(NamedTuple):
    states: Tensor  # [tokens, hidden_size]
    token_ids: Tensor  # [tokens]
    queries: Tensor  # [tokens, feature_size]: the source side of the channel
    keys: Tensor  # [vocabulary, feature_size]: the candidate side

    def select_tokens(self, indices: Tensor) -> Encoding:
        return Encoding(self.states[indices], self.token_ids[indices], self.queries[indices], self.keys)


class ChannelNetwork(FeatureNetwork, Encoder):
    stage_options = COMMON_STAGE_OPTIONS | {"hidden_loss_weight", "skip_thresholds", "frozen_layer_count", "pruning"}

    def __init__(self, config: NetworkConfig, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary)
        self.insertion_head = MaskedLMHead(config.hidden_size, len(vocabulary.tokens))
        self.action_head = nn.Linear(config.hidden_size, len(ACTIONS) + 2)
        self.layer_skips = nn.ModuleList(LayerSkip(config.hidden_size, value) for value in config.skip_thresholds)

    @torch.no_grad()
    def initialize_weights(self) -> None:
        super().initialize_weights()
        self.action_head.weight.zero_()
        self.action_head.bias.copy_(torch.tensor([6.0, -1, -2, -2, -2, -3, -6]))
        for skip in self.layer_skips:
            assert isinstance(skip, LayerSkip)
            skip.bypass_up.weight.zero_()
            skip.router.bias.fill_(-3.5)

    def embed_inputs(self, inputs: EncoderInputs, positions: Tensor) -> Tensor:
        return self._sum_embeddings(inputs, self.embed_features(inputs.feature_ids))

    def embed_source_features(self, inputs: EncoderInputs, keys: Tensor) -> Tensor:
        """[distinct tokens, feature_size]. `feature_ids` may omit the first tokens, which are then read from `keys`."""
        known_ids = inputs.token_ids[: len(inputs.token_ids) - len(inputs.feature_ids)]
        return torch.cat([functional.embedding(known_ids, keys), self.embed_features(inputs.feature_ids)])

    def encode_inputs(
        self, inputs: EncoderInputs, positions: Tensor | None = None, run_layer: RunLayer = Layer.forward
    ) -> tuple[Encoding, list[Tensor]]:
        """Return the encoding, and the states of every layer."""
        keys = self.embed_features(self.vocabulary_feature_ids)
        feature_vectors = self.embed_source_features(inputs, keys)
        layer_states = self._compute_states(inputs, feature_vectors, positions, run_layer)
        indices = inputs.inverse_indices.flatten()
        queries = functional.embedding(indices, self.compute_channel_queries(feature_vectors))
        return Encoding(layer_states[-1], inputs.token_ids[indices], queries, keys), layer_states

    def score_candidates(self, encoding: Encoding) -> tuple[Tensor, Tensor]:
        """Return the candidate logits, [tokens, actions + vocabulary], and the action head's outputs."""
        context_logits, token_logits = self._compute_token_logits(encoding)
        action_logits, source_ids = self.action_head(encoding.states).float(), encoding.token_ids[:, None]
        logits = torch.cat([context_logits.gather(1, source_ids) + action_logits[:, :ERROR_COLUMN], token_logits], 1)
        return logits.scatter_(1, source_ids + len(ACTIONS), MASKED_LOGIT), action_logits

    def predict_distributions(self, inputs: EncoderInputs) -> tuple[Distributions, Distributions]:
        skips = dict(zip(self.attention_layers[::-1], self.layer_skips[::-1], strict=False))
        is_routed = torch.ones_like(inputs.inverse_indices, dtype=torch.bool)

        def run_layer(layer: Layer, states: Tensor, mask: Tensor | None) -> Tensor:
            nonlocal is_routed
            if layer not in skips:
                return layer.forward(states, mask)
            bypass_states, _, is_routed = skips[layer](states)
            routed_states = layer.compute_output(states[is_routed], layer.compute_attention(states, mask)[is_routed])
            return torch.index_put(bypass_states, (is_routed,), routed_states)

        encoding, _ = self.encode_inputs(inputs, None, run_layer)
        # A token that skipped the last layer is assumed to be correct.
        detections = self.action_head(encoding.states).sigmoid() * is_routed.view(-1, 1)
        errors = (detections[:, ERROR_COLUMN] > self.config.detection_threshold).nonzero()[:, 0]
        insertions = (detections[:, INSERTION_COLUMN] > self.config.insertion_threshold).nonzero()[:, 0]
        logits, _ = self.score_candidates(encoding.select_tokens(errors))
        missing = self.insertion_head(encoding.states[insertions], self.token_embeddings.weight).softmax(1)
        return (errors, logits.softmax(1)), (insertions, missing * detections[insertions, INSERTION_COLUMN, None])

    def _sum_embeddings(self, inputs: EncoderInputs, feature_vectors: Tensor) -> Tensor:
        embeddings = functional.embedding(inputs.inverse_indices, self.embed_tokens(inputs.token_ids, feature_vectors))
        return torch.add(embeddings, self.attribute_embeddings(inputs.attribute_ids))

    def _compute_states(
        self, inputs: EncoderInputs, feature_vectors: Tensor, positions: Tensor | None, run_layer: RunLayer
    ) -> list[Tensor]:
        return self.run_layers(self._sum_embeddings(inputs, feature_vectors), positions, run_layer)

    def _compute_token_logits(self, encoding: Encoding) -> tuple[Tensor, Tensor]:
        """Return the context term, and its sum with the channel term. Each is [tokens, vocabulary]."""
        context_logits = self.lm_head(encoding.states, self.token_embeddings.weight).float()
        channel_logits = functional.linear(encoding.queries + self.state_query(encoding.states), encoding.keys)
        return context_logits, context_logits + channel_logits
