"""The language-independent part of generating synthetic errors in clean text."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate
from random import Random
from typing import Any, ClassVar, NamedTuple

from tonespell.edits import Edit, remove_overlaps
from tonespell.errors import TonespellError

type Span = tuple[int, int]
_MAX_ATTEMPTS = 24
_MAX_CORRUPTION_TOKENS = 4


class NoiseProfile(NamedTuple):
    """The default fraction of tokens to corrupt, and the relative weight of each error label."""

    rate: float
    weights: Mapping[str, float]


class Corruption(NamedTuple):
    """The text that replaces the next `token_count` tokens."""

    text: str
    token_count: int = 1


class WeightedSampler:
    def __init__(self, items: Sequence[str], weights: Sequence[float]) -> None:
        self._items = items
        self._cumulative_weights = list(accumulate(weights))
        self.total_weight = self._cumulative_weights[-1] if items else 0.0

    def sample_item(self, rng: Random) -> str:
        """Return a random item, or an empty string if there are no items."""
        return rng.choices(self._items, cum_weights=self._cumulative_weights)[0] if self._items else ""


class NoiseGenerator(ABC):
    profiles: ClassVar[Mapping[str, NoiseProfile]]
    #: The method for each public error label. It corrupts a prefix of the given tokens, or returns None if it cannot.
    methods_by_label: ClassVar[Mapping[str, Callable[[Any, list[str], Random], Corruption | None]]]

    def __init__(self, profile: str) -> None:
        if profile not in self.profiles:
            raise TonespellError(f"unknown noise profile {profile!r}: use {', '.join(self.profiles)}")
        self.profile = profile
        self.rate, weights = self.profiles[profile]
        self._labels = WeightedSampler(list(weights), list(weights.values()))

    @abstractmethod
    def find_corruptible_spans(self, sentence: str) -> list[Span]: ...

    @abstractmethod
    def get_error_weight(self, surface_form: str, index: int) -> float:
        """Return the relative probability of an error in the corruptible token at `index`."""

    @abstractmethod
    def get_adjacent_tokens(self, sentence: str, spans: Sequence[Span]) -> list[str]:
        """Return the normalized tokens at `spans`, up to the first that is not adjacent to its predecessor."""

    def render_corruption(self, text: str, original: str) -> str:
        """Return the surface form of the normalized `text` as a replacement for `original`."""
        return text

    def generate_errors(self, sentence: str, rng: Random, rate: float) -> list[Edit]:
        """Return edits that corrupt about `rate` of the tokens. At a rate of 1, each token is attempted once."""
        spans = self.find_corruptible_spans(sentence)
        error_count = sum(rng.random() < rate for _ in spans)
        if not error_count:
            return []
        weights = (self.get_error_weight(sentence[start:end], index) for index, (start, end) in enumerate(spans))
        cumulative_weights = list(accumulate(weights))
        edits: dict[int, Edit] = {}
        # Labels are sampled first and positions are retried, so that the label frequencies match the profile.
        for label_index, label in enumerate([self._labels.sample_item(rng) for _ in range(error_count)]):
            for _ in range(1 if rate >= 1 else _MAX_ATTEMPTS):
                index = label_index if rate >= 1 else rng.choices(range(len(spans)), cum_weights=cumulative_weights)[0]
                if index in edits:
                    continue
                tokens = self.get_adjacent_tokens(sentence, spans[index : index + _MAX_CORRUPTION_TOKENS])
                if corruption := self.methods_by_label[label](self, tokens, rng):
                    start, end = spans[index][0], spans[index + corruption.token_count - 1][1]
                    original = sentence[start:end]
                    if (replacement := self.render_corruption(corruption.text, original)) != original:
                        edits[index] = Edit(start, end, original, replacement, 1.0, label)
                        break
        return remove_overlaps(edits.values())
