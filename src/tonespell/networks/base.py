"""The base classes of the networks, and the names under which their weights are stored."""

from collections.abc import Mapping
from typing import ClassVar, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from tonespell.inference.vocabulary import ATTRIBUTES_PER_SOURCE, ERROR_SOURCES, Vocabulary
from tonespell.networks.config import MAX_SEQUENCE_LENGTH, NetworkConfig

LAYER_NORM_EPSILON = 1e-5
MASKED_LOGIT = -1e4
#: The names in ONNX graphs, safetensors files and checkpoints.
_STORED_NAMES = {
    "action_head": "signals",
    "alignment_weights": "prior",
    "attention_norm": "attended_norm",
    "attention_output": "attended",
    "attribute_embeddings": "cues",
    "attribute_ids": "cues",
    "bert_attention": "to_bert",
    "bypass_up": "widen",
    "candidates": "choices",
    "channel_down": "form_down",
    "channel_up": "form_up",
    "convolution": "mixed",
    "cross_attention": "to_source",
    "cross_attention_norm": "source_norm",
    "decoder_input_norm": "output_norm",
    "decoder_output": "decoded",
    "feature_embeddings": "features",
    "feature_ids": "features",
    "feature_projection": "form_input",
    "feed_forward_norm": "down_norm",
    "insertion_head": "filler",
    "inverse_indices": "slots",
    "inverse_input_scales": "inverse_steps",
    "layer_skips": "shortcuts",
    "lm_head": "context",
    "position_embeddings": "positions",
    "residual_scale": "kept",
    "router": "gate",
    "self_loop": "itself",
    "shared_down": "glance",
    "token_embeddings": "units",
    "token_ids": "units",
}


class Network(nn.Module):
    #: The optional fields of `StageOptions` that the architecture supports.
    stage_options: ClassVar[frozenset[str]]

    def __init__(self, config: NetworkConfig, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.config, self.vocabulary = config, vocabulary
        self.token_embeddings = nn.Embedding(len(vocabulary.tokens), config.hidden_size)
        self.position_embeddings = nn.Embedding(MAX_SEQUENCE_LENGTH, config.hidden_size)
        self.input_norm = nn.LayerNorm(config.hidden_size, LAYER_NORM_EPSILON)

    @property
    def device(self) -> torch.device:
        return self.token_embeddings.weight.device

    @torch.no_grad()
    def initialize_weights(self) -> None:
        for module in self.modules():
            if isinstance(module, nn.Linear | nn.Embedding):
                module.weight.normal_(std=0.02)
            if isinstance(module, nn.Linear) and module.bias is not None:
                module.bias.zero_()

    def initialize_derived_weights(self) -> None:
        """Initialize the weights that are computed from the token embeddings, once those are set."""

    def freeze_layers(self, layer_count: int) -> None:
        """Freeze the lowest `layer_count` layers and unfreeze the others, if the architecture supports it."""

    def replace_layer_skips(self, thresholds: list[float]) -> Self:
        """Return a network with layer skips at `thresholds`. Existing skips keep their weights if the counts match."""
        if thresholds == self.config.skip_thresholds:
            return self
        network = type(self)(self.config.model_copy(update={"skip_thresholds": thresholds}), self.vocabulary)
        network.initialize_weights()
        weights = self.state_dict()
        if len(thresholds) != len(self.config.skip_thresholds):
            weights = {name: weight for name, weight in weights.items() if not name.startswith("layer_skips")}
        network.load_state_dict(weights, strict=False)
        return network

    def get_stored_weights(self) -> dict[str, Tensor]:
        return {to_stored_name(name): weight for name, weight in self.state_dict().items()}

    def load_stored_weights(self, weights: Mapping[str, Tensor]) -> None:
        self.load_state_dict({name: weights[to_stored_name(name)] for name in self.state_dict()})


class MaskedLMHead(nn.Module):
    def __init__(self, hidden_size: int, vocabulary_size: int) -> None:
        super().__init__()
        self.dense = nn.Linear(hidden_size, hidden_size)
        self.norm = nn.LayerNorm(hidden_size, LAYER_NORM_EPSILON)
        self.bias = nn.Parameter(torch.zeros(vocabulary_size))

    def transform_states(self, states: Tensor) -> Tensor:
        output: Tensor = self.norm(functional.gelu(self.dense(states)))
        return output

    def forward(self, states: Tensor, token_embeddings: Tensor) -> Tensor:
        return functional.linear(self.transform_states(states), token_embeddings, self.bias)


class FeatureNetwork(Network):
    """Embeds a token's phonetic and glyph features, and scores the tokens that it may be an error for."""

    vocabulary_feature_ids: Tensor  # [vocabulary, MAX_FEATURES]

    def __init__(self, config: NetworkConfig, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary)
        self.feature_embeddings = nn.Embedding(1 + len(vocabulary.features), config.feature_size, padding_idx=0)
        self.feature_projection = nn.Linear(config.feature_size, config.hidden_size)
        self.attribute_embeddings = nn.Embedding(len(ERROR_SOURCES) * ATTRIBUTES_PER_SOURCE, config.hidden_size)
        self.lm_head = MaskedLMHead(config.hidden_size, len(vocabulary.tokens))
        self.channel_up = nn.Linear(config.feature_size, 2 * config.feature_size)
        self.channel_down = nn.Linear(2 * config.feature_size, config.feature_size)
        self.state_query = nn.Linear(config.hidden_size, config.feature_size)
        feature_ids = torch.from_numpy(vocabulary.encode_tokens(vocabulary.tokens)[1])
        self.register_buffer("vocabulary_feature_ids", feature_ids, persistent=False)

    @torch.no_grad()
    def initialize_weights(self) -> None:
        super().initialize_weights()
        # Initially, each feature that two tokens share adds 0.6 to the channel logit, and the encoder is unaffected.
        self.feature_embeddings.weight.normal_(std=(0.6 / self.config.feature_size) ** 0.5)[0] = 0
        for module in (self.feature_projection, self.attribute_embeddings, self.channel_down, self.state_query):
            module.weight.zero_()

    def embed_features(self, feature_ids: Tensor) -> Tensor:
        """Return each token's feature vector, [tokens, feature_size]: the sum of its features' embeddings."""
        return functional.embedding_bag(feature_ids, self.feature_embeddings.weight, mode="sum", padding_idx=0)

    def compute_channel_queries(self, feature_vectors: Tensor) -> Tensor:
        return torch.add(feature_vectors, self.channel_down(functional.gelu(self.channel_up(feature_vectors))))

    def embed_tokens(self, token_ids: Tensor, feature_vectors: Tensor) -> Tensor:
        return torch.add(self.token_embeddings(token_ids), self.feature_projection(feature_vectors))


def to_stored_name(name: str) -> str:
    """Translate each component of a dotted name: "lm_head.bias" becomes "context.bias"."""
    return ".".join(_STORED_NAMES.get(component, component) for component in name.split("."))
