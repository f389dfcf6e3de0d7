"""The fast correctors' network: the channel network, with dilated convolutions in place of attention.

- A small Transformer spends much of a short training run on learning locality, which a convolution has built in.
- Its input includes the counts of the n-grams at each token, so it flags few tokens and scores few candidates.
- Sequences of any length are concatenated into one row.
- The context and channel terms are one matmul, since scoring all candidates is much of its cost.
"""

from itertools import cycle

import numpy as np
import torch
from onnx import TensorProto
from torch import Tensor, nn
from torch.nn import functional

from tonespell.inference.batching import NGRAM_ORDERS, PACKED_ATTRIBUTE_COUNT, encode_packed
from tonespell.inference.vocabulary import END, START, NetworkInputs, TokenSequence, Vocabulary
from tonespell.networks.base import LAYER_NORM_EPSILON
from tonespell.networks.channel.export import ChannelExporter
from tonespell.networks.channel.model import COMMON_STAGE_OPTIONS, ChannelNetwork, Encoding
from tonespell.networks.config import NetworkConfig
from tonespell.networks.dataset import PackedDataset
from tonespell.networks.encoder import RELU_QUANTIZER, SIGNED_QUANTIZER, EncoderInputs, RunLayer

#: The layers cycle through these.
DILATIONS = (1, 1, 2, 3)


class ConvDataset(PackedDataset):
    def _encode_rows(self, rows: list[TokenSequence]) -> NetworkInputs:
        return encode_packed(self._vocabulary, rows)


class ConvLayer(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.convolution = nn.Linear(3 * config.hidden_size, config.intermediate_size)
        self.down = nn.Linear(config.intermediate_size, config.hidden_size)
        self.feed_forward_norm = nn.LayerNorm(config.hidden_size, LAYER_NORM_EPSILON)

    def forward(self, states: Tensor, window_indices: Tensor) -> Tensor:
        """`states` is [tokens, hidden_size], and `window_indices` is [tokens, 3]."""
        windows = functional.embedding(window_indices, SIGNED_QUANTIZER(states)).flatten(1)
        output: Tensor = self.feed_forward_norm(states + self.down(RELU_QUANTIZER(self.convolution(windows))))
        return output


class ConvEncoder(ChannelNetwork):
    stage_options, is_packed = COMMON_STAGE_OPTIONS, True

    def __init__(self, config: NetworkConfig, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary)
        del self.position_embeddings
        self.attribute_embeddings = nn.Embedding(PACKED_ATTRIBUTE_COUNT, config.hidden_size)
        self.layers = nn.ModuleList(ConvLayer(config) for _ in range(config.layer_count))

    def _compute_states(
        self, inputs: EncoderInputs, feature_vectors: Tensor, positions: Tensor | None, run_layer: RunLayer
    ) -> list[Tensor]:
        row = inputs.inverse_indices[0]
        token_ids, indices = inputs.token_ids[row], torch.arange(len(row), device=row.device)
        # A start or end token is its own outer neighbour, so no window crosses into another sequence.
        previous_indices = indices - (token_ids != self.vocabulary.token_ids[START]).long()
        next_indices = indices + (token_ids != self.vocabulary.token_ids[END]).long()
        embeddings = functional.embedding(row, self.embed_tokens(inputs.token_ids, feature_vectors))
        layer_states = [self.input_norm(embeddings + self.attribute_embeddings(inputs.attribute_ids).sum(0))]
        for layer, dilation in zip(self.layers, cycle(DILATIONS)):
            left = right = indices
            for _ in range(dilation):
                left, right = previous_indices[left], next_indices[right]
            layer_states.append(layer(layer_states[-1], torch.stack([left, indices, right], 1)))
        return layer_states[1:]

    def _compute_token_logits(self, encoding: Encoding) -> tuple[Tensor, Tensor]:
        states = encoding.states
        queries = torch.cat([self.lm_head.transform_states(states), encoding.queries + self.state_query(states)], 1)
        keys = torch.cat([self.token_embeddings.weight, encoding.keys], 1)
        logits = functional.linear(SIGNED_QUANTIZER(queries), keys, self.lm_head.bias)
        return logits, logits


class ConvExporter(ChannelExporter):
    def _embed_source_features(self) -> str:
        graph = self._graph
        graph.add_matrix("keys", self._compute_keys())
        known_count = graph("Sub", graph("Shape", "token_ids"), graph("Shape", "feature_ids", end=1))
        known_vectors = graph.gather_rows("keys", graph("Slice", "token_ids", graph.add_constant([0]), known_count))
        return graph("Concat", known_vectors, super()._embed_source_features(), axis=0)

    def _compute_states(self, distinct_embeddings: str) -> str:
        graph, add_constant = self._graph, self._graph.add_constant
        row = graph("Reshape", "inverse_indices", add_constant([-1]))
        token_ids = graph("Gather", "token_ids", row)
        indices = graph("Range", add_constant(0), graph("Size", row), add_constant(1))

        def shift_indices(operator: str, boundary_token: str) -> str:
            is_boundary = graph("Equal", token_ids, add_constant(self._network.vocabulary.token_ids[boundary_token]))
            return graph(operator, indices, graph("Cast", graph("Not", is_boundary), to=TensorProto.INT64))

        previous_indices, next_indices = shift_indices("Sub", START), shift_indices("Add", END)
        table = self._add_weight("attribute_embeddings.weight")
        attribute_rows = (graph("Gather", "attribute_ids", add_constant(index)) for index in range(1 + NGRAM_ORDERS))
        attributes = graph("Sum", *(graph("Gather", table, ids) for ids in attribute_rows))
        states = self._apply_norm("input_norm", graph("Gather", distinct_embeddings, row), attributes)
        for index, dilation in zip(range(self._config.layer_count), cycle(DILATIONS)):
            left = right = indices
            for _ in range(dilation):
                left, right = graph("Gather", previous_indices, left), graph("Gather", next_indices, right)
            columns = (graph("Unsqueeze", column, add_constant([1])) for column in (left, indices, right))
            states = self._run_conv_layer(f"layers.{index}", states, graph("Concat", *columns, axis=1))
        return states

    def _run_conv_layer(self, name: str, states: str, window_indices: str) -> str:
        graph, matrix = self._graph, self._add_matrix(f"{name}.convolution")
        windows = graph("Flatten", graph("Gather", graph.quantize_values(states, SIGNED_QUANTIZER), window_indices))
        bias = self._add_weight(f"{name}.convolution.bias")
        intermediate = graph.matmul_quantized(windows, SIGNED_QUANTIZER, *matrix, bias)
        update = self._apply_linear(f"{name}.down", intermediate, RELU_QUANTIZER)
        return self._apply_norm(f"{name}.feed_forward_norm", states, update)

    def _compute_token_logits(self, states: str, queries: str) -> tuple[str, str]:
        keys = np.hstack([self._weights["token_embeddings.weight"], self._compute_keys()])
        matrix = self._graph.add_matrix("candidates", keys, transpose=True)
        queries = self._graph("Concat", self._transform_states("lm_head", states), queries, axis=1)
        logits = self._graph.matmul_static(queries, SIGNED_QUANTIZER, *matrix, self._add_weight("lm_head.bias"))
        return logits, logits
