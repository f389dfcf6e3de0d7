from dataclasses import replace
from random import Random

import numpy as np
import pytest

from tonespell.inference.candidates import TOP_K, Ranking
from tonespell.inference.model import Model
from tonespell.inference.prediction_cache import CachedModel
from tonespell.inference.streaming import predict_in_order
from tonespell.inference.vocabulary import ACTIONS, END, SPECIAL_TOKENS, START, TokenSequence, Vocabulary
from tonespell.languages import LANGUAGES

TOKENS = [*"abcdefgh", *SPECIAL_TOKENS]


def score_batches(batches):
    """Propose each of the first eight tokens as its own replacement."""
    for batch in batches:
        token_ids = batch.token_ids[batch.inverse_indices].ravel()
        positions = np.flatnonzero(token_ids < 8)
        candidate_ids = (token_ids[positions, None] + len(ACTIONS)).repeat(TOP_K, 1)
        ranking = Ranking(positions, candidate_ids, np.eye(1, TOP_K, dtype=np.float32).repeat(len(positions), 0))
        yield ranking, Ranking(*(column[:0] for column in ranking))


MODEL = Model(Vocabulary(LANGUAGES["vi"], TOKENS, []), score_batches)


def generate_sequences(count):
    rng = Random(count)
    bodies = (rng.choices(TOKENS[:8], k=rng.randint(1, 12)) for _ in range(count))
    return [TokenSequence((START, *body, END), bytes(len(body) + 2)) for body in bodies]


@pytest.mark.parametrize("model", [MODEL, replace(MODEL, is_packed=True), CachedModel(MODEL, 10)])
@pytest.mark.parametrize("count", [0, 1, 700])
def test_predictions_follow_the_order_of_the_sequences_with_their_duplicates(model, count):
    sequences = generate_sequences(count)
    predicted = [[item.candidates[0][0] for item in items] for items in predict_in_order(model, iter(sequences))]
    assert predicted == [list(sequence.tokens[1:-1]) for sequence in sequences]


def test_packed_model_yields_before_it_has_read_every_sequence():
    sequences = iter(generate_sequences(1_000))
    next(predict_in_order(replace(MODEL, is_packed=True), sequences))
    assert len(list(sequences)) > 500
