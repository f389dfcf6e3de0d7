"""Build the tables of misspellings and regional terms: python -m tools.misspellings DATA"""

import lzma
import math
import re
import sys
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

import opencc
from ahocorasick_rs import AhoCorasick

from tonespell.languages.chinese.script import HAN_RUN, to_simplified
from tonespell.languages.chinese.words import get_word_count, is_segmented_as_word
from tonespell.languages.ngrams import hash_ngrams, hash_tokens, load_ngram_counts
from tonespell.languages.tables import load_table
from tonespell.languages.vietnamese.syllable import load_syllable_counts, normalize_token
from tonespell.languages.vietnamese.variants import list_regional_variants
from tools.han_bigrams import count_bigrams
from tools.tables import read_corpus_files, read_resource_lines, write_table

#: A misspelling is much rarer than its word. A form above this ratio is an accepted variant, or another word.
MAX_COMPOUND_RATIO, MAX_VARIANT_RATIO = 0.15, 0.05
MIN_COMPOUND_COUNT, MAX_CONTEXT_COUNT, MIN_CONTEXT_SCORE = 4, 3_000, 0.5
MIN_VARIANT_WORD_COUNT, MIN_PHRASE_COUNT = 3, 5
MIN_CONVERTED_WORD_COUNT, MIN_TAGGED_WORD_COUNT = 100, 150
#: Common nouns and names; and prepositions, conjunctions and localizers.
NOUN_TAGS, FUNCTION_TAGS = {"n", "nz", "ns", "nt"}, {"p", "c", "f"}
#: jieba tags many verbs as nouns.
MAX_VERB_RATIO = 0.01
MIN_TERM_COUNT, MIN_TERM_RATIO = 10, 15
#: Taiwan, Hong Kong and older print each accept more than one form of these Simplified characters.
FREE_VARIANTS = set("台布占了烟周雇毁污湿为着杯泛迹升炼链回汇念梁背家岩咨尽并秘借恤厘证抵奸你")


def count_contexts(text_files, compounds, lexicon):
    """Count the neighbors of each compound, except where a neighbor forms a word with its adjacent syllable."""
    automaton, contexts = AhoCorasick([f" {' '.join(compound)} " for compound in compounds]), defaultdict(Counter)
    counts = Counter()
    for text in text_files:
        for line in text.splitlines():
            line = re.sub(r"[.,;:!?]", r" \g<0> ", line)
            for index, start, end in automaton.find_matches_as_indexes(line, overlapping=True):
                compound = compounds[index]
                if counts[compound] < MAX_CONTEXT_COUNT:
                    left, right = line[:start].rpartition(" ")[2].lower(), line[end:].partition(" ")[0].lower()
                    if (left, compound[0]) in lexicon or (compound[1], right) in lexicon:
                        continue
                    contexts[compound].update([f"<{left}", f">{right}"])
                counts[compound] += 1
    return counts, contexts


def build_compounds(data_directory):
    """A wrong compound sounds like a listed word, is not listed, and occurs in that word's contexts."""
    lines = read_resource_lines(data_directory / "vi/resources/words_pyvi.txt")
    lexicon = {pair for line in lines if len(pair := tuple(map(normalize_token, line.split()))) == 2}
    candidates = [
        (source, word)
        for word in sorted(lexicon)
        for index in (0, 1)
        for variant in list_regional_variants(word[index])
        if variant in load_syllable_counts() and (source := (*word[:index], variant, *word[index + 1 :])) not in lexicon
    ]
    compounds = sorted({compound for pair in candidates for compound in pair})
    counts, contexts = count_contexts(read_corpus_files(data_directory / "vi"), compounds, lexicon)
    background = Counter()
    for context in contexts.values():
        background.update(context)
    background_total = background.total()

    def score_context(source, word):
        """Return the mean log likelihood ratio of the neighbors of `source`, under `word` against any compound."""
        scale = 0.75 * background_total / contexts[word].total()
        neighbors = list(contexts[source].elements())
        return sum(math.log(scale * contexts[word][key] / background[key] + 0.25) for key in neighbors) / len(neighbors)

    return {
        " ".join(source): [
            word,
            sorted(left for left, right in lexicon if right == source[0]),
            sorted(right for left, right in lexicon if left == source[1]),
        ]
        for source, word in candidates
        if MIN_COMPOUND_COUNT <= counts[source] <= MAX_COMPOUND_RATIO * counts[word]
        and score_context(source, word) > MIN_CONTEXT_SCORE
    }


def read_han_runs(paths):
    return [run for path in paths for run in HAN_RUN.findall(lzma.decompress(path.read_bytes()).decode())]


def build_variants(data_directory):
    """A wrong variant has the same Simplified form as a word, and Traditional text almost never has it as a word."""
    runs = read_han_runs(sorted(data_directory.glob("zh/text*/trad_*.txt.xz")))
    bigram_counts = Counter(left + right for run in runs for left, right in pairwise(run))
    forms, to_traditional = defaultdict(set), opencc.OpenCC("s2tw").convert
    for character, count in Counter("".join(runs)).items():
        if count >= 20 and character.encode("big5", "ignore"):
            forms[to_simplified(character)].add(character)
    candidates = {}
    for word, count in sorted(bigram_counts.items()):
        simplified = to_simplified(word)
        if count >= MIN_VARIANT_WORD_COUNT and get_word_count(simplified) >= 50 and to_traditional(simplified) == word:
            for index in (index for index in (0, 1) if simplified[index] not in FREE_VARIANTS):
                for form in sorted(forms[simplified[index]] - {word[index]}):
                    candidates[word[:index] + form + word[index + 1 :]] = word
    sources, word_counts = list(candidates), Counter()
    automaton = AhoCorasick(sources)
    for run in runs:
        for index, start, end in automaton.find_matches_as_indexes(run, overlapping=True):
            word_counts[sources[index]] += is_segmented_as_word(run, start, end)
    return {
        source: word
        for source, word in candidates.items()
        if word_counts[source] <= MAX_VARIANT_RATIO * bigram_counts[word]
        and to_simplified(source) == to_simplified(word)
    }


def select_regional_terms(data_directory):
    """Return the bigrams, in Simplified, that are far more frequent in text from Taiwan than in the training text."""
    terms, general_text = set(), "\n".join(read_corpus_files(data_directory / "zh"))
    general_counts = count_bigrams(general_text)
    for pattern in ("trad_[tu]*.txt.xz", "trad_zhwiki.txt.xz"):
        runs = map(to_simplified, read_han_runs(sorted(data_directory.glob(f"zh/text-extra/{pattern}"))))
        counts = Counter(left + right for run in runs for left, right in pairwise(run))
        scale = MIN_TERM_RATIO * counts.total() / len(general_text)
        terms.update(
            bigram
            for bigram, count in counts.items()
            if count >= max(MIN_TERM_COUNT, scale * (general_counts(bigram) + 1))
        )
    return sorted(terms)


def select_phrases(data_directory):
    """Return the idioms and lines of verse that THUOCL found in at least MIN_PHRASE_COUNT documents."""
    paths = (data_directory / f"zh/resources/thuocl/THUOCL_{name}.txt" for name in ("chengyu", "poem"))
    rows = (line.split() for path in paths for line in read_resource_lines(path))
    return sorted(
        {
            row[0]
            for row in rows
            if len(row) == 2 and len(row[0]) >= 4 and HAN_RUN.fullmatch(row[0]) and int(row[1]) >= MIN_PHRASE_COUNT
        }
    )


def build_wrong_words(data_directory):
    """Return the model-labelled misspellings, and the words that a second conversion to Simplified damages (显着)."""
    to_taiwan, words = opencc.OpenCC("s2tw").convert, load_table("chinese", "words")
    frequent_words = [word for word, _, count in words if len(word) == 2 and count >= MIN_CONVERTED_WORD_COUNT]
    characters = {character for word, *_ in words for character in word if character.encode("gb2312", "ignore")}
    # These Simplified characters are also Taiwan's forms of others.
    conversions = {to_taiwan(source): source for source in characters if to_taiwan(source) in characters - {source}}
    table = str.maketrans(conversions)
    converted = {form: word for word in frequent_words if (form := word.translate(table)) != word}
    labelled = dict(map(str.split, read_resource_lines(Path(__file__).with_name("chinese_wrong_words.txt"))))
    count = count_bigrams("\n".join(read_corpus_files(data_directory / "zh")))
    return {
        form: word for form, word in converted.items() if count(form) <= MAX_COMPOUND_RATIO * count(word)
    } | labelled


def compute_verb_ratio(word):
    """Return how often the aspect marker 了 follows `word`."""
    ngrams = (hash_ngrams(*hash_tokens(text)[:, None]) for text in (word[-2:] + "了", word[-2:]))
    with_marker, total = (load_ngram_counts("zh").get_log_counts(ngram).item() for ngram in ngrams)
    return math.expm1(with_marker) / math.exp(total)


def select_words(data_directory, tags):
    """Return the frequent words of two to four characters that have one of `tags` in jieba's dictionary."""
    rows = map(str.split, read_resource_lines(data_directory / "zh/resources/jieba_dict.txt"))
    words = (word for word, count, tag in rows if tag in tags and int(count) >= MIN_TAGGED_WORD_COUNT)
    return sorted(word for word in words if 2 <= len(word) <= 4 and len(set(word)) > 1 and word[-1] not in "儿是")


if __name__ == "__main__":
    directory = Path(sys.argv[1])
    chinese_tables = {
        "phrases": select_phrases(directory),
        "variants": build_variants(directory),
        "words": build_wrong_words(directory),
        "nouns": [word for word in select_words(directory, NOUN_TAGS) if compute_verb_ratio(word) < MAX_VERB_RATIO],
        "function_words": select_words(directory, FUNCTION_TAGS),
    }
    write_table("chinese", "misspellings", chinese_tables)
    write_table("chinese", "regional_terms", select_regional_terms(directory))
    write_table("vietnamese", "misspellings", build_compounds(directory))
