"""Distinguish Chinese from Japanese, Korean and written Cantonese, which share its characters."""

import re

import numpy as np

from tonespell.languages.chinese.script import HAN_RUN, standardize_variant, to_simplified
from tonespell.languages.ngrams import hash_sliding_ngrams, hash_tokens, load_ngram_counts

_HIRAGANA = re.compile("[\u3041-\u306d\u306f-\u3096]")  # Without の, which Chinese shop signs borrow.
_KATAKANA_AND_HANGUL = re.compile("[\u30a1-\u30fa\uac00-\ud7a3]")
_CANTONESE = re.compile("[嘅咗喺佢哋啲嘢嚟噉咁冇唔睇嗰乜]")
#: How many Han characters each match outweighs.
_FOREIGN_WEIGHTS = ((_HIRAGANA, 10), (_KATAKANA_AND_HANGUL, 2), (_CANTONESE, 25))
#: Frequent in Chinese sentences and rare in Japanese headings.
_FUNCTION_WORDS = re.compile("[是我他這們很也都就把被在將為麼，]|(?<![目標])的(?!$)|(?<![終完修])了")
#: The natural logarithm of the count from which a bigram is familiar in Chinese.
_MIN_FAMILIAR_LOG_COUNT = 3.9


def _is_encodable(text: str, codec: str) -> bool:
    return b"?" not in text.encode(codec, "replace")


def is_mostly_japanese(text: str) -> bool:
    kana_count = len(_HIRAGANA.findall(text))
    return kana_count > 0 and 4 * kana_count > sum(map(len, HAN_RUN.findall(text)))


def could_be_japanese(sentence: str) -> bool:
    """Whether every Han character of `sentence` is in JIS X 0208, and none is a Chinese function word."""
    return not _FUNCTION_WORDS.search(sentence) and _is_encodable("".join(HAN_RUN.findall(sentence)), "shift_jis")


def _is_japanese_without_kana(sentence: str, characters: str) -> bool:
    """Whether `sentence`, whose Han characters are `characters`, is a Japanese heading or label."""
    if _is_encodable(characters, "gb2312") or not could_be_japanese(sentence):
        return False
    # No one Chinese script has these characters: 営 is a Japanese form, and 国際 mixes Simplified with Traditional.
    if not _is_encodable("".join(map(standardize_variant, characters)), "big5"):
        return True
    hashes = hash_tokens(to_simplified(characters))
    log_counts = load_ngram_counts("zh").get_log_counts(hash_sliding_ngrams(hashes, 2))
    return len(characters) > 3 and bool(np.mean(log_counts >= _MIN_FAMILIAR_LOG_COUNT) < 0.3)


def is_chinese(sentence: str) -> bool:
    characters = "".join(HAN_RUN.findall(sentence))
    foreign_evidence = sum(weight * len(pattern.findall(sentence)) for pattern, weight in _FOREIGN_WEIGHTS)
    return len(characters) > foreign_evidence and not _is_japanese_without_kana(sentence, characters)
