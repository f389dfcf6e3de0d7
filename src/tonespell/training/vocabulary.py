"""Select a new network's tokens and features by their frequency in the training data."""

from collections import Counter
from itertools import chain
from random import Random

from tonespell.inference.vocabulary import SPECIAL_TOKENS, Vocabulary, list_features
from tonespell.languages import get_language
from tonespell.networks.bert_fused.subwords import learn_subwords
from tonespell.training.corpus import Corpus
from tonespell.training.examples import ExampleSampler
from tonespell.training.recipe import Recipe

_MAX_CLEAN_LINES = 600_000
_MAX_NOISY_LINES = 100_000
#: A word can be a candidate, so it needs an embedding more than an equally frequent symbol or foreign token does.
_WORD_WEIGHT = 40


def build_vocabulary(recipe: Recipe, corpus: Corpus) -> Vocabulary:
    language, rng = get_language(recipe.language), Random(recipe.seed)
    lines = [line for file in corpus.text.files for line in file]
    lines += [pair.target for file in corpus.pairs.files for pair in file]
    sampler = ExampleSampler(recipe, recipe.stages[0], corpus)
    noisy_lines = (sampler.sample_example(rng)[0].source for _ in range(min(len(lines), _MAX_NOISY_LINES)))
    if recipe.init.network and recipe.init.network.kind == "transformer":
        pair_lines = (line for file in corpus.pairs.files for pair in file for line in pair)
        return Vocabulary(language, learn_subwords(chain(noisy_lines, pair_lines), recipe.init.vocabulary_size), [])
    counts: Counter[str] = Counter()
    for line in rng.sample(lines, min(len(lines), _MAX_CLEAN_LINES)):
        counts.update(language.tokenize(language.clean_line(line) or "").normalized)
    ranked_tokens = sorted(counts, key=lambda token: -counts[token] * (_WORD_WEIGHT if language.is_word(token) else 1))
    tokens = list(dict.fromkeys([*SPECIAL_TOKENS, *language.list_phrases(), *ranked_tokens]))
    tokens = tokens[: max(recipe.init.vocabulary_size, len(SPECIAL_TOKENS))]

    # Features are counted on noisy text, since they also describe misspellings.
    noisy_counts: Counter[str] = Counter()
    for line in noisy_lines:
        noisy_counts.update(language.tokenize(line).normalized)
    noisy_counts.update(dict.fromkeys(filter(language.is_word, tokens), 3))
    feature_counts: Counter[str] = Counter()
    for token, count in noisy_counts.items():
        feature_counts.update(dict.fromkeys(list_features(language, token), count))
    identity_features = [f"={token}" for token in tokens]
    features = list(dict.fromkeys([*identity_features, *(name for name, _ in feature_counts.most_common())]))
    return Vocabulary(language, tokens, features[: max(recipe.init.feature_count, len(tokens))])
