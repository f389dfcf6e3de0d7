"""List the likely misspellings of Chinese words in the training text: python -m tools.chinese_wrong_words DATA

Most are other words or names. tools/chinese_wrong_words.txt has those that a language model labelled as misspellings.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from tonespell.languages.chinese.characters import get_character, is_homophone
from tonespell.languages.chinese.words import get_word_count
from tonespell.languages.ngrams import hash_ngrams, hash_tokens, load_ngram_counts
from tonespell.languages.tables import load_table
from tools.han_bigrams import count_bigrams, encode_bigrams
from tools.tables import read_corpus_files

MIN_WORD_COUNT, MAX_ERROR_RATIO = 150, 0.03
MIN_CONTEXT_COUNT, MAX_CONTEXT_COUNT, MIN_CONTEXT_SCORE, MIN_FITTING_RATIO = 2, 40, 0.5, 0.6
CORPUS_TOKEN_COUNT = 1.4e8


def is_confusable(source, target):
    old, new = get_character(source), get_character(target)
    is_lookalike = old.four_corner_code == new.four_corner_code and {*old.components} & {*new.components}
    return bool(is_lookalike or (is_homophone(source, target) and old.syllables[0] in new.syllables))


def list_candidates(words, count_bigram):
    """Map each rare bigram to the frequent words from which it differs by one confusable character."""
    confusions, candidates = load_table("chinese", "slips"), defaultdict(list)
    for word in (word for word in words if count_bigram(word) >= MIN_WORD_COUNT):
        for index, target in enumerate(word):
            sources = {source for key in ("typed", "scanned") for source in confusions[key].get(target, [""])[0]}
            for source in sorted(sources):
                form = word[:index] + source + word[index + 1 :]
                is_rare = MIN_CONTEXT_COUNT <= count_bigram(form) <= MAX_ERROR_RATIO * count_bigram(word)
                if is_rare and get_word_count(form) <= MAX_ERROR_RATIO * get_word_count(word):
                    candidates[form] += [word] * is_confusable(source, target)
    return {form: targets for form, targets in candidates.items() if targets}


def score_contexts(word, contexts):
    """Return the log likelihood ratio of each (left, right) context, around `word` against anywhere."""
    left, right = map(hash_tokens, zip(*contexts, strict=True))
    first, second = hash_tokens(word)[:, None]

    def count(*columns):
        return np.expm1(load_ngram_counts("zh").get_log_counts(hash_ngrams(*columns)))

    scale = 0.75 * CORPUS_TOKEN_COUNT / (count(first, second) + 1)
    sides = ((count(left, first, second), count(left)), (count(first, second, right), count(right)))
    return sum(np.log(scale * joint_count / (side_count + 1) + 0.25) for joint_count, side_count in sides)


def find_wrong_words(data_directory):
    """A misspelling is much rarer than its word, and occurs in that word's contexts."""
    directory = data_directory / "zh"
    text = "\n".join(["", *read_corpus_files(directory), *read_corpus_files(directory, "text-extra"), ""])
    words = [word for word, *_ in load_table("chinese", "words") if len(word) == 2]
    candidates = list_candidates(words, count_bigrams(text))
    offsets = np.flatnonzero(np.isin(encode_bigrams(text), encode_bigrams("".join(candidates))[::2], kind="table"))
    contexts = defaultdict(dict)
    for offset in offsets.tolist():
        left, form, right = text[offset - 1], text[offset : offset + 2], text[offset + 2]
        if not (get_word_count(left + form[0]) or get_word_count(form[1] + right)):
            contexts[form][left, right] = None
    for form, targets in sorted(candidates.items()):
        if len(sample := list(contexts[form])[:MAX_CONTEXT_COUNT]) >= MIN_CONTEXT_COUNT:
            scores, word = max(((score_contexts(word, sample), word) for word in targets), key=lambda x: x[0].mean())
            if scores.mean() >= MIN_CONTEXT_SCORE and (scores > 0).mean() >= MIN_FITTING_RATIO:
                yield form, word


if __name__ == "__main__":
    for wrong_word, right_word in find_wrong_words(Path(sys.argv[1])):
        print(wrong_word, right_word)
