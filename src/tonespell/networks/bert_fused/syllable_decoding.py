"""Run the pointer-generator on token sequences."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from tonespell.inference.vocabulary import TokenSequence
from tonespell.networks.bert_fused.beam_search import BEAM_SIZE, search_beams
from tonespell.networks.bert_fused.bert import PADDING
from tonespell.networks.bert_fused.edit_filter import DecodedToken
from tonespell.networks.bert_fused.pointer_generator import HISTORY_LENGTH, DecoderOutput, KeysValues, PointerGenerator
from tonespell.networks.bert_fused.syllable_dataset import collate_syllables
from tonespell.networks.bert_fused.transformer import DropRates
from tonespell.networks.dataset import move_to_device


@torch.no_grad()
def decode_syllables(network: PointerGenerator, sequences: Sequence[TokenSequence]) -> list[list[DecodedToken]]:
    batch, oov_tokens = collate_syllables([(source, ()) for source in sequences], network.vocabulary, network.config)
    batch, tokens = move_to_device(batch, network.device), network.vocabulary.tokens + oov_tokens
    memory, cache = network.encode_batch(batch, DropRates()), list[KeysValues]()
    histories = batch.source_ids.new_full((len(sequences), BEAM_SIZE, HISTORY_LENGTH), PADDING)

    def decode_step(step: int, ids: Tensor, parents: Tensor) -> Tensor:
        nonlocal cache, histories
        histories = torch.cat([ids[..., None], histories.flatten(0, 1)[parents].view_as(histories)[..., :-1]], 2)
        cache = [(keys[parents], values[parents]) for keys, values in cache]
        output, cache = network.decode_steps(memory, histories, ids.new_tensor([step]), DropRates(), cache)
        return merge_probabilities(output, batch.source_ids, len(tokens))

    return [
        [DecodedToken(tokens[token_id], {tokens[i]: value for i, value in top.items()}) for token_id, top in steps]
        for steps in search_beams(decode_step, batch.source_ids, network.vocabulary)
    ]


def merge_probabilities(output: DecoderOutput, source_ids: Tensor, extended_vocabulary_size: int) -> Tensor:
    """Sum the probabilities of generating and of copying each token."""
    generated = functional.pad(output.generated.exp(), (0, extended_vocabulary_size - output.generated.shape[2]))
    return generated.scatter_add_(2, source_ids.clamp(min=0)[:, None].expand_as(output.copied), output.copied.exp())
