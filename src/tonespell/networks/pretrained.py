"""Initialize a network from a Hugging Face masked language model of the BERT or RoBERTa family."""

import torch
import transformers
from torch import Tensor
from transformers import AutoModelForMaskedLM, AutoTokenizer, PreTrainedTokenizerBase

from tonespell.errors import TonespellError
from tonespell.inference.model import WINDOW_SIZE
from tonespell.inference.vocabulary import END, MASK, SPECIAL_TOKENS, START, UNKNOWN, TokenSequence, Vocabulary
from tonespell.networks.base import Network
from tonespell.networks.channel.model import ChannelNetwork
from tonespell.networks.config import MAX_SEQUENCE_LENGTH, NetworkConfig, NetworkKind
from tonespell.networks.encoder import EncoderInputs
from tonespell.networks.registry import create_network

_LAYER_NAMES = {
    "attention_output": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "up": "intermediate.dense",
    "down": "output.dense",
    "feed_forward_norm": "output.LayerNorm",
}
_BERT_HEAD = ("cls.predictions.transform.dense", "cls.predictions.transform.LayerNorm", "cls.predictions.bias")
_ROBERTA_HEAD = ("lm_head.dense", "lm_head.layer_norm", "lm_head.bias")
_HEAD_NAMES = {"bert": _BERT_HEAD, "roberta": _ROBERTA_HEAD, "xlm-roberta": _ROBERTA_HEAD}
_SPECIAL_TOKEN_NAMES = {UNKNOWN: "unk", START: "cls", END: "sep", MASK: "mask"}


@torch.no_grad()
def load_pretrained(
    name: str, vocabulary: Vocabulary, kind: NetworkKind = "channel", max_layers: int | None = None
) -> Network:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModelForMaskedLM.from_pretrained(name)
    except (OSError, ValueError) as error:
        reason = str(error).splitlines()[0]
        raise TonespellError(f"{name}: cannot be loaded as a masked language model: {reason}") from error
    model_type = model.config.model_type
    if model_type not in _HEAD_NAMES:
        raise TonespellError(f"{name}: a {model_type} model: use one of {', '.join(_HEAD_NAMES)}")
    config = NetworkConfig(
        kind=kind,
        layer_count=min(max_layers or model.config.num_hidden_layers, model.config.num_hidden_layers),
        hidden_size=model.config.hidden_size,
        head_count=model.config.num_attention_heads,
        head_dim=model.config.hidden_size // model.config.num_attention_heads,
        intermediate_size=model.config.intermediate_size,
    )
    network = create_network(config, vocabulary)
    weights = _convert_weights(model, [_find_subword_ids(tokenizer, token) for token in vocabulary.tokens])
    network.load_state_dict(weights, strict=False)
    if isinstance(network, ChannelNetwork):
        if model_type != "bert":
            _stabilize_roberta(network)
        _center_final_states(network)
    network.initialize_derived_weights()
    return network


def _find_subword_ids(tokenizer: PreTrainedTokenizerBase, token: str) -> list[int]:
    """Use the casing with the fewest subwords, since a name may be in the vocabulary only when capitalized."""
    if token in _SPECIAL_TOKEN_NAMES:
        return [getattr(tokenizer, f"{_SPECIAL_TOKEN_NAMES[token]}_token_id")]
    encodings = [tokenizer.encode(text, add_special_tokens=False) for text in (token, token.title(), token.upper())]
    shortest = min(encodings, key=lambda ids: len(ids) + 9 * (tokenizer.unk_token_id in ids))
    return shortest or _find_subword_ids(tokenizer, UNKNOWN)


def _convert_weights(model: transformers.PreTrainedModel, subword_ids: list[list[int]]) -> dict[str, Tensor]:
    source = model.state_dict() | model.base_model.state_dict()
    # RoBERTa counts positions from after its padding index.
    offset = 0 if model.config.model_type == "bert" else model.config.pad_token_id + 1
    positions = source["embeddings.position_embeddings.weight"][offset : offset + MAX_SEQUENCE_LENGTH]
    embeddings = source["embeddings.word_embeddings.weight"]
    weights = {
        "token_embeddings.weight": torch.stack([embeddings[ids].mean(0) for ids in subword_ids]),
        "position_embeddings.weight": positions + source["embeddings.token_type_embeddings.weight"][0],
    }
    dense, norm, bias = _HEAD_NAMES[model.config.model_type]
    module_names = {"input_norm": "embeddings.LayerNorm"}
    for head in ("lm_head", "insertion_head"):
        module_names |= {f"{head}.dense": dense, f"{head}.norm": norm}
        # A token of several subwords is rarer than any of them.
        weights[f"{head}.bias"] = torch.stack([source[bias][ids].mean() - 3 * (len(ids) > 1) for ids in subword_ids])
    for index in range(model.config.num_hidden_layers):
        layer, source_layer = f"layers.{index}", f"encoder.layer.{index}"
        module_names |= {f"{layer}.{new}": f"{source_layer}.{old}" for new, old in _LAYER_NAMES.items()}
        for suffix in ("weight", "bias"):
            names = (f"{source_layer}.attention.self.{role}.{suffix}" for role in ("query", "key", "value"))
            weights[f"{layer}.query_key_value.{suffix}"] = torch.cat([source[name] for name in names])
    for suffix in ("weight", "bias"):
        weights |= {f"{new}.{suffix}": source[f"{old}.{suffix}"] for new, old in module_names.items()}
    return weights


def _stabilize_roberta(network: ChannelNetwork) -> None:
    """Without this, the initial losses are so large that training collapses all tokens to the same state."""
    embeddings, token_ids = network.token_embeddings.weight, network.vocabulary.token_ids
    # The embeddings share a large mean, which only shifts every logit to where bfloat16 is imprecise.
    network.position_embeddings.weight += embeddings.mean(0)
    embeddings -= embeddings.mean(0)
    # RoBERTa has subwords for any word, so its unknown token is almost untrained. Its mask token is a substitute.
    embeddings[token_ids[UNKNOWN]] = embeddings[token_ids[MASK]]
    logits = network.lm_head(_compute_final_states(network, [UNKNOWN])[0], embeddings)
    network.lm_head.bias[token_ids[UNKNOWN]] += logits.max() - logits[token_ids[UNKNOWN]]


def _center_final_states(network: ChannelNetwork) -> None:
    """Move the final states' mean into the biases of the heads. Left in the states, it makes every step overshoot."""
    mean = _compute_final_states(network, network.vocabulary.tokens[len(SPECIAL_TOKENS) :][:WINDOW_SIZE]).mean(0)
    network.attention_layers[-1].feed_forward_norm.bias.sub_(mean)
    for head in (network.lm_head.dense, network.insertion_head.dense, network.state_query, network.action_head):
        head.bias.add_(head.weight @ mean)


def _compute_final_states(network: ChannelNetwork, tokens: list[str]) -> Tensor:
    inputs = network.vocabulary.encode_batch([TokenSequence((START, *tokens, END), bytes(len(tokens) + 2))])
    return network.encode_inputs(EncoderInputs.from_arrays(inputs))[0].states[1:-1]
