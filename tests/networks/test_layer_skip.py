from itertools import compress

import pytest
import torch

from tests.conftest import FORMAT_1
from tests.tiny_recipe import (
    LINES,
    RECIPE,
    assert_export_matches_network,
    assert_weights_are_close,
    make_sequence,
    parse_recipe,
)
from tonespell import Checker, TonespellError
from tonespell.inference.calibration import ModelSettings
from tonespell.inference.model_directory import ModelDirectory
from tonespell.networks.registry import restore_network
from tonespell.training.run import TrainingRun
from tonespell.training.trainer import Checkpoint

SKIP_STAGE = """
[[stages]]
name = "short"
tokens = 20_000
learning_rate = 5e-3
rows = 2
pairs = 0.5
shortcuts = [0.1, 0.1]
"""
SKIP_RECIPE = parse_recipe(RECIPE.replace("layers = 2", "layers = 3") + SKIP_STAGE)
SOURCE = "他每天早上都去公圆跑步。"


@pytest.fixture(scope="module")
def run_directory(corpus, tmp_path_factory):
    return TrainingRun(SKIP_RECIPE, corpus, tmp_path_factory.mktemp("run")).run_to_completion().parent


@pytest.fixture
def base_network(run_directory):
    return Checkpoint.from_file(run_directory / "first.pt").network


@pytest.fixture
def network(run_directory):
    return Checkpoint.from_file(run_directory / "short.pt").network


def predict_source(network):
    [predictions] = network.create_corrector(ModelSettings()).predict([make_sequence(SOURCE)]).values()
    return predictions


def test_the_stage_trains_only_the_skips(base_network, network):
    weights = network.state_dict()
    assert all(torch.equal(weights[name], weight) for name, weight in base_network.state_dict().items())
    assert network.layer_skips[0].bypass_up.weight.any()


def test_only_the_error_and_its_neighbours_are_routed(network):
    masks = []
    for skip in network.layer_skips:
        skip.register_forward_hook(lambda _, __, routing: masks.append(routing.is_routed[0]))
    assert any(prediction.candidates[0][0] == "园" for prediction in predict_source(network))
    assert ["".join(compress(SOURCE, mask[1:])) for mask in masks] == ["上都去公圆跑步。"] * 2


def test_the_export_matches_pytorch_and_is_restored(network, run_directory):
    directory = ModelDirectory.from_path(run_directory / "model")
    assert_export_matches_network(directory, network, [SOURCE, "我以经吃过饭了，他每天跑"])
    assert_weights_are_close(restore_network(directory), network)


def test_skips_with_a_threshold_of_zero_change_nothing(base_network, network):
    expected = predict_source(base_network)
    assert expected
    assert predict_source(network.replace_layer_skips([0.0, 0.0])) == expected


def test_an_export_runs_when_no_token_is_routed(network, run_directory, corpus, tmp_path):
    for skip in network.layer_skips:
        skip.router.bias.detach().fill_(-1e3)
    directory = TrainingRun(SKIP_RECIPE, corpus, tmp_path).write_model(network)
    assert Checker("zh", directory).check(SOURCE).corrected == SOURCE
    assert Checker("zh", run_directory / "model").check(SOURCE).corrected == LINES[0]


@pytest.mark.parametrize("options", ["", "prune = { heads = 2, inner = 48, tokens = 1_000 }"])
def test_any_other_stage_removes_the_skips_and_trains_the_rest(run_directory, corpus, tmp_path, options):
    text = f"start.model = {str(run_directory / 'model')!r}{RECIPE.replace('start.shape', '#')}{options}"
    run = TrainingRun(parse_recipe(text, max_tokens=1_000), corpus, tmp_path)
    before, after = run.initialize_network(), run.train_network()
    assert (len(before.layer_skips), len(after.layer_skips)) == (2, 0)
    assert not torch.equal(before.action_head.weight, after.action_head.weight)


@pytest.mark.parametrize(
    ("kind", "thresholds", "message"),
    [("local", [0.1], "does not support shortcuts"), ("channel", [0.1, 0.1], "fewer shortcuts than layers")],
)
def test_invalid_skips_are_rejected(corpus, tmp_path, kind, thresholds, message):
    with pytest.raises(TonespellError, match=message):
        TrainingRun(parse_recipe(f"{RECIPE}shortcuts = {thresholds}", kind), corpus, tmp_path).train_network()


def test_a_format_1_model_runs_and_is_restored():
    directory = FORMAT_1 / "model-shortcuts"
    assert Checker(model=directory).check(SOURCE).corrected == LINES[0]
    assert len(restore_network(ModelDirectory.from_path(directory)).layer_skips) == 2
