"""Factors on a candidate's odds, for where real text differs from the generated errors that models are trained on."""

import math
from collections.abc import Sequence

from tonespell.languages.ngrams import hash_ngrams, hash_tokens, load_ngram_counts

#: The limit on a language's own factor, which bounds the positions that are worth decoding.
MAX_PRIOR_FACTOR = 40
#: For a name or a regional word, and for an accidental repetition or a broken word.
HIGH_RISK_FACTOR, OBVIOUS_ERROR_FACTOR = 1 / 8, 4
_REDUPLICATION_FACTORS = {"zh": 1 / 3, "vi": 1 / 8}
#: Bounds on the log count of a doubled phrase, and on that of a doubled token relative to the token's own.
_MAX_ACCIDENT_LOG_COUNT, _MIN_REDUPLICATION_LOG_COUNT = 1.5, 3.4
_MAX_ACCIDENT_LOG_RATIO, _MIN_REDUPLICATION_LOG_RATIO = -7.2, -6.4
#: A rarer token can be reduplicated, as measure words are, although the training text never has it so.
_MIN_TOKEN_LOG_COUNT = 11.5


def scale_odds(probability: float, factor: float) -> float:
    return factor * probability / (factor * probability + max(0, 1 - probability))


def temper_penalty(factor: float, other_error_count: float) -> float:
    """Move a factor below 1 towards 1 where the sentence has other errors, as the models' training examples do."""
    return factor if factor >= 1 else math.pow(factor, 1 / (1 + (other_error_count / 2) ** 2))


def get_repetition_factor(language_code: str, phrase: Sequence[str]) -> float:
    """Return the factor for deleting a repetition of `phrase`, by how often the training text repeats it.

    的的 and 继续继续 are accidents, and 聊聊, 非常非常 and xanh xanh are reduplications.
    """
    counts, hashes = load_ngram_counts(language_code), hash_tokens([*phrase[-2:], phrase[0]])[:, None]
    log_count = counts.get_log_counts(hash_ngrams(*hashes)).item()
    if len(phrase) > 1:
        is_reduplication, is_accident = log_count >= _MIN_REDUPLICATION_LOG_COUNT, log_count <= _MAX_ACCIDENT_LOG_COUNT
    else:
        token_log_count = counts.get_log_counts(hash_ngrams(hashes[0])).item()
        log_ratio = log_count - token_log_count
        is_reduplication = log_ratio >= _MIN_REDUPLICATION_LOG_RATIO
        is_accident = log_ratio <= _MAX_ACCIDENT_LOG_RATIO and token_log_count >= _MIN_TOKEN_LOG_COUNT
    if is_reduplication:
        return _REDUPLICATION_FACTORS[language_code]
    return OBVIOUS_ERROR_FACTOR if is_accident else 1
