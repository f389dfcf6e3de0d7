"""Run the Transformer on texts, or on the token sequences of a `Checker`."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor

from tonespell.inference.vocabulary import TokenSequence, restore_case
from tonespell.languages.base import Language
from tonespell.networks.bert_fused.beam_search import search_beams
from tonespell.networks.bert_fused.edit_filter import DecodedToken
from tonespell.networks.bert_fused.subword_dataset import SubwordExample, collate_subwords
from tonespell.networks.bert_fused.transformer import DropRates, Memory, Transformer
from tonespell.networks.dataset import move_to_device
from tonespell.text.grouping import group_by_size
from tonespell.text.segmentation import VERBATIM

_MAX_BATCH_SUBWORDS = 1_024
#: A longer token is no misspelled syllable, and attention to its subwords would take quadratic time.
_MAX_TOKEN_LENGTH = 20
#: Replaces a verbatim or overlong token.
_PLACEHOLDER = "X"


class DecodedSubword(NamedTuple):
    text: str
    probability: float


def decode_texts(network: Transformer, texts: Sequence[str]) -> list[list[DecodedSubword]]:
    """Return the unfiltered output for each text."""
    spans_by_text = [split_spans(text, network.config.max_span_words) for text in texts]
    distinct_spans = dict.fromkeys(span for spans in spans_by_text for span in spans)
    examples = [SubwordExample(span, network.tokenizer.encode_text(span), []) for span in distinct_spans]
    examples.sort(key=lambda example: len(example.source_ids))
    outputs: dict[str, list[DecodedSubword]] = {}
    for batch in group_by_size(examples, lambda example: len(example.source_ids), _MAX_BATCH_SUBWORDS):
        outputs.update(zip((example.source for example in batch), _decode_batch(network, batch), strict=True))
    return [[subword for span in spans for subword in outputs[span]] for spans in spans_by_text]


def split_spans(text: str, max_words: int) -> list[str]:
    """Return the fewest spans of at most `max_words` words, of nearly equal length."""
    words = text.split()
    span_count = math.ceil(len(words) / max_words)
    bounds = [0, *(len(words) * (index + 1) // span_count for index in range(span_count))]
    return [" ".join(words[start:end]) for start, end in pairwise(bounds)]


@torch.no_grad()
def _decode_batch(network: Transformer, examples: Sequence[SubwordExample]) -> Iterator[list[DecodedSubword]]:
    batch = move_to_device(collate_subwords(examples, network.vocabulary, network.config), network.device)
    memories, cache = network.encode_batch(batch, DropRates()), list[Memory]()

    def decode_step(step: int, ids: Tensor, parents: Tensor) -> Tensor:
        cache[:] = (Memory(keys.index_select(0, parents), values.index_select(0, parents)) for keys, values, _ in cache)
        logits, cache[:] = network.decode_steps(memories, ids.view(-1, 1), DropRates(), cache)
        return logits.view(*ids.shape, -1).softmax(2)

    for example, steps in zip(examples, search_beams(decode_step, batch.source_ids, network.vocabulary), strict=True):
        texts = network.tokenizer.decode_ids([step.token_id for step in steps], example.source)
        yield list(map(DecodedSubword, texts, (step.probabilities[step.token_id] for step in steps), strict=True))


def decode_subwords(network: Transformer, sequences: Sequence[TokenSequence]) -> list[list[DecodedToken]]:
    outputs = decode_texts(network, list(map(_render_sequence, sequences)))
    return [list(merge_subwords(network.vocabulary.language, subwords)) for subwords in outputs]


def _render_sequence(sequence: TokenSequence) -> str:
    """Restore the case and the spaces. The lowest bit of an attribute id tells whether a space precedes the token."""
    return "".join(
        " " * (attribute_id % 2)
        + (_PLACEHOLDER if token == VERBATIM or len(token) > _MAX_TOKEN_LENGTH else restore_case(token, attribute_id))
        for token, attribute_id in zip(sequence.tokens[1:-1], sequence.attribute_ids[1:-1], strict=True)
    )


def merge_subwords(language: Language, subwords: Sequence[DecodedSubword]) -> Iterator[DecodedToken]:
    """A token's probability is the product of those of the subwords that overlap it."""
    subword_indices = [index for index, subword in enumerate(subwords) for _ in subword.text]
    for start, end, token in language.tokenize("".join(subword.text for subword in subwords)):
        overlapping = subwords[subword_indices[start] : subword_indices[end - 1] + 1]
        yield DecodedToken(token, {token: math.prod(subword.probability for subword in overlapping)})
