"""SpellBERT (Ji, Yan and Qiu, EMNLP 2021). Equation numbers are the paper's.

A few BERT layers read each character's embedding plus the output of a relational graph convolution over its radicals,
its pinyin and its neighbours. The kind "bert" has no graph, and is the paper's baseline.

`token_ids`, `edge_token_ids` and `positions` are [rows, length]. A position has the radical and pinyin edges of the
character in `edge_token_ids`, which differs from `token_ids` only in pretraining.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from tonespell.errors import TonespellError
from tonespell.inference.vocabulary import ACTIONS, Vocabulary
from tonespell.languages.chinese.characters import get_character
from tonespell.networks.base import MASKED_LOGIT
from tonespell.networks.config import NetworkConfig
from tonespell.networks.encoder import Distributions, Encoder, EncoderInputs, Layer, RunLayer, build_sequence_mask

#: In characters on each side. The paper gives no value.
NEIGHBOUR_RADIUS = 2


class NodeEmbedding(nn.Embedding):
    """The radical or the pinyin nodes. Node 0 is padding."""

    edges: Tensor  # [vocabulary, max degree]: each character's nodes

    def __init__(self, nodes_by_token: Sequence[Sequence[str]], hidden_size: int) -> None:
        node_ids = {name: index for index, name in enumerate(sorted(set[str]().union(*nodes_by_token)), 1)}
        super().__init__(1 + len(node_ids), hidden_size, padding_idx=0)
        max_degree = max(1, *map(len, nodes_by_token))
        edges = [[node_ids[name] for name in names] + [0] * (max_degree - len(names)) for names in nodes_by_token]
        self.register_buffer("edges", torch.tensor(edges), persistent=False)

    def average_nodes(self, token_ids: Tensor) -> Tensor:
        means = functional.embedding_bag(self.edges[token_ids.flatten()], self.weight, mode="mean", padding_idx=0)
        return means.view(*token_ids.shape, -1)

    def initialize_from_tokens(self, token_embeddings: Tensor) -> None:
        """Set each node to the mean embedding of its characters."""
        adjacency = torch.zeros(len(self.weight), len(token_embeddings)).scatter_(0, self.edges.T, 1.0)
        adjacency[0] = 0
        self.weight.copy_(adjacency @ token_embeddings / adjacency.sum(1, keepdim=True).clamp(min=1))


class SpellBert(Encoder):
    stage_options = frozenset({"confusion_files", "masking_ratio", "frozen_layer_count", "pruning"})

    def __init__(self, config: NetworkConfig, vocabulary: Vocabulary) -> None:
        if vocabulary.language.code != "zh":
            raise TonespellError(f"a network of the kind {config.kind} is for Chinese only")
        super().__init__(config, vocabulary)
        characters, size = list(map(get_character, vocabulary.tokens)), config.hidden_size
        self.radicals = NodeEmbedding([list(dict.fromkeys(character.components)) for character in characters], size)
        self.pinyin = NodeEmbedding([character.syllables for character in characters], size)
        # W_r for each edge type. The self-loop is W_0.
        edge_types = ("radicals", "pinyin", "neighbours", "self_loop") if config.kind == "spellbert" else ()
        self.relations = nn.ModuleDict({edge_type: nn.Linear(size, size, bias=False) for edge_type in edge_types})

    @torch.no_grad()
    def initialize_derived_weights(self) -> None:
        for nodes in (self.radicals, self.pinyin):
            nodes.initialize_from_tokens(self.token_embeddings.weight)
        for weight in self.relations.parameters():
            weight.mul_(0.2)  # Keeps the pretrained layers' initial input close to that of pretraining.

    def convolve_graph(self, token_ids: Tensor, edge_token_ids: Tensor, positions: Tensor) -> Tensor:
        """Equation 4: [rows, length, hidden_size]."""
        embeddings, relations = self.token_embeddings(token_ids), self.relations
        messages = relations["radicals"](self.radicals.average_nodes(edge_token_ids))
        messages = messages + relations["pinyin"](self.pinyin.average_nodes(edge_token_ids))
        distances = (positions[:, :, None] - positions[:, None, :]).abs()
        adjacency = (build_sequence_mask(positions) & (distances > 0) & (distances <= NEIGHBOUR_RADIUS)).float()
        neighbours = adjacency / adjacency.sum(2, keepdim=True).clamp(min=1) @ embeddings
        return functional.relu(messages + relations["neighbours"](neighbours) + relations["self_loop"](embeddings))

    def embed_tokens(self, token_ids: Tensor, edge_token_ids: Tensor, positions: Tensor) -> Tensor:
        """Equation 1, and the sum in equation 5."""
        embeddings: Tensor = self.token_embeddings(token_ids)
        return embeddings + self.convolve_graph(token_ids, edge_token_ids, positions) if self.relations else embeddings

    def embed_inputs(self, inputs: EncoderInputs, positions: Tensor) -> Tensor:
        token_ids = inputs.token_ids[inputs.inverse_indices]
        return self.embed_tokens(token_ids, token_ids, positions)

    def encode_tokens(
        self, token_ids: Tensor, edge_token_ids: Tensor, positions: Tensor, run_layer: RunLayer = Layer.forward
    ) -> Tensor:
        """Equation 5: [rows * length, hidden_size]."""
        return self.run_layers(self.embed_tokens(token_ids, edge_token_ids, positions), positions, run_layer)[-1]

    def compute_logits(self, states: Tensor) -> Tensor:
        """Equation 3, before its softmax."""
        return functional.linear(states, self.token_embeddings.weight).float()

    def predict_distributions(self, inputs: EncoderInputs) -> tuple[Distributions, Distributions]:
        token_ids = inputs.token_ids[inputs.inverse_indices]
        positions = torch.arange(token_ids.shape[1], device=self.device).expand_as(token_ids)
        logits = self.compute_logits(self.encode_tokens(token_ids, token_ids, positions))
        source_ids = token_ids.reshape(-1, 1)
        # Predicting the source character is KEEP. SpellBERT has no other action, and no insertions.
        action_logits = functional.pad(logits.gather(1, source_ids), (0, len(ACTIONS) - 1), value=MASKED_LOGIT)
        probabilities = torch.cat([action_logits, logits.scatter(1, source_ids, MASKED_LOGIT)], 1).softmax(1)
        errors = (1 - probabilities[:, 0] > self.config.detection_threshold).nonzero()[:, 0]
        return (errors, probabilities[errors]), (errors[:0], probabilities[:0])
