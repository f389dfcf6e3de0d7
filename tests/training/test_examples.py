from itertools import islice
from random import Random

import pytest

from tonespell.training.corpus import Corpus
from tonespell.training.examples import ExampleSampler, crop_span
from tonespell.training.recipe import Recipe


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("corpus")
    pairs = "".join(f"我以经到了{number}\t我已经到了{number}\n" for number in range(200))
    (directory / "text.txt").write_text("他每天早上都去公园跑步。", encoding="utf-8")
    (directory / "pairs.tsv").write_text(pairs, encoding="utf-8")
    return directory


def create_sampler(directory, stage, *, held_out=False, **overrides):
    recipe = Recipe(
        language="zh",
        init={"model": "fast"},
        text={"text.txt": 1},
        pairs={"pairs.tsv": 1} if stage.get("pair_ratio") else {},
        stages=[{"name": "one", "max_tokens": 1, "learning_rate": 1} | stage],
        **overrides,
    )
    return ExampleSampler(recipe, recipe.stages[0], Corpus(recipe, directory), held_out=held_out)


def sample_real_pairs(sampler, batch_count):
    """A pair has 8 tokens, so half of a batch of 160 tokens is 10 pairs."""
    batches = (islice(sampler.sample_batch(index, 160, Random(index)), 15) for index in range(batch_count))
    return [pair for batch in batches for pair, _ in batch if "已经" in pair.target]


def test_one_epoch_follows_the_pair_ratio_and_repeats_few_pairs(directory):
    pairs = sample_real_pairs(create_sampler(directory, {"pair_ratio": 0.5}), 20)
    assert len(pairs) == 200
    assert len(set(pairs)) > 160  # Random sampling would give about 127.


def test_the_rerankers_pairs_are_held_out_from_the_network(directory):
    samplers = (
        create_sampler(directory, {"pair_ratio": 0.5}, held_out=held_out, reranker={"token_count": 1})
        for held_out in (False, True)
    )
    training_pairs, held_out_pairs = (set(sample_real_pairs(sampler, 60)) for sampler in samplers)
    assert (len(training_pairs), len(held_out_pairs), training_pairs & held_out_pairs) == (180, 20, set())


def test_real_pairs_are_corrupted_only_with_a_pair_noise_scale(directory):
    samplers = (create_sampler(directory, {"pair_ratio": 0.5, "pair_noise_scale": scale}) for scale in (0, 10))
    original, corrupted = (sample_real_pairs(sampler, 20) for sampler in samplers)
    assert [pair.target for pair in original] == [pair.target for pair in corrupted]
    assert all(pair.source.startswith("我以经到了") for pair in original)
    assert sum(not pair.source.startswith("我以经到了") for pair in corrupted) > 50


def test_only_errors_that_form_unseen_trigrams_are_rejected(directory):
    def sample_sources(rejection_probability):
        noise = {"profile": "substitutions", "weight": 1, "rejection_probability": rejection_probability}
        sampler = create_sampler(directory, {"noise_scale": 2}, noise_mix=[noise])
        return " ".join(sampler.sample_example(Random(seed))[0].source for seed in range(1500))

    unfiltered, filtered = sample_sources(0), sample_sources(1)
    assert "去公圆跑" in unfiltered
    assert "去公圆跑" not in filtered
    assert "她每天早" in filtered


@pytest.mark.parametrize(("max_words", "expected_lengths"), [(1, {1}), (4, {2, 3, 4}), (40, {10})])
def test_cropped_spans_are_contiguous_and_cover_the_line(max_words, expected_lengths):
    line, rng = "a b c d e f g h i j", Random(0)
    spans = {crop_span(line, max_words, rng) for _ in range(300)}
    assert all(span in line for span in spans)
    assert {len(span.split()) for span in spans} == expected_lengths
    assert {word for span in spans for word in span.split()} == set(line.split())
