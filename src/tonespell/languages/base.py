"""The interface that a language implements for inference, training and noise generation."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar, NamedTuple, Protocol

from tonespell.languages.noise import NoiseGenerator
from tonespell.text.segmentation import Token, Tokens, split_sentences

_DIGITS = re.compile(r"\d+")


class Misspelling(NamedTuple):
    start: int
    end: int
    replacement: str
    kind: str
    #: Of the kind "unknown". It may be lazy, and is read only if no correction supersedes the misspelling.
    alternatives: Iterable[str] = ()


class WritingStyle(Protocol):
    """The spelling conventions of one text, which replacements follow."""

    def render_replacement(self, target: str, sentence: str, start: int, end: int) -> str:
        """Return the surface form of the normalized `target` as a replacement for `sentence[start:end]`."""

    def find_style_violations(self, sentence: str) -> Iterator[tuple[int, int, str]]:
        """Yield the start, end and replacement of each span that violates the required style, if one is set."""


class Language(ABC):
    """Parameters named `token` or `target` are normalized tokens, unless their type is `Token`."""

    code: ClassVar[str]
    #: Joins tokens into running text. To branch on the writing system, use `is_space_delimited`.
    separator: ClassVar[str]
    #: Whether spaces separate tokens, so that a space can be missing or extra.
    is_space_delimited: ClassVar[bool]
    #: The fewest tokens in a term that is extracted from a corpus.
    min_term_length: ClassVar[int]
    #: The fewest tokens in an n-gram that identifies a term, even with one token wrong.
    min_distinctive_ngram_length: ClassVar[int]
    #: The metric by which corrections in this language are validated.
    primary_metric: ClassVar[str]
    style_names: ClassVar[tuple[str, ...]]
    noise_class: ClassVar[type[NoiseGenerator]]

    @abstractmethod
    def contains_script(self, sentence: str) -> bool: ...

    @abstractmethod
    def matches_language(self, sentence: str, *, expected: bool = False) -> bool:
        """Whether `sentence` is in this language. With `expected`, one that is too short to identify matches too."""

    @abstractmethod
    def tokenize(self, sentence: str) -> Tokens:
        """Split `sentence` into tokens. Accepted variants of one spelling get the same normalized form."""

    @abstractmethod
    def extract_features(self, token: str) -> list[str]:
        """Return the phonetic and glyph features for the channel. Models store their names: never rename one."""

    @abstractmethod
    def to_phonetic_key(self, token: str) -> str:
        """Return a key shared by the tokens that differ only in tone, or in sounds that accents and keyboards merge."""

    @abstractmethod
    def is_word(self, token: str) -> bool:
        """Whether `token` is valid as a replacement."""

    @abstractmethod
    def is_editable(self, sentence: str, token: Token) -> bool: ...

    @abstractmethod
    def is_whole_word(self, text: str, start: int, end: int) -> bool:
        """Whether both ends of `text[start:end]` are word boundaries in this language."""

    @abstractmethod
    def find_enclosing_term(self, before: str, source: str, target: str, after: str) -> str:
        """Return the word or phrase around `source` that an allow list needs in order to suppress the edit."""

    @abstractmethod
    def classify_edit(self, source: str, target: str, context: str) -> str | None:
        """Return the edit kind for two normalized tokens, or None if the change is not a spelling correction."""

    @abstractmethod
    def infer_style(self, text: str, required_style: str | None = None) -> WritingStyle:
        """Return the conventions of `text`. `required_style`, one of `style_names`, overrides them."""

    @abstractmethod
    def find_misspellings(self, sentence: str, tokens: Tokens, style: WritingStyle) -> Iterator[Misspelling]:
        """Yield the errors in `sentence` that tables and rules identify without a model."""

    @abstractmethod
    def clean_line(self, line: str) -> str | None:
        """Standardize the spelling of a line of training text, or return None if it probably contains errors."""

    def find_sentences(self, text: str, *, expected: bool = False) -> Iterator[tuple[int, str]]:
        """Yield the offset and text of each sentence of `text` that is in this language."""
        for offset, sentence in split_sentences(text) if self.contains_script(text) else ():
            if self.matches_language(sentence, expected=expected):
                yield offset, sentence

    def tokenize_term(self, term: str) -> Sequence[str]:
        """Return the normalized tokens of `term`, or an empty sequence unless all are words of this language."""
        tokens = self.tokenize(term).normalized if self.contains_script(term) else []
        return tokens if all(map(self.is_word, tokens)) else []

    def is_high_risk_edit(self, sentence: str, token: Token, target: str) -> bool:
        """Whether models overestimate this sort of edit, as they do for names and dialect pronouns."""
        return False

    def completes_word(self, sentence: str, offset: int, target: str) -> bool:
        """Whether the token `target`, inserted at `offset`, is in the middle of a word."""
        return False

    def creates_non_word(self, sentence: str, start: int, end: int, replacement: str) -> bool:
        """Whether the replacement breaks a word, in a language whose tokens are smaller than its words."""
        return False

    def compute_prior_factor(self, tokens: Tokens, index: int, target: str) -> float:
        """Return the factor that lexical evidence puts on the odds of `target` for the token at `index`."""
        return 1

    def split_word(self, word: str) -> tuple[str, str] | None:
        """Return the two words of which `word` is the concatenation, if any."""
        return None

    def list_phrases(self) -> Sequence[str]:
        """Return the multi-word targets that a single source token can abbreviate."""
        return ()


def normalize_number(word: str) -> str:
    """Keep only the digit count of each number, up to four: 2024 and 1789 both become 1111."""
    return _DIGITS.sub(lambda digits: "1" * min(len(digits[0]), 4), word)
