"""Train a language's domain reranker: python -m tools.domain_reranker DATA LANGUAGE [CACHE]

Each corpus simulates a user's domain, at several sizes, with and without pairs. On in-domain sentences the targets are
the true corrections; on other corpora's sentences they are the base model's probabilities. No evaluation set of
adaptation is used. The file CACHE stores the base model's predictions, which take most of the time.
"""

import json
import pickle
import sys
from collections import Counter
from itertools import product
from pathlib import Path
from random import Random

import numpy as np
import torch

from tonespell.edits import Edit, apply_edits, remove_overlaps
from tonespell.inference.adapted_model import RERANKER_FILENAME, build_domain_input
from tonespell.inference.model import WINDOW_SIZE
from tonespell.inference.model_directory import BUNDLED_DIRECTORY, ModelDirectory
from tonespell.inference.reranking.domain_features import DomainFeatureExtractor
from tonespell.inference.reranking.domain_ngrams import EncodedCorpus
from tonespell.inference.reranking.mlp import MLP
from tonespell.inference.reranking.substitutions import SubstitutionIndex, find_replacements, find_substitutions
from tonespell.inference.vocabulary import KEEP, build_sequence
from tonespell.io.files import read_lines
from tonespell.io.pairs import read_pairs
from tonespell.languages import get_language
from tonespell.loading import load_model
from tonespell.networks.labels import label_sequence
from tonespell.training.corpus import is_held_out
from tonespell.training.reranker import MLPConfig, RerankerDataset, train_mlp

TEXT_CORPORA = {
    "zh": "law medical_qa medical_tcm_leaflets cooking news_titles_toutiao dialogue_crosswoz science_fewclue tech_d2l",
    "vi": "law_phapdien law_vlc tech_d2l tech_libreoffice tech_vnoi dialogue_tatoeba news_unc wiki_viwiki "
    "web_viwikisum",
}
PAIR_CORPORA = {"zh": "cscd_ns midu2022_final sighan14", "vi": ""}
#: The number of tokens of each corpus on which features are extracted. The remainder supplies the domain's counts.
QUERY_TOKENS = {"zh": 9_000, "vi": 30_000}
DOMAIN_SENTENCE_COUNTS = (300, 1_500, 6_000, 20_000)
STEPS = 6_000
CONFIG = MLPConfig(
    hidden_size=96, batch_size=512, learning_rate=5e-3, weight_decay=0.1, min_std=0.1, pins_first_candidate=True
)


class AuthorSimulator:
    """Generates random errors and, in Vietnamese, habitual misspellings that are the same every time."""

    def __init__(self, language, lines, rng):
        self._language, self._rng, self._noise = language, rng, language.noise_class("typing")
        self._misspellings = {}  # By word: the misspelling and its probability.
        if language.code == "vi":
            counts = Counter(token for line in lines[:3000] for token in language.tokenize(line).normalized)
            words = [word for word, _ in counts.most_common(500) if language.is_word(word)]
            noise = self._noise
            methods = (noise.substitute_teencode, noise.edit_random_letters, noise.substitute_similar_syllable)
            for word in rng.sample(words, rng.choice((20, 80, 200))):
                corruption = rng.choice(methods)([word], rng)
                abbreviation = rng.choice((word[0], word[0] + word[-1], word[:2]))
                misspelling = corruption.text if corruption and rng.random() < 0.7 else abbreviation
                self._misspellings[word] = (misspelling, rng.uniform(0.1, 0.9))

    def corrupt_text(self, line):
        rng, tokens = self._rng, self._language.tokenize(line)
        rate = max(0.025, 1.2 / len(tokens)) * rng.choice((0, 0, 0, 1, 1, 1, 1, 2.5))
        errors = self._noise.generate_errors(line, rng, min(rate, 0.4))
        for start, end, token in tokens:
            if token in self._misspellings and rng.random() < self._misspellings[token][1]:
                errors.append(Edit(start, end, "", self._misspellings[token][0], 1.0, "typo"))
        return apply_edits(line, remove_overlaps(errors))


def read_corpora(data_directory, language, rng):
    """Yield each corpus's query pairs and its remaining pairs."""

    def split_queries(pairs):
        queries, token_count = [], 0
        while pairs and token_count < QUERY_TOKENS[language.code]:
            queries.append(pairs.pop())
            token_count += len(language.tokenize(queries[-1][0]))
        return queries, pairs

    max_lines = DOMAIN_SENTENCE_COUNTS[-1]
    for name in TEXT_CORPORA[language.code].split():
        held_out, seen = [], []
        for index, line in enumerate(read_lines(data_directory / language.code / f"text/{name}.txt.xz")):
            if (is_held_out(index) or len(seen) < max_lines) and (line := language.clean_line(line)):
                (held_out if is_held_out(index) else seen).append(line)
        # The general counts include the other lines, so only held-out lines are as new to the base model as a user's.
        rng.shuffle(held_out)
        rng.shuffle(seen)
        author = AuthorSimulator(language, held_out + seen, rng)
        pairs = [(author.corrupt_text(line), line) for line in (seen + held_out)[-max_lines:]]
        queries, remainder = split_queries(pairs[-len(held_out) :])
        yield queries, pairs[: -len(held_out)] + remainder
    for name in PAIR_CORPORA[language.code].split():
        pairs = list(read_pairs(data_directory / language.code / f"train/{name}.tsv").values())
        yield split_queries(rng.sample(pairs, len(pairs)))


def predict_corpora(data_directory, language):
    """Yield each corpus's queries as (sequence, target tokens, predictions), and its remaining pairs as tokens."""
    base = load_model(ModelDirectory.from_name("default", language.code), None)

    def tokenize(text):
        return language.tokenize(text).normalized

    for pairs, remainder in read_corpora(data_directory, language, Random(0)):
        encoded = [(build_sequence(language.tokenize(source), "typing"), tokenize(target)) for source, target in pairs]
        encoded = [(sequence, target) for sequence, target in encoded if 2 < len(sequence.tokens) <= WINDOW_SIZE + 2]
        predictions = base.predict(sequence for sequence, _ in encoded)
        queries = [(sequence, target, predictions[sequence]) for sequence, target in encoded]
        yield queries, [tuple(map(tokenize, pair)) for pair in remainder]


def label_queries(language, extractor, queries, rng, *, is_in_domain):
    """Return the fields of a RerankerDataset, as arrays."""
    inputs, labels = [], []
    for sequence, target, predictions in queries:
        replacements = find_replacements(language, sequence.tokens[1:-1], target)
        # Reveal some true corrections, because the second pass has a better context than the first.
        revealed = {position: token for position, token in replacements.items() if is_in_domain and rng.random() < 0.4}
        item = build_domain_input(sequence, predictions)
        inputs.append(item._replace(corrections=item.corrections | revealed))
        labels.append(dict(enumerate(label_sequence(sequence, target).labels[1:])) | replacements)
    input_indices, positions, counts, candidates, features, position_features = extractor.extract_features(inputs)
    starts = counts.cumsum() - counts
    if is_in_domain:
        expected = [labels[index][position] or KEEP for index, position in zip(input_indices, positions, strict=True)]
        targets = np.array(candidates) == np.repeat(expected, counts)
        targets[starts] |= ~np.logical_or.reduceat(targets, starts)
    else:
        targets = np.exp(features[:, 0]) * (1 - features[:, 1])  # Feature 1 marks a candidate that the domain added.
        targets[starts] += 1e-9
    targets = targets / np.add.reduceat(targets.astype(float), starts).repeat(counts)
    return features, position_features, counts, targets.astype(np.float32)


def simulate_domains(language, corpora, rng):
    for index, (queries, remainder) in enumerate(corpora):
        other_queries = [query for corpus, _ in corpora[:index] + corpora[index + 1 :] for query in corpus]
        for sentence_count, has_pairs in product(DOMAIN_SENTENCE_COUNTS, (False, True)):
            pairs, sample = remainder[-sentence_count:], rng.sample(queries, len(queries) // 3)
            # In many domains whole sentences recur.
            recurring = rng.sample(sample, int(len(sample) * rng.choice((0, 0, 0.2, 0.5))))
            # Plain text keeps a few of its authors' errors.
            sentences = [source if not has_pairs and rng.random() < 0.02 else target for source, target in pairs]
            ngrams = EncodedCorpus([], sentences + [target for _, target, _ in recurring]).count_ngrams()
            observed = Counter(item for pair in pairs if has_pairs for item in find_substitutions(language, *pair))
            extractor = DomainFeatureExtractor(language, ngrams, SubstitutionIndex(observed))
            yield label_queries(language, extractor, sample, rng, is_in_domain=True)
            yield label_queries(language, extractor, rng.sample(other_queries, len(sample)), rng, is_in_domain=False)


def train_domain_reranker(language, corpora, steps=STEPS):
    columns = zip(*simulate_domains(language, corpora, Random(0)), strict=True)
    dataset = RerankerDataset(*(torch.from_numpy(np.concatenate(column)) for column in columns))
    features, _, counts, targets = dataset
    print(f"{len(counts):,} positions, {len(features):,} candidates")
    # Most positions are clearly correct, so the others are oversampled.
    keep_rows = counts.cumsum(0) - counts
    keep_probabilities = torch.minimum(targets[keep_rows], features[keep_rows, 0].exp())
    rates = (4 - 3.6 * keep_probabilities).clamp(max=1).where(targets[keep_rows] > 0.9, 4)
    return train_mlp(dataset, CONFIG, steps, 0, rates)


def main(data_directory, code, cache=None):
    language = get_language(code)
    if cache and Path(cache).exists():
        corpora = pickle.loads(Path(cache).read_bytes())
    else:
        corpora = list(predict_corpora(Path(data_directory), language))
        if cache:
            Path(cache).write_bytes(pickle.dumps(corpora))
    rounded = MLP(*(weights.astype(float).round(5) for weights in train_domain_reranker(language, corpora)))
    (BUNDLED_DIRECTORY / RERANKER_FILENAME.format(language=code)).write_text(json.dumps(rounded.to_dict()))


if __name__ == "__main__":
    main(*sys.argv[1:])
