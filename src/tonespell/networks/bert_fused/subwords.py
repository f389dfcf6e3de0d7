"""A case-preserving subword vocabulary. A subword that follows whitespace starts with a space."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from tonespell.inference.vocabulary import SPECIAL_TOKENS, UNKNOWN, Vocabulary

_WORD = re.compile(r" ?(?:[^\W\d]+|\d+|\S)")
#: The number of most frequent characters that the vocabulary can spell.
_ALPHABET_SIZE = 240
_MAX_SUBWORD_LENGTH = 10


def _split_words(text: str) -> list[str]:
    return _WORD.findall(" ".join(["", *text.split()]))


def learn_subwords(texts: Iterable[str], vocabulary_size: int) -> list[str]:
    """Return the special tokens, followed by the characters and the merges of byte-pair encoding."""
    from tokenizers import Tokenizer, models, trainers

    tokenizer = Tokenizer(models.BPE())
    trainer = trainers.BpeTrainer(
        vocab_size=vocabulary_size,
        special_tokens=list(SPECIAL_TOKENS),
        limit_alphabet=_ALPHABET_SIZE,
        max_token_length=_MAX_SUBWORD_LENGTH,
        show_progress=False,
    )
    tokenizer.train_from_iterator(map(_split_words, texts), trainer)
    subword_ids = tokenizer.get_vocab()
    return sorted(subword_ids, key=subword_ids.__getitem__)


class SubwordTokenizer:
    """Segments each word by the longest match."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, self._unknown_id = vocabulary, vocabulary.token_ids[UNKNOWN]
        self._encode_word_cached = lru_cache(maxsize=1 << 16)(lambda word: tuple(self._encode_word(word)))

    def __reduce__(self) -> tuple[type[SubwordTokenizer], tuple[Vocabulary]]:
        """Pickle without the cache, for worker processes."""
        return SubwordTokenizer, (self._vocabulary,)

    def encode_text(self, text: str) -> list[int]:
        return [subword_id for word in _split_words(text) for subword_id, _ in self._encode_word_cached(word)]

    def decode_ids(self, ids: Iterable[int], source: str) -> list[str]:
        """Return the text of each subword. Each UNKNOWN stands for the next such character of `source`, if any."""
        subwords = (subword for word in _split_words(source) for subword in self._encode_word_cached(word))
        unknown_characters = (text for subword_id, text in subwords if subword_id == self._unknown_id)
        tokens = self._vocabulary.tokens
        return [next(unknown_characters, "") if tokens[index] in SPECIAL_TOKENS else tokens[index] for index in ids]

    def _encode_word(self, word: str) -> Iterator[tuple[int, str]]:
        subword_ids, start = self._vocabulary.token_ids, 0
        while start < len(word):
            ends = range(min(len(word), start + _MAX_SUBWORD_LENGTH), start, -1)
            end = next((end for end in ends if word[start:end] in subword_ids), start + 1)
            yield subword_ids.get(word[start:end], self._unknown_id), word[start:end]
            start = end
