"""Build the Chinese confusion sets and word list: python -m tools.chinese_confusions DATA FONT

FONT is Noto Sans CJK Regular. Run tools.chinese_characters first.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from ahocorasick_rs import AhoCorasick, MatchKind
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from pypinyin import lazy_pinyin
from rapidfuzz.distance import Hamming, Levenshtein
from rapidfuzz.process import cdist

from tonespell.languages.chinese.characters import get_character, to_fuzzy_pinyin
from tonespell.languages.chinese.script import HAN_RUN, to_simplified
from tools.tables import read_corpus_files, read_resource_lines, write_table

#: The weight of each set of real errors. Learners make many errors of kinds that native writers do not.
DATASET_WEIGHTS = {
    "cscd_ns": 1.5,
    "midu2022": 1,
    "midu2022_final": 1,
    "cctc": 1,
    "sighan13": 1,
    "sighan14": 0.4,
    "sighan15": 0.4,
}
SIMPLIFIED_FACE_INDEX = 2


def compute_glyph_similarity(characters: Sequence[str], font_path: Path) -> np.ndarray:
    """Return the correlation [n, n] between the glyphs' histograms of oriented gradients, on an 8 by 8 grid."""
    font = ImageFont.truetype(font_path, 44, index=SIMPLIFIED_FACE_INDEX)
    images = []
    for character in characters:
        image = Image.new("L", (48, 48))
        ImageDraw.Draw(image).text((24, 23), character, fill=255, font=font, anchor="mm")
        images.append(np.asarray(image.filter(ImageFilter.GaussianBlur(0.8)), np.float32))
    gradient_y, gradient_x = np.gradient(np.array(images), axis=(1, 2))
    magnitude, angle = np.hypot(gradient_x, gradient_y), np.arctan2(gradient_y, gradient_x)
    pooling = np.exp(-(((np.arange(48) - np.arange(2.5, 48, 6)[:, None]) / 3) ** 2) / 2).astype(np.float32)
    responses = (magnitude * np.cos(angle - direction * np.pi / 4).clip(0) ** 4 for direction in range(8))
    histograms = np.stack([pooling @ response @ pooling.T for response in responses], 1)
    descriptors = np.sqrt(histograms).reshape(len(characters), -1)
    descriptors -= descriptors.mean(0)
    descriptors -= descriptors.mean(1, keepdims=True)
    descriptors /= np.linalg.norm(descriptors, axis=1, keepdims=True)
    similarity = descriptors @ descriptors.T
    np.fill_diagonal(similarity, -1)
    return similarity


def rank_rows(scores: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(-scores, axis=1, kind="stable"), axis=1)


def encode_multi_hot(rows: Sequence[Sequence[str]]) -> tuple[np.ndarray, list[str]]:
    """Return a binary matrix [row, value], and the value of each column."""
    values = sorted({value for row in rows for value in row})
    columns = {value: index for index, value in enumerate(values)}
    matrix = np.zeros((len(rows), len(values)), np.float32)
    for index, row in enumerate(rows):
        matrix[index, [columns[value] for value in row]] = 1
    return matrix, values


def compute_phonetic_similarity(characters: Sequence[str]) -> np.ndarray:
    """Return levels [n, n]: 5 same reading, 4 same syllable, 3 secondary reading, 2 fuzzy pinyin, 1 edit distance 1."""
    entries = list(map(get_character, characters))
    matrix, syllables = encode_multi_hot([entry.syllables[:1] for entry in entries])
    levels = (matrix @ (cdist(syllables, syllables, scorer=Levenshtein.distance) == 1) @ matrix.T > 0).astype(np.int8)
    for level, rows in (
        (2, [[to_fuzzy_pinyin(syllable) for syllable in entry.syllables] for entry in entries]),
        (3, [entry.syllables for entry in entries]),
        (4, [entry.syllables[:1] for entry in entries]),
        (5, [entry.readings[:1] for entry in entries]),
    ):
        matrix, _ = encode_multi_hot(rows)
        levels[matrix @ matrix.T > 0] = level
    return levels


def find_shared_components(characters: Sequence[str]) -> np.ndarray:
    """Return a mask [n, n] of the pairs that share a rare component."""
    matrix, _ = encode_multi_hot([character + get_character(character).components for character in characters])
    matrix = matrix[:, matrix.sum(0) < 60]
    return matrix @ matrix.T > 0


def count_real_errors(directory: Path) -> tuple[Counter[tuple[str, str]], Counter[str]]:
    """Return weighted counts of (target, source) substitutions and of all targets, for unigrams and bigrams."""
    substitution_counts: Counter[tuple[str, str]] = Counter()
    target_counts: Counter[str] = Counter()
    for name, weight in DATASET_WEIGHTS.items():
        for line in read_resource_lines(directory / f"train/{name}.tsv"):
            source_line, target_line = map(to_simplified, line.split("\t"))
            if len(source_line) != len(target_line) or Hamming.distance(source_line, target_line) > 6:
                continue
            for order in (1, 2):
                for start in range(len(source_line) - order + 1):
                    source, target = source_line[start : start + order], target_line[start : start + order]
                    target_counts[target] += weight
                    if source != target and HAN_RUN.fullmatch(source + target) and source != target[::-1]:
                        substitution_counts[target, source] += weight
    return substitution_counts, target_counts


def select_top_sources(characters: Sequence[str], rates: np.ndarray, max_count: int) -> dict[str, object]:
    """Convert `rates` [target, source] to the most probable sources of each target, and their rates."""
    table: dict[str, object] = {}
    for target, row in zip(characters, rates, strict=True):
        indices = [index for index in np.argsort(-row, kind="stable")[:max_count] if row[index] > row.max() / 2000]
        sources = "".join(characters[index] for index in indices)
        table[target] = [sources, [float(f"{row[index]:.2g}") for index in indices]]
    return table


def select_common_words(directory: Path, text: str, characters: set[str]) -> list[tuple[str, str, int]]:
    """Return words of 2 to 4 characters, their pinyin, and the mean of their counts in jieba's list and in `text`."""
    rows = map(str.split, read_resource_lines(directory / "resources/jieba_dict.txt"))
    jieba_counts = {word: int(count) for word, count, _ in rows}
    words = [word for word in jieba_counts if 2 <= len(word) <= 4 and characters.issuperset(word)]
    text_counts = Counter(AhoCorasick(words, matchkind=MatchKind.LeftmostLongest).find_matches_as_strings(text))
    counts = {word: (text_counts[word] + jieba_counts[word]) // 2 for word in words}
    common_words = [word for word in words if counts[word] >= (3 if len(word) == 2 else 12)]
    return [(word, " ".join(lazy_pinyin(word)), counts[word]) for word in common_words]


def build_table(data_directory: Path, font_path: Path) -> dict[str, object]:
    directory = data_directory / "zh"
    text = "".join(read_corpus_files(directory))
    counts: Counter[str] = Counter()
    for character, count in Counter(text).items():
        counts[to_simplified(character) if character != "著" else character] += count
    characters = [token for token, count in counts.most_common() if count >= 5 and get_character(token).readings]
    indices = {character: index for index, character in enumerate(characters)}
    frequencies = np.array([counts[character] for character in characters], np.float32)

    # Every matrix is [target, source]. A pair's class combines its phonetic level and its shape level.
    glyph_similarity = compute_glyph_similarity(characters, font_path)
    ranks, shares_component = rank_rows(glyph_similarity), find_shared_components(characters)
    shape_levels = (ranks < 40).astype(np.int8) + (ranks < 6) + (shares_component & (ranks < 200))
    classes = compute_phonetic_similarity(characters) * 4 + np.maximum(shape_levels, shares_component)

    substitution_counts, target_counts = count_real_errors(directory)
    observed = np.zeros(classes.shape, np.float32)
    bigram_rates: dict[str, dict[str, float]] = defaultdict(dict)
    for (target, source), count in substitution_counts.items():
        if len(target) == 2:
            bigram_rates[target][source] = round(count / (target_counts[target] + 1), 3)
        elif target in indices and source in indices:
            observed[indices[target], indices[source]] = count

    # The observed counts are smoothed with a prior: the error rate of the pair's class, scaled by frequency.
    occurrences = np.array([target_counts[character] for character in characters], np.float32)[:, None]
    frequency_factors = frequencies[None, :] ** 0.6 / (frequencies[:, None] + 300) ** 0.45
    np.fill_diagonal(frequency_factors, 0)
    exposure = np.bincount(classes.ravel(), (frequency_factors * occurrences).ravel())
    class_rates = np.bincount(classes.ravel(), np.minimum(observed, 8).ravel()) / (exposure + 1e-9)
    prior_counts = 600 * class_rates[classes] * frequency_factors * (classes > 0)
    min_rates = 0.5 * class_rates[classes] * frequency_factors * (classes > 0)
    typing_rates = (observed + prior_counts) / (occurrences + 600) + min_rates

    # OCR is biased toward frequent characters.
    ocr_scores = glyph_similarity + 0.08 * shares_component - 0.055 * np.log(np.arange(len(characters)) + 50)
    ocr_rates = (rank_rows(ocr_scores) + 2.0) ** -1.2
    np.fill_diagonal(ocr_rates, 0)
    return {
        "typed": select_top_sources(characters, typing_rates, 64),
        "scanned": select_top_sources(characters, ocr_rates, 128),
        "habits": {target: [list(rates), list(rates.values())] for target, rates in bigram_rates.items()},
        "common": ["".join(characters[:2500]), [counts[character] for character in characters[:2500]]],
        "words": select_common_words(directory, text, set(characters)),
    }


if __name__ == "__main__":
    table = build_table(Path(sys.argv[1]), Path(sys.argv[2]))
    write_table("chinese", "words", table.pop("words"))  # Checking needs only these, and the rest is slow to load.
    write_table("chinese", "slips", table)
