"""Load the texts that speed is measured on."""

import re
from itertools import islice
from random import Random

from tonespell.edits import apply_edits
from tonespell.io.files import read_lines
from tonespell.io.pairs import read_pairs
from tonespell.languages import LANGUAGES

TEST_SETS = {"zh": "zh/test/cscd_ns.tsv", "vi": "vi/test/vsec_first1000.tsv"}
_NEWS_CORPORA = {"zh": "zh/text/news_web2023.txt.xz", "vi": "vi/text/news_vietnews.txt.xz"}
#: In errors per token.
_LOW_ERROR_RATE, _HIGH_ERROR_RATE = 0.01, 0.12
WORKLOAD_NAMES = ("documents", "few errors", "many errors", "queries")
#: How many sentences of each dev set the documents have: technical prose, general prose, and a real typo in 2%.
_DOCUMENT_SETS = {
    "zh": {"clean_docs": 157, "clean_rmrb": 157, "docs_typos": 6},
    "vi": {"clean_docs": 490, "clean_vsec": 490, "docs_typos": 20},
}


def _read_sources(path, count):
    return [pair.source for pair in islice(read_pairs(path).values(), count)]


def _corrupt_lines(language, lines, error_rate):
    noise, rng = LANGUAGES[language].noise_class("typing"), Random(0)
    return (apply_edits(line, noise.generate_errors(line, rng, error_rate)) for line in lines)


def load_news(data_directory, language, max_characters):
    """Return distinct sentences, corrupted at the low error rate."""
    sentences, character_count = {}, 0
    for line in _corrupt_lines(language, read_lines(data_directory / _NEWS_CORPORA[language]), _LOW_ERROR_RATE):
        if line not in sentences:
            if (character_count := character_count + len(line)) > max_characters:
                break
            sentences[line] = None
    return list(sentences)


def load_clauses(data_directory, language, count):
    """Return `count` distinct clauses of 4 to 12 tokens, corrupted at the low error rate."""
    clauses, tokenize = {}, str if language == "zh" else str.split
    for path in (data_directory / _NEWS_CORPORA[language], *sorted(data_directory.glob(f"{language}/text/*.txt.xz"))):
        for line in read_lines(path):
            line_clauses = re.split("[，。；,.;]", line)
            clauses |= dict.fromkeys(clause.strip() for clause in line_clauses if 4 <= len(tokenize(clause)) <= 12)
            if len(clauses) >= count:
                return list(_corrupt_lines(language, islice(clauses, count), _LOW_ERROR_RATE))
    raise SystemExit(f"{data_directory}: expected {count:,} distinct clauses, found {len(clauses):,}")


def _load_documents(data_directory, language):
    sentences, rng = [], Random(0)
    for name, count in _DOCUMENT_SETS[language].items():
        sentences += rng.sample(_read_sources(data_directory / language / f"dev/{name}.tsv", None), count)
    return rng.sample(sentences, len(sentences))


def load_workload(data_directory, language, name):
    """Return the sentences of the workload `name`, one of WORKLOAD_NAMES."""
    match language, name:
        case _, "documents":
            return _load_documents(data_directory, language)
        case _, "few errors":
            return _read_sources(data_directory / TEST_SETS[language], 640 if language == "zh" else 1000)
        case "zh", "many errors":
            return list(_corrupt_lines(language, load_news(data_directory, language, 12_000), _HIGH_ERROR_RATE))
        case "vi", "many errors":
            return _read_sources(data_directory / "vi/test/paper6000.tsv", 1000)
        case "zh", "queries":
            return _read_sources(data_directory / "zh/test/mcsc_pycorrector1000.tsv", 600)
        case "vi", "queries":
            return load_clauses(data_directory, language, 3000)
    raise ValueError(f"no workload {name!r} for the language {language!r}")
