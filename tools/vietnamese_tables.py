"""Build the Vietnamese tables: python -m tools.vietnamese_tables DATA ENGLISH_WORD_LIST"""

import math
import re
import sys
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise, product
from pathlib import Path

from tonespell.io.files import read_lines
from tonespell.languages import get_language
from tonespell.languages.vietnamese.lexicon import COMPOUND_STRENGTH
from tonespell.languages.vietnamese.non_words import list_syllable_parts
from tonespell.languages.vietnamese.style import WORD_PATTERN
from tonespell.languages.vietnamese.syllable import (
    ACUTE,
    DOT,
    normalize_nfc,
    parse_syllable,
    split_tone,
    strip_diacritics,
    swap_i_and_y,
    to_old_style,
)
from tools.tables import read_corpus_files, read_resource_lines, write_table

#: Fillers, slang and units of measurement, which are not errors.
EXCLUDED_ABBREVIATIONS = set("ah oh uh uhm hic lol vv ok km kg cm mm ml mg tr cv".split())
#: News dominates the n-gram counts, so the collocations of software and its documentation are counted separately.
TECHNICAL_TEXT_PATTERNS = ("text/tech_*.txt.xz", "text-extra/*.txt.xz")
MIN_COLLOCATION_COUNT = 3
#: No longer word is within reach of a syllable.
ENGLISH_WORD = re.compile("[a-z]{2,7}")


def read_normalized_lines(path: Path) -> list[str]:
    return [normalize_nfc(line.lower()) for line in read_resource_lines(path)]


def count_syllables(text: str, resources: Path) -> dict[str, int]:
    """Return the count in `text` of each listed syllable that is in use and obeys the spelling rules."""
    counts: Counter[str] = Counter()
    for word, count in Counter(WORD_PATTERN.findall(text)).items():
        counts[to_old_style(word)] += count
    standard_syllables = set(map(normalize_nfc, read_resource_lines(resources / "syllables_7184.txt")))
    lexicon_syllables = {word for line in read_normalized_lines(resources / "words_pyvi.txt") for word in line.split()}
    table = {}
    for word in standard_syllables | lexicon_syllables:
        syllable = parse_syllable(word)
        if not syllable or (syllable.coda in ("c", "ch", "p", "t") and syllable.tone not in (ACUTE, DOT)):
            continue
        spelling = syllable.spell_word()
        if counts[spelling] >= (2 if word in standard_syllables else 10):
            table[spelling] = counts[spelling]
    return dict(sorted(table.items(), key=lambda item: (-item[1], item[0])))


def select_abbreviations(text: str, resources: Path, syllable_counts: Mapping[str, int]) -> dict[str, list[str]]:
    """Return the chat abbreviations of common words. Standard abbreviations, such as THPT, are excluded."""
    standard = {line.split("\t")[0].lower() for line in read_resource_lines(resources / "abbreviations_news.tsv")}
    table: dict[str, set[str]] = {}
    for name in ("teencode_atunnd", "chat_abbreviations_iftc"):
        for line in read_normalized_lines(resources / f"{name}.tsv"):
            source, _, expansion = line.partition("\t")
            words = [to_old_style(word) for word in expansion.split()]
            if not WORD_PATTERN.fullmatch(source) or source in EXCLUDED_ABBREVIATIONS or not 0 < len(words) < 4:
                continue
            if syllable_counts.get(source, 0) > 300 or any(syllable_counts.get(word, 0) < 1500 for word in words):
                continue
            if len(words) > 1 and (
                (source in standard and len(source) > 2)
                or not all(strip_diacritics(word)[0] in strip_diacritics(source) for word in words)
                or text.count(" ".join(words)) < 1000
            ):
                continue
            if [source] != words:
                table.setdefault(source, set()).add(" ".join(words))
    return {source: sorted(expansions) for source, expansions in sorted(table.items())}


def build_collocations(directory: Path, syllable_counts: Mapping[str, int]) -> dict[str, dict[str, int]]:
    """Return the strength of pairs of syllables: their PMI in technical text, plus a constant for dictionary words."""
    tokenize = get_language("vi").tokenize
    paths = [path for pattern in TECHNICAL_TEXT_PATTERNS for path in directory.glob(pattern)]
    lines = [tokenize(line).normalized for line in {line for path in paths for line in read_lines(path)}]
    token_counts = Counter(token for tokens in lines for token in tokens)
    token_total, strengths = token_counts.total(), Counter[tuple[str, str]]()
    for (first, second), count in Counter(pair for tokens in lines for pair in pairwise(tokens)).items():
        if count >= MIN_COLLOCATION_COUNT:
            information = math.log(count * token_total / token_counts[first] / token_counts[second])
            strengths[first, second] = min(max(0, round(information)), 2 * COMPOUND_STRENGTH)
    words = read_resource_lines(directory / "resources/words_pyvi.txt")
    for pair in {pair for word in words for pair in pairwise(tokenize(word).normalized)}:
        strengths[pair] += COMPOUND_STRENGTH
    for pair, strength in list(strengths.items()):  # Both lý and lí are correct.
        for first, second in product(*({word, swap_i_and_y(word) or word} for word in pair)):
            strengths[first, second] = max(strength, strengths[first, second])
    table: dict[str, dict[str, int]] = {}
    for (first, second), strength in sorted(strengths.items()):
        if strength and first in syllable_counts and second in syllable_counts:
            table.setdefault(first, {})[second] = strength
    return table


def derive_syllable_tables(syllable_counts: Mapping[str, int]) -> dict[str, object]:
    """Return the tables that depend only on the syllables. They are stored because loading is faster than parsing."""
    syllables = filter(None, map(parse_syllable, syllable_counts))
    return {
        "syllable_parts": sorted(map(list, set().union(*map(list_syllable_parts, syllables)))),
        "tone_last_spellings": ["".join(split_tone(word)) for word in syllable_counts],
    }


def select_english_words(word_list: Path) -> list[str]:
    return sorted(filter(ENGLISH_WORD.fullmatch, read_resource_lines(word_list)))


def build_tables(data_directory: Path) -> dict[str, object]:
    text = "".join(normalize_nfc(content).lower() for content in read_corpus_files(data_directory / "vi"))
    resources = data_directory / "vi/resources"
    syllable_counts = count_syllables(text, resources)
    return {
        "syllables": syllable_counts,
        "short_forms": select_abbreviations(text, resources, syllable_counts),
        "collocations": build_collocations(data_directory / "vi", syllable_counts),
        **derive_syllable_tables(syllable_counts),
    }


if __name__ == "__main__":
    for name, content in build_tables(Path(sys.argv[1])).items():
        write_table("vietnamese", name, content)
    write_table("vietnamese", "english_words", select_english_words(Path(sys.argv[2])))
