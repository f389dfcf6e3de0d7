"""A beam search that decodes one hypothesis at a time, without a cache."""

import torch

from tonespell.inference.vocabulary import END, SPECIAL_TOKENS, START
from tonespell.networks.bert_fused.beam_search import BEAM_SIZE


def run_reference_beam_search(predict_log_probabilities, source_length):
    """`predict_log_probabilities` takes a prefix of ids, [1, steps]."""
    hypotheses, end_id = [(0.0, [SPECIAL_TOKENS.index(START)])], SPECIAL_TOKENS.index(END)
    for step in range(source_length * 3 // 2 + 4):
        extended = []
        for score, ids in hypotheses:
            if ids[-1] == end_id:
                extended.append((score * (step + 1) / step, [*ids, end_id]))
                continue
            increments = predict_log_probabilities(torch.tensor([ids])).tolist()
            extended += [(score + increment, [*ids, token_id]) for token_id, increment in enumerate(increments)]
        hypotheses = sorted(extended, reverse=True)[:BEAM_SIZE]
        if hypotheses[0][1][-1] == end_id:
            break
    return [token_id for token_id in hypotheses[0][1][1:] if token_id != end_id]
