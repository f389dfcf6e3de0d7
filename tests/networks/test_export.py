import json
from copy import deepcopy

import pytest

from tests.tiny_recipe import (
    RECIPE,
    assert_export_matches_network,
    assert_weights_are_close,
    encode_texts,
    parse_recipe,
)
from tonespell import Checker
from tonespell.inference.model_directory import ModelDirectory
from tonespell.loading import load_model
from tonespell.networks.registry import restore_network
from tonespell.training.run import TrainingRun

RERANKER = "[referee]\ntokens = 2_000"
PRUNING_STAGE = """
[[stages]]
name = "prune"
tokens = 20_000
learning_rate = 2e-3
rows = 2
pairs = 0.5
masking = 0.05
teacher = "first"
imitation = 1
prune = { heads = 2, inner = 48, tokens = 1_000 }
"""
RECIPE_SUFFIXES = {"channel": PRUNING_STAGE + RERANKER, "local": RERANKER, "spellbert": ""}


@pytest.fixture(scope="module", params=RECIPE_SUFFIXES)
def exported(request, corpus, tmp_path_factory):
    """A trained network of each kind, and its model directory."""
    recipe = parse_recipe(RECIPE + RECIPE_SUFFIXES[request.param], request.param)
    run = TrainingRun(recipe, corpus, tmp_path_factory.mktemp("run"))
    return run.train_network(), ModelDirectory.from_path(run.run_to_completion())


def test_an_exported_model_corrects_its_training_data(exported):
    _, directory = exported
    assert Checker("zh", directory.path).check("我以经吃过饭了。").corrected == "我已经吃过饭了。"
    last_record = json.loads((directory.path.parent / "log.jsonl").read_text().splitlines()[-1])
    assert last_record["dev"] == {"pairs strict": 100}


def test_the_export_matches_pytorch(exported):
    network, directory = exported
    assert_export_matches_network(directory, network, ["他每天早上都去公圆跑步。", "我以经吃过饭了，他每天跑"])


def test_the_detection_threshold_selects_the_scored_positions(exported, corpus, tmp_path):
    network, _ = exported

    def find_scored_positions(threshold):
        run = TrainingRun(parse_recipe(f"suspicion = {threshold}{RECIPE}"), corpus, tmp_path / str(threshold))
        model = load_model(ModelDirectory.from_path(run.write_model(deepcopy(network))), 1)
        return set(next(model.scorer([encode_texts(network, "我以经吃过饭了。")]))[0].positions)

    assert find_scored_positions(0.5) == {2}
    assert find_scored_positions(0) > {2}


def test_an_export_is_restored_for_further_training(exported):
    network, directory = exported
    assert_weights_are_close(restore_network(directory), network)


@pytest.mark.parametrize(
    ("code", "text"), [("zh", "我以经把照片发给你了，记得查收。"), ("vi", "Cảm ơn bạn đã chia sẽ kinh nghiem.")]
)
@pytest.mark.parametrize("name", ["default", "fast"])
def test_a_bundled_model_matches_its_restored_network(name, code, text):
    directory = ModelDirectory.from_name(name, code)
    # A fast model's graph reads tables that are rounded independently of the embeddings that they are restored from.
    tolerance = 0.12 if name == "fast" else 0.05
    assert_export_matches_network(directory, restore_network(directory), [text], tolerance)
