"""A variant of the BERT-fused Transformer that copies by construction, and so needs little training.

- BERT's final states are added to the encoder's input, as the paper's text says. Or else every layer of the encoder and
  the decoder attends to them, as in the configuration that it cites (Zhu et al. 2020).
- Tokens are syllables, each embedded with its spelling features.
- A pointer aligns each decoding step with a source token. The next token is a copy of that token, or is generated from
  the decoder's state and that token's features.
"""

from typing import NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from tonespell.inference.vocabulary import UNKNOWN, Vocabulary
from tonespell.networks.architecture import Loss
from tonespell.networks.base import LAYER_NORM_EPSILON, MASKED_LOGIT, FeatureNetwork
from tonespell.networks.bert_fused.bert import PADDING, load_bert
from tonespell.networks.bert_fused.syllable_dataset import SyllableBatch
from tonespell.networks.bert_fused.transformer import DropRates, sample_bert_weight
from tonespell.networks.config import NetworkConfig

#: How many of the latest output tokens are matched against the source, to align the decoder with it.
HISTORY_LENGTH = 4
#: Each [rows, heads, length, head_dim].
type KeysValues = tuple[Tensor, Tensor]


class CrossAttention(nn.Module):
    def __init__(self, config: NetworkConfig, memory_size: int) -> None:
        super().__init__()
        self.head_dim, attention_size = config.head_dim, config.head_count * config.head_dim
        self.query = nn.Linear(config.hidden_size, attention_size)
        self.key_value = nn.Linear(memory_size, 2 * attention_size)
        self.attention_output = nn.Linear(attention_size, config.hidden_size)

    def project_memory(self, memory: Tensor) -> KeysValues:
        keys, values = self.key_value(memory).unflatten(-1, (2, -1, self.head_dim)).permute(2, 0, 3, 1, 4)
        return keys, values

    def forward(self, states: Tensor, memory: KeysValues, bias: Tensor) -> Tensor:
        queries = self.query(states).unflatten(-1, (-1, self.head_dim)).transpose(1, 2)
        attention = functional.scaled_dot_product_attention(queries, *memory, bias[:, None].to(queries.dtype))
        return cast(Tensor, self.attention_output(attention.transpose(1, 2).flatten(2)))


class FusedLayer(nn.Module):
    """An encoder layer, and the base of a decoder layer."""

    def __init__(self, config: NetworkConfig, bert_size: int | None) -> None:
        super().__init__()
        self.head_dim, attention_size = config.head_dim, config.head_count * config.head_dim
        self.query_key_value = nn.Linear(config.hidden_size, 3 * attention_size)
        self.attention_output = nn.Linear(attention_size, config.hidden_size)
        self.attention_norm = nn.LayerNorm(config.hidden_size, LAYER_NORM_EPSILON)
        self.bert_attention = CrossAttention(config, bert_size) if bert_size else None
        self.up = nn.Linear(config.hidden_size, config.intermediate_size)
        self.down = nn.Linear(config.intermediate_size, config.hidden_size)
        self.feed_forward_norm = nn.LayerNorm(config.hidden_size, LAYER_NORM_EPSILON)

    def self_attend(self, states: Tensor, mask: Tensor | None, cache: KeysValues | None) -> tuple[Tensor, KeysValues]:
        projected = self.query_key_value(states).unflatten(-1, (3, -1, self.head_dim))
        queries, keys, values = projected.permute(2, 0, 3, 1, 4)
        if cache:
            keys, values = torch.cat([cache[0], keys], 2), torch.cat([cache[1], values], 2)
        attention = functional.scaled_dot_product_attention(queries, keys, values, mask)
        return self.attention_output(attention.transpose(1, 2).flatten(2)), (keys, values)

    def project_bert(self, states: Tensor | None) -> KeysValues | None:
        return self.bert_attention.project_memory(states) if self.bert_attention and states is not None else None

    def fuse_bert(
        self, attention: Tensor, states: Tensor, bert: KeysValues | None, bias: Tensor, rates: DropRates
    ) -> Tensor:
        """Average `attention` with the attention to BERT. Drop-net sometimes uses only one of them."""
        if self.bert_attention and bert:
            attention = attention.lerp(self.bert_attention(states, bert, bias), sample_bert_weight(rates.drop_net))
        return functional.dropout(attention, rates.dropout)

    def feed_forward(self, states: Tensor, rates: DropRates) -> Tensor:
        update = functional.dropout(self.down(functional.gelu(self.up(states))), rates.dropout)
        return cast(Tensor, self.feed_forward_norm(states + update))


class DecoderLayer(FusedLayer):
    def __init__(self, config: NetworkConfig, bert_size: int | None) -> None:
        super().__init__(config, bert_size)
        self.cross_attention = CrossAttention(config, config.hidden_size)
        self.cross_attention_norm = nn.LayerNorm(config.hidden_size, LAYER_NORM_EPSILON)


class Memory(NamedTuple):
    """The encoder's output."""

    source_ids: Tensor  # [rows, length]
    states: Tensor  # [rows, length, hidden_size]
    channel_queries: Tensor  # [rows, length, feature_size]
    channel_keys: Tensor  # [vocabulary, feature_size]
    embeddings: Tensor  # [extended vocabulary, hidden_size]
    subword_positions: Tensor  # [rows, subwords]: the source position of each of BERT's subwords, or PADDING
    #: For each decoder layer, the keys and values of the encoder's states and of BERT's.
    projections: list[tuple[KeysValues, KeysValues | None]]


class DecoderOutput(NamedTuple):
    """The log-probabilities of the next token, normalized over both fields together."""

    generated: Tensor  # [rows, steps, vocabulary]
    copied: Tensor  # [rows, steps, length]


class PointerGenerator(FeatureNetwork):
    stage_options = frozenset({"dropout", "drop_net"})

    def __init__(self, config: NetworkConfig, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary)
        self.bert = load_bert(config)
        bert_size = self.bert.hidden_size if self.bert and config.fusion == "attention" else None
        self.bert_input = nn.Linear(self.bert.hidden_size, config.hidden_size) if self.bert and not bert_size else None
        self.layers = nn.ModuleList(FusedLayer(config, bert_size) for _ in range(config.layer_count))
        self._decoder_layers = [DecoderLayer(config, bert_size) for _ in range(config.decoder_layer_count)]
        self.decoder = nn.ModuleList(self._decoder_layers)
        self.decoder_input_norm = nn.LayerNorm(config.hidden_size, LAYER_NORM_EPSILON)
        self.pointer = nn.Linear(config.hidden_size, config.hidden_size)
        self.decoder_output = nn.Linear(config.hidden_size, config.hidden_size)
        #: Its one action is to copy.
        self.action_head = nn.Linear(config.hidden_size, 1)
        #: The alignment logit for each position of distance, and for a match with each token of the history.
        self.alignment_weights = nn.Parameter(torch.tensor([-2.5, 3.0, 2.0, 2.0, 1.0]))

    @torch.no_grad()
    def initialize_weights(self) -> None:
        super().initialize_weights()
        # Initially the output depends on neither the decoder nor BERT.
        for name, weight in self.named_parameters():
            if name.endswith(("bert_input.weight", "bert_attention.attention_output.weight")):
                weight.zero_()
        for module in (self.pointer, self.decoder_output, self.action_head):
            module.weight.zero_()
        self.action_head.bias.fill_(5.0)

    def encode_batch(self, batch: SyllableBatch, rates: DropRates) -> Memory:
        vocabulary_size, source_ids = len(self.vocabulary.tokens), batch.source_ids.clamp(min=0)
        oov_ids = torch.full_like(batch.oov_feature_ids[:, 0], self.vocabulary.token_ids[UNKNOWN])
        token_ids = torch.cat([torch.arange(vocabulary_size, device=self.device), oov_ids])
        feature_vectors = self.embed_features(torch.cat([self.vocabulary_feature_ids, batch.oov_feature_ids]))
        embeddings = self.embed_tokens(token_ids, feature_vectors)
        positions = torch.arange(source_ids.shape[1], device=self.device)
        states = functional.embedding(source_ids, embeddings) + self.attribute_embeddings(batch.attribute_ids)
        states = states + self.position_embeddings(positions)

        bert_states, subword_positions = None, source_ids[:, :0]
        if self.bert and (subwords := batch.subwords):
            bert_states, subword_positions = self.bert.compute_states(subwords.ids), subwords.first_token
            if self.bert_input:  # Each token receives the mean state of its word's subwords.
                column = positions[:, None]
                is_in_word = (subwords.first_token[:, None] <= column) & (column <= subwords.last_token[:, None])
                pooling_weights = is_in_word / is_in_word.sum(2, keepdim=True).clamp(min=1)
                states = states + self.bert_input(pooling_weights @ bert_states)

        states = functional.dropout(self.input_norm(states), rates.dropout)
        mask = (batch.source_ids != PADDING)[:, None, None]
        bert_bias = self.alignment_weights[0] * (subword_positions[:, None] - positions[:, None]).abs()
        bert_bias = _mask_padding(bert_bias, subword_positions)
        for layer in self.layers:
            assert isinstance(layer, FusedLayer)
            attention, _ = layer.self_attend(states, mask, None)
            attention = layer.fuse_bert(attention, states, layer.project_bert(bert_states), bert_bias, rates)
            states = layer.feed_forward(layer.attention_norm(states + attention), rates)
        projections = [
            (layer.cross_attention.project_memory(states), layer.project_bert(bert_states))
            for layer in self._decoder_layers
        ]
        queries = self.compute_channel_queries(functional.embedding(source_ids, feature_vectors))
        keys = feature_vectors[:vocabulary_size]
        return Memory(batch.source_ids, states, queries, keys, embeddings, subword_positions, projections)

    def decode_steps(
        self, memory: Memory, histories: Tensor, steps: Tensor, rates: DropRates, cache: list[KeysValues] | None = None
    ) -> tuple[DecoderOutput, list[KeysValues]]:
        """Predict the token after each of `histories` [rows, steps, HISTORY_LENGTH], and return the extended cache.

        With `cache`, the keys and values of all earlier steps, the second dimension holds one step of each hypothesis.
        """
        prior = self._compute_alignment_prior(memory.source_ids, histories, steps)
        bert_bias = prior.gather(2, memory.subword_positions.clamp(min=0)[:, None].expand(-1, prior.shape[1], -1))
        bert_bias = _mask_padding(bert_bias, memory.subword_positions)
        states = functional.embedding(histories[..., 0].clamp(min=0), memory.embeddings)
        states = states + self.position_embeddings(steps.clamp(max=self.position_embeddings.num_embeddings - 1))
        states, new_cache = functional.dropout(self.decoder_input_norm(states), rates.dropout), []
        for index, (layer, (source, bert)) in enumerate(zip(self._decoder_layers, memory.projections, strict=True)):
            if cache is None:
                attention, keys_values = layer.self_attend(states, steps[:, None] >= steps, None)
            else:
                layer_cache = cache[index] if cache else None
                attention, keys_values = layer.self_attend(states.flatten(0, 1)[:, None], None, layer_cache)
            states = layer.attention_norm(states + functional.dropout(attention.view_as(states), rates.dropout))
            attention = layer.fuse_bert(layer.cross_attention(states, source, prior), states, bert, bert_bias, rates)
            states = layer.feed_forward(layer.cross_attention_norm(states + attention), rates)
            new_cache.append(keys_values)
        return self._predict_tokens(memory, states, prior), new_cache

    def _compute_alignment_prior(self, source_ids: Tensor, histories: Tensor, steps: Tensor) -> Tensor:
        """[rows, steps, length]: logits that favour a source position near the step, whose history matches."""
        distances = (torch.arange(source_ids.shape[1], device=self.device) - (steps[:, None] + 1)).abs()
        source_histories = build_histories(functional.pad(source_ids[:, :-1], (1, 0), value=PADDING))[:, None]
        matches = (histories[:, :, None] == source_histories) & (source_histories != PADDING)
        prior = self.alignment_weights[0] * distances + (matches * self.alignment_weights[1:]).sum(3)
        return _mask_padding(prior, source_ids)

    def _predict_tokens(self, memory: Memory, states: Tensor, prior: Tensor) -> DecoderOutput:
        pointer_logits = prior + self.pointer(states) @ memory.states.mT * self.config.hidden_size**-0.5
        log_alignment = pointer_logits.float().log_softmax(2)
        alignment = log_alignment.exp()
        states = alignment @ memory.states + self.decoder_output(states)
        context_logits = self.lm_head(states, self.token_embeddings.weight).float()
        queries = alignment @ memory.channel_queries + self.state_query(states)
        channel_logits = functional.linear(queries, memory.channel_keys)
        # A copy is scored by the context like any other token, as <unknown> if it is out of vocabulary.
        is_known = (memory.source_ids >= 0) & (memory.source_ids < len(memory.channel_keys))
        source_ids = torch.where(is_known, memory.source_ids, self.vocabulary.token_ids[UNKNOWN])
        source_ids = source_ids[:, None].expand_as(alignment)
        copied = log_alignment + context_logits.gather(2, source_ids) + self.action_head(states)
        # The channel favours the aligned token itself, so generating it is penalized and left to copying.
        generated = (context_logits + channel_logits).scatter_add(2, source_ids, (1.001 - alignment.detach()).log() * 3)
        log_total = torch.logaddexp(generated.logsumexp(2, keepdim=True), copied.logsumexp(2, keepdim=True))
        return DecoderOutput(generated - log_total, copied - log_total)


def build_histories(token_ids: Tensor) -> Tensor:
    """[rows, length, HISTORY_LENGTH]: each token and those before it, the latest first."""
    return functional.pad(token_ids, (HISTORY_LENGTH - 1, 0), value=PADDING).unfold(1, HISTORY_LENGTH, 1).flip(2)


def _mask_padding(logits: Tensor, key_ids: Tensor) -> Tensor:
    return logits.masked_fill((key_ids == PADDING)[:, None], MASKED_LOGIT)


class PointerLoss(Loss[PointerGenerator]):
    """Label-smoothed cross-entropy, for a token that may be generated or copied."""

    def forward(self, batch: SyllableBatch) -> Tensor:
        network, options = self.network, self.context.options
        rates, labels = DropRates(options.dropout, options.drop_net), batch.target_ids[:, 1:]
        histories = build_histories(batch.target_ids[:, :-1])
        steps = torch.arange(labels.shape[1], device=labels.device)
        (generated, copied), _ = network.decode_steps(network.encode_batch(batch, rates), histories, steps, rates)
        matches_source = labels[:, :, None] == batch.source_ids[:, None]
        is_known = (labels >= 0) & (labels < generated.shape[2])
        # An out-of-vocabulary label that cannot be copied is generated as <unknown>, which never becomes an edit.
        label_ids = torch.where(is_known, labels, network.vocabulary.token_ids[UNKNOWN])
        label_generated = generated.gather(2, label_ids[..., None])[..., 0]
        log_likelihoods = torch.logaddexp(
            label_generated.masked_fill(~is_known & matches_source.any(2), MASKED_LOGIT),
            copied.masked_fill(~matches_source, MASKED_LOGIT).logsumexp(2),
        )
        return -log_likelihoods.lerp(generated.mean(2), options.label_smoothing)[labels != PADDING].mean()
