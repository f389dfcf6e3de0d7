"""Encode tokens as the ids that a network reads, and name the candidates that it predicts."""

from array import array
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import chain, count, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tonespell.languages.base import Language
from tonespell.languages.ngrams import Hashes, hash_tokens
from tonespell.text.segmentation import Tokens

type Integers = NDArray[np.int64]
type Floats = NDArray[np.float32]
type Booleans = NDArray[np.bool_]

#: The candidates that are not tokens. SWAP and JOIN also apply to the next token.
KEEP, DELETE, SWAP, JOIN, SPLIT = ACTIONS = ("<keep>", "<delete>", "<swap>", "<join>", "<split>")
UNKNOWN, START, END, MASK = SPECIAL_TOKENS = ("<unknown>", "<start>", "<end>", "<mask>")
ERROR_SOURCES = ("typing", "ocr", "speech")
#: An attribute id encodes a token's error source, its case (4 values), and whether a space precedes it (2 values).
ATTRIBUTES_PER_SOURCE = 8
ATTRIBUTE_COUNT = len(ERROR_SOURCES) * ATTRIBUTES_PER_SOURCE
MAX_FEATURES = 24


class TokenSequence(NamedTuple):
    """The normalized tokens that a network reads together, including START and END."""

    tokens: tuple[str, ...]
    attribute_ids: bytes


class NetworkInputs(NamedTuple):
    """A batch. Each unique token is encoded once, and `inverse_indices` maps the positions to those rows."""

    token_ids: Integers  # [unique tokens]
    feature_ids: Integers  # [unique tokens, MAX_FEATURES], padded with 0
    inverse_indices: Integers  # [batch_size, length]
    attribute_ids: Integers  # [batch_size, length]


def build_sequence(tokens: Tokens, error_source: str) -> TokenSequence:
    base_id = ERROR_SOURCES.index(error_source) * ATTRIBUTES_PER_SOURCE
    attribute_ids = map(_encode_attributes, repeat(base_id), ["", *tokens.leading_whitespace[1:]], tokens.surface_forms)
    return TokenSequence((START, *tokens.normalized, END), bytes((base_id, *attribute_ids, base_id)))


@lru_cache(maxsize=1 << 16)
def _encode_attributes(base_id: int, leading_whitespace: str, word: str) -> int:
    suffix = word[1:]  # The cases are lower, title, upper and mixed.
    case = 0 if not word[0].isupper() else 2 if suffix.isupper() else 1 if suffix == suffix.lower() else 3
    # Chinese lines wrap in the middle of a word, so a line break there is not a space.
    has_space = bool(leading_whitespace) and not (word[0] > "\u2e7f" and leading_whitespace.strip(" ") != "")
    return base_id + 2 * case + has_space


def stack_attribute_ids(sequences: Iterable[TokenSequence], padding: bytes = b"") -> Integers:
    return np.frombuffer(padding.join(attribute_ids for _, attribute_ids in sequences), np.uint8).astype(np.int64)


def is_capitalized(attribute_id: Any) -> Any:
    """Accepts a scalar or an array."""
    return attribute_id % ATTRIBUTES_PER_SOURCE >= 2


def restore_case(token: str, attribute_id: int) -> str:
    return (token, token.capitalize(), token.upper(), token.capitalize())[attribute_id % ATTRIBUTES_PER_SOURCE // 2]


def list_features(language: Language, token: str) -> list[str]:
    return [f"={token}"] if token in SPECIAL_TOKENS else [f"={token}", *language.extract_features(token)]


class Vocabulary:
    """The tokens that have an embedding, and the features that also represent out-of-vocabulary (OOV) tokens."""

    def __init__(self, language: Language, tokens: Sequence[str], features: Sequence[str]) -> None:
        self.language, self.tokens, self.features = language, list(tokens), list(features)
        self.candidates = [*ACTIONS, *tokens]
        self.candidate_ids = {candidate: index for index, candidate in enumerate(self.candidates)}
        self.token_ids = {token: index for index, token in enumerate(tokens)}
        self._feature_ids = {feature: index for index, feature in enumerate(features, 1)}
        self._encode_cached = lru_cache(maxsize=1 << 16)(self._encode_token)

    def __reduce__(self) -> tuple[type[Vocabulary], tuple[Language, list[str], list[str]]]:
        """Pickle without the cache, for worker processes."""
        return Vocabulary, (self.language, self.tokens, self.features)

    def encode_tokens(self, tokens: Iterable[str]) -> tuple[Integers, Integers]:
        """Return token ids [tokens] and feature ids [tokens, MAX_FEATURES]."""
        rows = np.frombuffer(b"".join(map(self._encode_cached, tokens)), np.intc).reshape(-1, 1 + MAX_FEATURES)
        return rows[:, 0].astype(np.int64), rows[:, 1:].astype(np.int64)

    def encode_batch(self, sequences: Sequence[TokenSequence]) -> NetworkInputs:
        """Encode sequences of equal length."""
        tokens = list(chain.from_iterable(tokens for tokens, _ in sequences))
        unique, shape = dict(zip(dict.fromkeys(tokens), count())), (len(sequences), -1)
        indices = np.fromiter(map(unique.__getitem__, tokens), np.int64, len(tokens)).reshape(shape)
        return NetworkInputs(*self.encode_tokens(unique), indices, stack_attribute_ids(sequences).reshape(shape))

    def index_tokens(self, tokens: Sequence[str]) -> tuple[Integers, list[str]]:
        """Return the token ids, and the unique OOV tokens, whose ids follow those of the vocabulary."""
        ids = np.fromiter(map(self.token_ids.get, tokens, repeat(-1)), np.int64, len(tokens))
        indices, oov_ids = np.flatnonzero(ids < 0).tolist(), dict[str, int]()
        ids[indices] = [oov_ids.setdefault(tokens[index], len(self.tokens) + len(oov_ids)) for index in indices]
        return ids, list(oov_ids)

    @cached_property
    def hashes(self) -> Hashes:
        return hash_tokens(self.tokens)

    def _encode_token(self, token: str) -> bytes:
        feature_ids = list(filter(None, map(self._feature_ids.get, list_features(self.language, token))))
        padded = (feature_ids + [0] * MAX_FEATURES)[:MAX_FEATURES]
        return array("i", [self.token_ids.get(token, self.token_ids[UNKNOWN]), *padded]).tobytes()
