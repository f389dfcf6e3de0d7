"""Align an encoder-decoder's output with its input, and keep the differences that can be spelling corrections.

Predictions then become edits as any model's do. That step inserts no word, deletes only a doubled one, and replaces a
word only with one that it can be a misspelling of. So a dropped or hallucinated clause never reaches the user.
"""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from tonespell.inference.model import Prediction
from tonespell.inference.vocabulary import KEEP, TokenSequence, is_capitalized
from tonespell.languages.base import Language
from tonespell.networks.labels import label_sequence
from tonespell.text.alignment import align_tokens


class DecodedToken(NamedTuple):
    token: str
    #: The probabilities of `token` and of its alternatives.
    candidates: dict[str, float]


def filter_edits(language: Language, sequence: TokenSequence, output: Sequence[DecodedToken]) -> Iterator[Prediction]:
    source, target = sequence.tokens[1:-1], [step.token for step in output]
    labels, shift = label_sequence(sequence, target).labels[1:], 0
    for start, end, replacement in align_tokens(source, target):
        # A deletion takes the confidence of the token that follows it.
        steps = output[start + shift : start + shift + max(1, len(replacement))] or output[-1:]
        shift += len(replacement) - (end - start)
        label = labels[start]
        if start == end or not steps or label is None or label == KEEP or _is_proper_name(language, sequence, start):
            continue
        confidence = fmean(step.candidates[step.token] for step in steps)
        candidates = [(label, confidence)]
        # An alternative would replace a label that the language rejects, but this filter must only remove edits.
        is_substitution = end - start == len(replacement) == 1 and language.is_word(replacement[0])
        if is_substitution and language.classify_edit(source[start], replacement[0], ""):
            candidates += [
                (token, min(probability, confidence))
                for token, probability in steps[0].candidates.items()
                if token not in (label, source[start])
            ]
        yield Prediction(start, False, candidates)


def _is_proper_name(language: Language, sequence: TokenSequence, index: int) -> bool:
    """Whether a token is a valid, capitalized syllable that is not the first, in a sequence that has lower case."""
    tokens, attribute_ids = sequence
    if index == 0 or not is_capitalized(attribute_ids[index + 1]) or not language.is_word(tokens[index + 1]):
        return False
    return not all(is_capitalized(attribute_ids[i]) for i, token in enumerate(tokens) if token.isalpha())
