"""The Transformer of Vaswani et al. (2017), with the BERT attention and drop-net of Zhu et al. (2020).

Each sublayer normalizes its input (pre-norm), and one embedding matrix serves the source, the target and the output.
`nn.MultiheadAttention` cannot cache keys and values, so attention is built on `scaled_dot_product_attention`.
"""

from typing import NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from tonespell.inference.vocabulary import Vocabulary
from tonespell.networks.architecture import Loss
from tonespell.networks.base import Network
from tonespell.networks.bert_fused.bert import PADDING, load_bert
from tonespell.networks.bert_fused.subword_dataset import SubwordBatch
from tonespell.networks.bert_fused.subwords import SubwordTokenizer
from tonespell.networks.config import NetworkConfig


class DropRates(NamedTuple):
    dropout: float = 0.0
    drop_net: float = 0.0


class Memory(NamedTuple):
    """The projected states that an attention reads."""

    keys: Tensor  # [rows, heads, length, head_dim]
    values: Tensor
    mask: Tensor | None = None  # True where a query may attend to a key


#: What one decoder layer reads from the encoder, and from BERT.
type LayerMemory = tuple[Memory, Memory | None]


class Attention(nn.Module):
    def __init__(self, config: NetworkConfig, memory_size: int) -> None:
        super().__init__()
        self.head_dim, attention_size = config.head_dim, config.head_count * config.head_dim
        self.query = nn.Linear(config.hidden_size, attention_size)
        self.key = nn.Linear(memory_size, attention_size)
        self.value = nn.Linear(memory_size, attention_size)
        self.output = nn.Linear(attention_size, config.hidden_size)

    def project_memory(self, states: Tensor, mask: Tensor | None) -> Memory:
        return Memory(self._split_heads(self.key(states)), self._split_heads(self.value(states)), mask)

    def forward(self, states: Tensor, memory: Memory) -> Tensor:
        attention = functional.scaled_dot_product_attention(self._split_heads(self.query(states)), *memory)
        return cast(Tensor, self.output(attention.transpose(1, 2).flatten(2)))

    def _split_heads(self, states: Tensor) -> Tensor:
        return cast(Tensor, states.unflatten(-1, (-1, self.head_dim)).transpose(1, 2))


class FusedLayer(nn.Module):
    """Attention to the source and to BERT, then a feed-forward network. This is a whole encoder layer."""

    def __init__(self, config: NetworkConfig, bert_size: int | None) -> None:
        super().__init__()
        self.source_norm = nn.LayerNorm(config.hidden_size)
        self.source_attention = Attention(config, config.hidden_size)
        self.bert_attention = Attention(config, bert_size) if bert_size else None
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(config.hidden_size),
            nn.Linear(config.hidden_size, config.intermediate_size),
            nn.ReLU(),
            nn.Linear(config.intermediate_size, config.hidden_size),
        )

    def project_memory(self, source: Tensor, mask: Tensor, bert: tuple[Tensor, Tensor] | None) -> LayerMemory:
        bert_memory = self.bert_attention.project_memory(*bert) if self.bert_attention and bert else None
        return self.source_attention.project_memory(source, mask), bert_memory

    def forward(self, states: Tensor, memory: LayerMemory, rates: DropRates) -> Tensor:
        queries = self.source_norm(states)
        attention = self.source_attention(queries, memory[0])
        if self.bert_attention:
            attention = attention.lerp(self.bert_attention(queries, memory[1]), sample_bert_weight(rates.drop_net))
        states = states + functional.dropout(attention, rates.dropout)
        return states + functional.dropout(self.feed_forward(states), rates.dropout)


class DecoderLayer(FusedLayer):
    def __init__(self, config: NetworkConfig, bert_size: int | None) -> None:
        super().__init__(config, bert_size)
        self.target_norm = nn.LayerNorm(config.hidden_size)
        self.target_attention = Attention(config, config.hidden_size)

    def attend_to_target(self, states: Tensor, cache: Memory | None, rates: DropRates) -> tuple[Tensor, Memory]:
        """Causal self-attention. With `cache`, the memory of the earlier steps, `states` holds one step."""
        queries, steps = self.target_norm(states), torch.arange(states.shape[1], device=states.device)
        memory = self.target_attention.project_memory(queries, steps[:, None] >= steps)
        if cache:
            memory = Memory(torch.cat([cache.keys, memory.keys], 2), torch.cat([cache.values, memory.values], 2))
        return states + functional.dropout(self.target_attention(queries, memory), rates.dropout), memory


class Transformer(Network):
    stage_options = frozenset({"dropout", "drop_net"})

    def __init__(self, config: NetworkConfig, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary)
        del self.position_embeddings, self.input_norm
        self.tokenizer = SubwordTokenizer(vocabulary)
        self.bert = load_bert(config)
        bert_size = self.bert.hidden_size if self.bert else None
        self._encoder_layers = [FusedLayer(config, bert_size) for _ in range(config.layer_count)]
        self._decoder_layers = [DecoderLayer(config, bert_size) for _ in range(config.decoder_layer_count)]
        self.encoder, self.decoder = nn.ModuleList(self._encoder_layers), nn.ModuleList(self._decoder_layers)
        self.encoder_norm, self.decoder_norm = nn.LayerNorm(config.hidden_size), nn.LayerNorm(config.hidden_size)
        self.output_bias = nn.Parameter(torch.zeros(len(vocabulary.tokens)))

    @torch.no_grad()
    def initialize_weights(self) -> None:
        """The linear layers keep PyTorch's initialization."""
        self.token_embeddings.weight.normal_(std=0.5 * self.config.hidden_size**-0.5)

    @torch.no_grad()
    def initialize_bert_attention(self) -> None:
        """Call on weights that were trained without BERT. Averaging with the BERT attention then changes no output."""
        for layer in (*self._encoder_layers, *self._decoder_layers):
            assert layer.bert_attention
            for name, weight in layer.source_attention.output.named_parameters():
                weight.mul_(2)
                layer.bert_attention.output.get_parameter(name).zero_()

    def encode_batch(self, batch: SubwordBatch, rates: DropRates) -> list[LayerMemory]:
        """Return the memory of each decoder layer."""
        bert = None
        if self.bert and batch.bert_ids is not None:
            bert = self.bert.compute_states(batch.bert_ids), (batch.bert_ids != PADDING)[:, None, None]
        states, mask = self._embed_ids(batch.source_ids, 0, rates), (batch.source_ids != PADDING)[:, None, None]
        for layer in self._encoder_layers:
            states = layer(states, layer.project_memory(layer.source_norm(states), mask, bert), rates)
        states = self.encoder_norm(states)
        return [layer.project_memory(states, mask, bert) for layer in self._decoder_layers]

    def decode_steps(
        self, memories: list[LayerMemory], ids: Tensor, rates: DropRates, cache: list[Memory] | None = None
    ) -> tuple[Tensor, list[Memory]]:
        """Return the logits of the subword after each of `ids` [hypotheses, steps], and the extended `cache`.

        Consecutive hypotheses share a row of `memories`.
        """
        states, new_cache = self._embed_ids(ids, cache[0].keys.shape[2] if cache else 0, rates), []
        for index, (layer, memory) in enumerate(zip(self._decoder_layers, memories, strict=True)):
            states, target_memory = layer.attend_to_target(states, cache[index] if cache else None, rates)
            states = layer(states.view(len(memory[0].keys), -1, states.shape[2]), memory, rates).view_as(states)
            new_cache.append(target_memory)
        return functional.linear(self.decoder_norm(states), self.token_embeddings.weight, self.output_bias), new_cache

    def _embed_ids(self, ids: Tensor, first_position: int, rates: DropRates) -> Tensor:
        positions = first_position + torch.arange(ids.shape[1], device=ids.device)
        states = self.token_embeddings(ids.clamp(min=0)) * self.config.hidden_size**0.5
        return functional.dropout(states + encode_positions(positions, self.config.hidden_size), rates.dropout)


def encode_positions(positions: Tensor, size: int) -> Tensor:
    """[positions, size]: the sine and the cosine of position / 10000^(2i / size), in dimensions 2i and 2i + 1."""
    angles = positions[:, None] / 10_000 ** (torch.arange(0, size, 2, device=positions.device) / size)
    return torch.stack([angles.sin(), angles.cos()], 2).flatten(1)[:, :size]


def sample_bert_weight(drop_net: float) -> float:
    """The two attentions are averaged. With probability `drop_net`, a layer uses only one of them."""
    uniform = float(torch.rand(())) if drop_net else 0.5
    return 0.0 if uniform < drop_net / 2 else 1.0 if uniform > 1 - drop_net / 2 else 0.5


class TransformerLoss(Loss[Transformer]):
    """Label-smoothed cross-entropy, with teacher forcing."""

    def forward(self, batch: SubwordBatch) -> Tensor:
        options = self.context.options
        rates, labels = DropRates(options.dropout, options.drop_net), batch.target_ids[:, 1:].flatten()
        logits, _ = self.network.decode_steps(self.network.encode_batch(batch, rates), batch.target_ids[:, :-1], rates)
        return functional.cross_entropy(
            logits.flatten(0, 1), labels, ignore_index=PADDING, label_smoothing=options.label_smoothing
        )
