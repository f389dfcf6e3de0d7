"""Chinese misspellings that need no model: in words, set phrases, Traditional variants and look-alike code points."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from tonespell.languages.base import Misspelling, WritingStyle
from tonespell.languages.chinese.characters import is_homophone
from tonespell.languages.chinese.repetitions import find_repetitions
from tonespell.languages.chinese.script import to_simplified
from tonespell.languages.chinese.words import are_word_boundaries, is_segmented_as_word
from tonespell.languages.ngrams import hash_tokens, hash_trigrams, load_ngram_counts
from tonespell.languages.tables import load_table
from tonespell.text.segmentation import HAN

_BOPOMOFO = "\u3105-\u312f\u02c7\u02ca\u02cb\u02d9"
#: Kangxi radicals, which text copied from a PDF has, and the Bopomofo letter ㄧ outside a Bopomofo spelling.
_LOOKALIKE = re.compile(rf"[\u2f00-\u2fd5](?!部)(?:(?=[{HAN}])|(?<=[{HAN}].))|ㄧ(?<![{_BOPOMOFO}].)(?=[{HAN}])")
_MIN_ATTESTED_LOG_COUNT, _MIN_ATTESTED_LOG_RATIO = 1.5, -1.5


@cache
def _load_phrases() -> dict[str, list[tuple[str, int]]]:
    """Index each phrase by its first and its last bigram, with their offsets. One error leaves one of them intact."""
    index = defaultdict(list)
    for phrase in load_table("chinese", "misspellings")["phrases"]:
        for offset in (0, len(phrase) - 2):
            index[phrase[offset : offset + 2]].append((phrase, offset))
    return dict(index)


def find_misspellings(sentence: str, simplified: str, style: WritingStyle) -> Iterator[Misspelling]:
    """`simplified` is `sentence` as `to_simplified` converts it."""
    for match in _LOOKALIKE.finditer(sentence):
        character = "一" if match[0] == "ㄧ" else unicodedata.normalize("NFKC", match[0])
        replacement = style.render_replacement(to_simplified(character), sentence, *match.span())
        yield Misspelling(*match.span(), replacement, "variant")
    if simplified != sentence:
        yield from _find_wrong_variants(sentence, simplified, style)
    else:  # Taiwan accepts some of these spellings.
        yield from _find_wrong_words(sentence)
    yield from find_repetitions(sentence, simplified)
    for offset, target in _find_wrong_phrases(simplified).items():
        yield Misspelling(offset, offset + 1, style.render_replacement(target, sentence, offset, offset + 1), "sound")


def _find_wrong_words(sentence: str) -> Iterator[Misspelling]:
    words = load_table("chinese", "misspellings")["words"]
    for offset, target in enumerate(map(words.get, map(str.__add__, sentence, sentence[1:], strict=False))):
        if target and are_word_boundaries(sentence, offset, offset + 2):
            index = int(sentence[offset] == target[0])
            kind = "sound" if is_homophone(sentence[offset + index], target[index]) else "shape"
            yield Misspelling(offset + index, offset + index + 1, target[index], kind)


def _find_wrong_variants(sentence: str, simplified: str, style: WritingStyle) -> Iterator[Misspelling]:
    """Find words such as 下麵, in which conversion from Simplified chose the wrong Traditional character."""
    variants = load_table("chinese", "misspellings")["variants"]
    for offset, source in enumerate(map(str.__add__, sentence, sentence[1:], strict=False)):
        if not (target := variants.get(source)):
            continue
        start = offset + (source[0] == target[0])
        # The conversion in context must agree with the table: 散髮 is right in 披頭散髮.
        replacement = style.render_replacement(simplified[start], sentence, start, start + 1)
        if replacement == target[start - offset] and is_segmented_as_word(sentence, offset, offset + 2):
            yield Misspelling(start, start + 1, replacement, "variant")


def _find_wrong_phrases(text: str) -> dict[int, str]:
    """Map each offset at which an idiom or a line of verse has a wrong homophone to the right character."""
    targets, phrases, exact_offsets = {}, _load_phrases(), set[int]()
    for bigram_offset, matches in enumerate(map(phrases.get, map(str.__add__, text, text[1:], strict=False))):
        for phrase, phrase_offset in matches or ():
            start = bigram_offset - phrase_offset
            source = text[start : start + len(phrase)]
            if len(source) < len(phrase) or (source[0] != phrase[0] and source[1] != phrase[1]):
                continue
            match [index for index, character in enumerate(phrase) if character != source[index]]:
                case []:
                    exact_offsets.update(range(start, start + len(phrase)))
                case [index] if is_homophone(source[index], phrase[index]) and not _is_attested(source, phrase, index):
                    targets[start + index] = phrase[index]
    return {offset: target for offset, target in targets.items() if offset not in exact_offsets}


def _is_attested(source: str, phrase: str, index: int) -> bool:
    """Whether the trigrams over `source[index]` are too frequent, beside those of `phrase`, to be an error."""
    windows = (hash_tokens(text[max(0, index - 2) : index + 3]) for text in (source, phrase))
    source_counts, phrase_counts = (load_ngram_counts("zh").get_log_counts(hash_trigrams(window)) for window in windows)
    return bool(source_counts.min() >= max(_MIN_ATTESTED_LOG_COUNT, phrase_counts.min() + _MIN_ATTESTED_LOG_RATIO))
