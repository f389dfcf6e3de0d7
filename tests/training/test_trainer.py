import pytest
import torch

from tests.tiny_recipe import RECIPE, parse_recipe
from tonespell.training import trainer
from tonespell.training.run import TrainingRun
from tonespell.training.trainer import Checkpoint, ProgressReporter


def test_a_resumed_run_gives_the_weights_of_an_uninterrupted_one(corpus, tmp_path, monkeypatch):
    options = "prune = { heads = 2, inner = 48, tokens = 1_000 }\naveraging = 1_000"
    recipe = parse_recipe(RECIPE + options, max_tokens=3_000)
    expected = TrainingRun(recipe, corpus, tmp_path / "uninterrupted").train_network().state_dict()

    def interrupt_halfway(_, progress, *__):
        if progress > 0.5:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(trainer, "SAVE_INTERVAL_SECONDS", 0)
        patch.setattr(ProgressReporter, "record_step", interrupt_halfway)
        with pytest.raises(KeyboardInterrupt):
            TrainingRun(recipe, corpus, tmp_path / "resumed").train_network()
    assert Checkpoint.from_file(tmp_path / "resumed/first.partial.pt").batch_count > 0
    actual = TrainingRun(recipe, corpus, tmp_path / "resumed").train_network().state_dict()
    assert all(torch.equal(actual[name], weight) for name, weight in expected.items())


def test_a_stage_with_ema_ends_with_the_mean_of_its_steps(corpus, tmp_path):
    def train_weight(batch_count, options=""):
        recipe = parse_recipe(f"{RECIPE}cooling = 0\n{options}", max_tokens=256 * batch_count)
        return (
            TrainingRun(recipe, corpus, tmp_path / f"{batch_count}{bool(options)}").train_network().layers[0].up.weight
        )

    first, second = train_weight(1), train_weight(2)
    torch.testing.assert_close(train_weight(2, "averaging = 10_000"), (first + second) / 2)
    assert not torch.allclose(first, second)


def test_progress_follows_the_nearer_limit():
    [stage] = parse_recipe(RECIPE + "minutes = 2").stages
    assert trainer.compute_progress(stage, batch_count=0, elapsed_seconds=60) == 0.5
    assert trainer.compute_progress(stage, batch_count=125, elapsed_seconds=60) == 0.8


@pytest.mark.parametrize(
    ("next_stage", "expected"),
    [
        ("", [True, False]),
        ('[[stages]]\nname = "second"\ntokens = 500\nlearning_rate = 1e-3\nrows = 2', [False, False]),
    ],
)
def test_layers_are_frozen_for_one_stage(corpus, tmp_path, next_stage, expected):
    run = TrainingRun(parse_recipe(f"{RECIPE}frozen = 1\n{next_stage}", max_tokens=500), corpus, tmp_path)
    layer_pairs = zip(run.initialize_network().layers, run.train_network().layers, strict=True)
    assert [torch.equal(before.up.weight, after.up.weight) for before, after in layer_pairs] == expected
