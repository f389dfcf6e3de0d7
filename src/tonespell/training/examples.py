"""Sample training examples: real pairs, or clean lines with generated errors."""

import re
import zlib
from collections.abc import Iterator
from functools import cached_property
from random import Random
from statistics import mean

import numpy as np

from tonespell.edits import Edit, apply_edits
from tonespell.errors import TonespellError
from tonespell.inference.vocabulary import END, START
from tonespell.io.pairs import Pair
from tonespell.languages import get_language
from tonespell.languages.ngrams import hash_tokens, hash_trigrams, load_ngram_counts
from tonespell.text.segmentation import find_token_spans
from tonespell.training.corpus import Corpus
from tonespell.training.recipe import NoiseConfig, Recipe, SamplingConfig

_CLAUSE_END = re.compile(r"[，；：]|[,;:] ")
_PUNCTUATION = re.compile(r"(?<!\d)[^\w\s]|[^\w\s](?!\d)")
_MAX_ATTEMPTS = _LENGTH_SAMPLE_SIZE = 1_000
#: Enough to hold two tokens.
_CONTEXT_CHARACTERS = 20


class ExampleSampler:
    """An example is a pair and its error source."""

    def __init__(self, recipe: Recipe, config: SamplingConfig, corpus: Corpus, *, held_out: bool = False) -> None:
        self._language, self._config = get_language(recipe.language), config
        self._noise_mix = config.noise_mix or recipe.noise_mix
        self._noise_weights = [noise.weight for noise in self._noise_mix]
        self._generators = {noise.profile: self._language.noise_class(noise.profile) for noise in self._noise_mix}
        self._text = corpus.held_out_text if held_out and corpus.held_out_text.files else corpus.text
        self._pairs = corpus.held_out_pairs if held_out and corpus.held_out_pairs.files else corpus.pairs
        self._pair_ratio = (config.pair_ratio if self._text.files else 1) if self._pairs.files else 0

    def sample_example(self, rng: Random) -> tuple[Pair, str]:
        if rng.random() < self._pair_ratio:
            return self._corrupt_pair(self._pairs.sample_item(rng), rng)
        return self._generate_example(rng)

    def sample_batch(self, batch_index: int, token_count: int, rng: Random) -> Iterator[tuple[Pair, str]]:
        """Yield the batch's real pairs, which continue from the previous batch's, and then examples without end."""
        pairs_per_batch = self._pair_ratio and self._pair_ratio * token_count / self._mean_pair_length
        offset = zlib.crc32(self._config.name.encode())
        for index in range(int(batch_index * pairs_per_batch), int((batch_index + 1) * pairs_per_batch)):
            yield self._corrupt_pair(self._pairs.get_quasi_random_item(offset + index), rng)
        while True:
            yield self._generate_example(rng) if self._pair_ratio < 1 else self.sample_example(rng)

    @cached_property
    def _mean_pair_length(self) -> float:
        pairs = map(self._pairs.get_quasi_random_item, range(_LENGTH_SAMPLE_SIZE))
        return mean(len(self._language.tokenize(pair.source)) + 2 for pair in pairs)

    def _corrupt_pair(self, pair: Pair, rng: Random) -> tuple[Pair, str]:
        if scale := self._config.pair_noise_scale:
            pair = Pair(self._corrupt_text(pair.source, self._noise_mix[0], scale, rng), pair.target)
        return pair, "typing"

    def _generate_example(self, rng: Random) -> tuple[Pair, str]:
        lines = (self._language.clean_line(self._text.sample_item(rng)) for _ in range(_MAX_ATTEMPTS))
        if (line := next(filter(None, lines), None)) is None:
            raise TonespellError(f"the recipe's text has no usable lines in the language {self._language.code}")
        [noise] = rng.choices(self._noise_mix, self._noise_weights)
        target = self._augment_text(line, noise.error_source, rng)
        if self._config.max_span_words:
            target = crop_span(target, self._config.max_span_words, rng)
        return Pair(self._corrupt_text(target, noise, self._config.noise_scale, rng), target), noise.error_source

    def _corrupt_text(self, text: str, noise: NoiseConfig, scale: float, rng: Random) -> str:
        generator = self._generators[noise.profile]
        if (rate := generator.rate) < 1:
            # The rate varies between examples, so that the network learns to infer it from the text.
            rate = min(0.6, rate * scale * rng.gammavariate(1.5, 1 / 1.5))
        errors = [
            error
            for error in generator.generate_errors(text, rng, rate)
            if rng.random() >= noise.rejection_probability or not self._forms_only_unseen_trigrams(text, error)
        ]
        return apply_edits(text, errors)

    def _forms_only_unseen_trigrams(self, text: str, error: Edit) -> bool:
        """False for an `error` that changes the token count."""
        context = text[: error.start][-_CONTEXT_CHARACTERS:], text[error.end :][:_CONTEXT_CHARACTERS]
        before, after, target, source = (
            self._language.tokenize(span).normalized for span in (*context, error.original, error.replacement)
        )
        if len(target) != len(source):
            return False
        trigrams = hash_trigrams(hash_tokens([*[START, START, *before][-2:], *source, *[*after, END, END][:2]]))
        is_changed = np.array([False, False, *map(str.__ne__, target, source, strict=True), False, False])
        changed_trigrams = trigrams[is_changed[:-2] | is_changed[1:-1] | is_changed[2:]]
        return not load_ngram_counts(self._language.code).get_log_counts(changed_trigrams).any()

    def _augment_text(self, line: str, error_source: str, rng: Random) -> str:
        """Crop, unpunctuate, space or recase a sentence, since users also check titles, captions and wrapped lines."""
        is_speech = error_source == "speech"
        if rng.random() < (0.6 if error_source == "ocr" else 0.05):
            starts = [start for start, _, _ in find_token_spans(line)]
            first = rng.randrange(max(1, len(starts) - 6))
            line = line[starts[first] : [*starts, len(line)][min(len(starts), first + rng.randint(6, 20))]]
        elif rng.random() < (0.6 if is_speech else 0.12):
            boundaries = [0, *(match.end() for match in _CLAUSE_END.finditer(line.rstrip("，；： "))), len(line)]
            start, end = sorted(rng.sample(boundaries, 2))
            line = line[start:end].rstrip("，；：,;: ") or line
        if rng.random() < (0.8 if is_speech else 0.02):
            line = _PUNCTUATION.sub(self._language.separator if is_speech else " ", line)
        elif rng.random() < 0.25:
            line = line.rstrip("。.")
        uniform = rng.random()
        if uniform < 0.02 and not self._language.is_space_delimited:
            return "".join(character + " " * (rng.random() < 0.4 and not character.isascii()) for character in line)
        if uniform < 0.015:
            return line.upper()
        return line.lower() if uniform < (0.5 if is_speech else 0.04) else line


def crop_span(line: str, max_words: int, rng: Random) -> str:
    """Return a span of `line` that has at most `max_words` words, and is often at its start or its end."""
    words, word_count = line.split(), rng.randint((max_words + 1) // 2, max_words)
    start = max(0, min(rng.randrange(len(words) + 1) - word_count // 2, len(words) - word_count))
    return " ".join(words[start : start + word_count])
