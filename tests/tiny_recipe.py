"""A tiny corpus, a recipe that learns it in seconds, and helpers for the tests of networks."""

import tomllib

import pytest

from tonespell.inference.calibration import ModelSettings
from tonespell.inference.vocabulary import build_sequence
from tonespell.languages import get_language
from tonespell.loading import load_model
from tonespell.training.recipe import Recipe

LINES = ["他每天早上都去公园跑步。", "我已经吃过饭了。", "祝你身体健康，万事如意。", "请大家按时参加明天的会议。"]
RECIPE = """
language = "zh"
start.shape = { kind = "channel", layers = 2, width = 32, heads = 4, head_width = 8, inner = 64, form = 16 }
text = { "text.txt" = 1 }
pairs = { "pairs.tsv" = 1 }
dev = [{ file = "pairs.tsv", measure = "strict" }]

[[stages]]
name = "first"
tokens = 40_000
learning_rate = 5e-3
rows = 2
pairs = 0.5
"""


def parse_recipe(text=RECIPE, kind="channel", max_tokens=40_000):
    """`kind` and `max_tokens` replace those of RECIPE in `text`."""
    text = text.replace('"channel"', f'"{kind}"').replace("40_000", str(max_tokens))
    return Recipe.model_validate(tomllib.loads(text), by_name=False)


def make_sequence(text, code="zh"):
    return build_sequence(get_language(code).tokenize(text), "typing")


def encode_texts(network, *texts):
    sequences = [make_sequence(text, network.vocabulary.language.code) for text in texts]
    return network.create_corrector(ModelSettings()).encode_batch(sequences)


def assert_export_matches_network(directory, network, texts, tolerance=0.03):
    """Compare the candidates, other than KEEP, whose probability exceeds 0.1."""
    batch = encode_texts(network, *texts)
    actual, expected = (
        {
            (position, candidate_id): probability
            for position, ids, probabilities in zip(*(array.tolist() for array in next(score([batch]))[0]), strict=True)
            for candidate_id, probability in zip(ids, probabilities, strict=True)
            if candidate_id and probability > 0.1
        }
        for score in (load_model(directory, 1).scorer, network.rank_candidates)
    )
    assert expected
    assert actual == pytest.approx(expected, abs=tolerance)


def assert_weights_are_close(actual_network, expected_network):
    actual_weights = actual_network.state_dict()
    for name, expected in expected_network.state_dict().items():
        assert (actual_weights[name] - expected).norm() <= 0.03 * expected.norm(), name
