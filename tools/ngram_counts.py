"""Count the n-grams in a language's training text: python -m tools.ngram_counts DATA LANGUAGE"""

import sys
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np

from tonespell.inference.vocabulary import END, START
from tonespell.io.files import read_lines
from tonespell.languages import get_language
from tonespell.languages.ngrams import MAX_NGRAMS, get_counts_path, hash_sliding_ngrams, hash_token, serialize_counts
from tonespell.text.segmentation import TOKEN_PATTERN
from tonespell.training.corpus import is_held_out

MAX_STORED_NGRAMS = min(6_000_000, MAX_NGRAMS)
#: The weight of each file's counts. The last matching pattern applies.
TEXT_WEIGHTS = {
    "zh": {
        "text/*.txt.xz": 1,
        "text/law.txt.xz": 0.5,
        "text/tech_*.txt.xz": 2,
        "text-extra/*.txt.xz": 1,
        "text-extra/dialogue_*.txt.xz": 0.5,
        "text-extra/encyclopedia_*.txt.xz": 0.5,
        "text-extra/medical_*.txt.xz": 2,
        "text-extra/tech_*.txt.xz": 2,
        "text-extra/*ui_*.txt.xz": 2,
        "text-extra/trad_tech_*.txt.xz": 3,
    },
    "vi": {"text/*.txt.xz": 1},
}
TERM_FILE_PATTERNS = {"zh": ["resources/jieba_dict.txt", "resources/thuocl/*.txt"], "vi": []}
TERM_WEIGHT = 3
#: Multiplies counts for pruning: a trigram is less informative than a shorter n-gram with the same count.
PRIORITY_BY_ORDER = {1: 2, 2: 2, 3: 1}


def hash_corpus(data_directory: Path, code: str) -> list[tuple[np.ndarray, float]]:
    """Return the token hashes of the training text and the term lists, concatenated by weight."""
    language, directory = get_language(code), data_directory / code

    # Normalizing each distinct word once is ten times faster than normalizing sentences. Only 著 and 乾 differ.
    @cache
    def hash_word(word: str) -> int:
        return hash_token(language.tokenize(language.clean_line(word) or word)[0].normalized)

    def hash_words(text: str) -> list[int]:
        return [hash_word(match[0]) for match in TOKEN_PATTERN.finditer(text)]

    start_padding, end_padding = [hash_token(START)] * 2, [hash_token(END)] * 2
    arrays = defaultdict(list)
    weights = {path: weight for pattern, weight in TEXT_WEIGHTS[code].items() for path in directory.glob(pattern)}
    for path, weight in sorted(weights.items()):
        hashes = []
        for index, line in enumerate(read_lines(path)):
            if not is_held_out(index):
                hashes += [*start_padding, *hash_words(line), *end_padding]
        arrays[weight].append(np.array(hashes, np.uint64))
    for path in (path for pattern in TERM_FILE_PATTERNS[code] for path in sorted(directory.glob(pattern))):
        terms = [hash_words(fields[0]) for fields in map(str.split, read_lines(path)) if fields]
        # A term is not a sentence, so it gets no special tokens, but a separator that is no token's hash.
        hashes = [token_hash for term in terms for token_hash in (*term, 1 << 32)]
        arrays[TERM_WEIGHT].append(np.array(hashes, np.uint64))
    return [(np.concatenate(parts), weight) for weight, parts in arrays.items()]


def count_ngrams(corpus: list[tuple[np.ndarray, float]], order: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the hashes and the weighted counts of the n-grams whose weighted count is above 1."""
    tables = []
    for token_hashes, weight in corpus:
        ngrams, counts = np.unique(hash_sliding_ngrams(token_hashes, order), return_counts=True)
        tables.append((ngrams, counts * weight))
    ngrams, counts = map(np.concatenate, zip(*tables, strict=True))
    ngrams, inverse_indices = np.unique(ngrams, return_inverse=True)
    counts = np.bincount(inverse_indices, counts)
    return ngrams[counts > 1], counts[counts > 1]


def main(data_directory: Path, code: str) -> None:
    corpus, tables = hash_corpus(data_directory, code), []
    for order, priority in PRIORITY_BY_ORDER.items():
        ngrams, counts = count_ngrams(corpus, order)
        tables.append((ngrams, counts, counts * priority))
    ngrams, counts, priorities = map(np.concatenate, zip(*tables, strict=True))
    kept = np.argsort(-priorities, kind="stable")[:MAX_STORED_NGRAMS]
    get_counts_path(code).write_bytes(serialize_counts(ngrams[kept], counts[kept]))
    print(f"{len(kept):,} n-grams, minimum trigram count {priorities[kept[-1]]}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
