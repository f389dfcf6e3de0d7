"""Print the Vietnamese paper's table: python -m benchmarks.bert_fused DATA SYSTEM... [--dev]

A system is "unchanged", "word2vec", or an encoder-decoder's directory.
"""

import argparse
from itertools import islice
from pathlib import Path
from random import Random

from benchmarks.beam_output import correct_unfiltered
from tonespell.edits import apply_edits
from tonespell.evaluation.metrics import compute_primary_score
from tonespell.evaluation.samples import build_samples
from tonespell.inference.model_directory import ModelDirectory
from tonespell.io.pairs import Pair, read_pairs
from tonespell.languages import LANGUAGES
from tonespell.loading import load_model

DEV_LINE_COUNT, WORD2VEC_LINE_COUNT = 400, 150_000


def generate_pairs(path, line_count):
    """Corrupt the first targets in `path` with the `paper` noise profile."""
    noise, rng = LANGUAGES["vi"].noise_class("paper"), Random(0)
    return {
        name: Pair(apply_edits(target, noise.generate_errors(target, rng, noise.rate)), target)
        for name, (_, target) in islice(read_pairs(path).items(), line_count)
    }


def correct_texts(system, texts, data_directory):
    if system == "unchanged":
        return texts
    if system == "word2vec":
        from benchmarks.word2vec import Word2VecCorrector, train_vectors

        paths = sorted(data_directory.glob("vi/text/news_*.txt.xz"))
        return list(map(Word2VecCorrector(*train_vectors(paths, WORD2VEC_LINE_COUNT)).correct_text, texts))
    return correct_unfiltered(load_model(ModelDirectory.from_path(Path(system)), None), texts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("systems", nargs="+")
    parser.add_argument("--dev", action="store_true", help="score dev sentences with generated errors, not paper6000")
    data_directory, systems, is_dev = vars(parser.parse_args()).values()
    if is_dev:
        pairs = generate_pairs(data_directory / "vi/dev/clean_vsec.tsv", DEV_LINE_COUNT)
    else:
        pairs = read_pairs(data_directory / "vi/test/paper6000.tsv")
    print("| system | BLEU |\n|---|---:|")
    for system in systems:
        outputs = correct_texts(system, [pair.source for pair in pairs.values()], data_directory)
        print(f"| {system} | {compute_primary_score('bleu', build_samples(pairs, outputs)):.2f} |", flush=True)


if __name__ == "__main__":
    main()
