"""Batched beam search over a decoder that caches its keys and values."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from tonespell.inference.vocabulary import END, START, Vocabulary
from tonespell.networks.bert_fused.bert import PADDING

BEAM_SIZE = 5
#: How many candidates extend each hypothesis. At least BEAM_SIZE.
_TOP_K = 6

#: Takes the step, the last id of each hypothesis [rows, BEAM_SIZE], and its parent's index among the previous step's
#: hypotheses [rows * BEAM_SIZE]. Returns the probabilities of the next id [rows, BEAM_SIZE, vocabulary].
type StepDecoder = Callable[[int, Tensor, Tensor], Tensor]


class DecodedStep(NamedTuple):
    token_id: int
    #: The top candidates' probabilities, renormalized because label smoothing spreads some over implausible tokens.
    probabilities: dict[int, float]


def search_beams(decode_step: StepDecoder, source_ids: Tensor, vocabulary: Vocabulary) -> Iterator[list[DecodedStep]]:
    """Yield the hypothesis of the best mean log-probability for each row, without its start and end tokens."""
    end_id = vocabulary.token_ids[END]
    lattice = _build_lattice(decode_step, source_ids, vocabulary.token_ids[START], end_id)
    rows = torch.arange(len(source_ids), device=source_ids.device)[:, None]
    beam_indices, path = torch.zeros_like(rows), []
    for parents, *outputs in reversed(lattice):
        path.append([values[rows, beam_indices] for values in outputs])
        beam_indices = parents[rows, beam_indices]
    columns = (torch.cat(steps[::-1], 1).tolist() for steps in zip(*path, strict=True))
    for ids, top_ids, probabilities in zip(*columns, strict=True):
        steps = range([*ids, end_id].index(end_id))
        yield [DecodedStep(ids[step], dict(zip(top_ids[step], probabilities[step], strict=True))) for step in steps]


def _build_lattice(decode_step: StepDecoder, source_ids: Tensor, start_id: int, end_id: int) -> list[list[Tensor]]:
    """For each step, return each hypothesis's parent and id, and that parent's top ids and their probabilities."""
    device, row_count = source_ids.device, len(source_ids)
    max_lengths = (source_ids != PADDING).sum(1, keepdim=True) * 3 // 2 + 4
    rows = torch.arange(row_count, device=device)[:, None]
    ids = torch.full((row_count, BEAM_SIZE), start_id, device=device)
    # All hypotheses start identical, so only the first may be extended.
    scores = torch.full((row_count, BEAM_SIZE), -torch.inf, device=device).index_fill(1, rows[0], 0)
    has_ended, is_row_done = torch.zeros_like(scores, dtype=torch.bool), torch.zeros_like(rows, dtype=torch.bool)
    parents, lattice = torch.zeros_like(ids), []
    for step in range(int(max_lengths.max())):
        has_ended |= step >= max_lengths
        probabilities, top_ids = decode_step(step, ids, (rows * BEAM_SIZE + parents).flatten()).topk(_TOP_K)
        # A hypothesis that has ended keeps its mean score, so that it is comparable with longer ones.
        increments = torch.where(has_ended[..., None], -torch.inf, probabilities.log())
        increments[..., 0] = torch.where(has_ended, scores / max(1, step), increments[..., 0])
        # A row is done once its best hypothesis has ended, however long the other rows take.
        increments[:, 1:] = increments[:, 1:].masked_fill(is_row_done[..., None], -torch.inf)
        scores, best = (scores[..., None] + increments).flatten(1).topk(BEAM_SIZE)
        parents = best // _TOP_K
        ids = top_ids.flatten(1).gather(1, best).masked_fill(has_ended[rows, parents], end_id)
        renormalized = probabilities / probabilities.sum(2, keepdim=True)
        lattice.append([parents, ids, top_ids[rows, parents], renormalized[rows, parents]])
        has_ended = ids == end_id
        if (is_row_done := has_ended[:, :1]).all():
            break
    return lattice
