"""Overlap inference, which releases the GIL, with the segmentation before it and the decoding after it."""

from collections.abc import Iterable, Iterator
from itertools import tee

from tonespell.inference.model import Corrector, Model, Prediction
from tonespell.inference.vocabulary import TokenSequence


def predict_in_order(model: Corrector, sequences: Iterable[TokenSequence]) -> Iterator[list[Prediction]]:
    """Yield the predictions for each of `sequences`, as early as `model` allows. A duplicate is predicted once."""
    sequences, lookahead = tee(sequences)
    unique = _remove_duplicates(lookahead)
    stream = model.stream_predictions(unique) if isinstance(model, Model) else iter(model.predict(unique).items())
    predictions: dict[TokenSequence, list[Prediction]] = {}
    for sequence in sequences:
        while sequence not in predictions:
            predictions.update([next(stream)])
        yield predictions[sequence]


def _remove_duplicates(sequences: Iterable[TokenSequence]) -> Iterator[TokenSequence]:
    seen: set[TokenSequence] = set()
    for sequence in sequences:
        if sequence not in seen:
            seen.add(sequence)
            yield sequence
