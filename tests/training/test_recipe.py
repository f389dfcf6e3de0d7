from pathlib import Path

import pytest

from tests.conftest import ROOT
from tests.tiny_recipe import RECIPE
from tonespell import TonespellError
from tonespell.inference.model_directory import ModelDirectory
from tonespell.training.recipe import read_recipe


@pytest.mark.parametrize("path", sorted(ROOT.glob("recipes/*.toml")), ids=lambda path: path.stem)
def test_the_recipes_use_only_training_data(path):
    recipe = read_recipe(path)
    patterns = (*recipe.text, *recipe.terms, *recipe.pairs)
    directories = {Path(pattern).parts[1] for pattern in patterns if "/" in pattern}
    exceptions = {"spellbert-ocr": {"adapt"}, "spellbert": {"text", "text-research-only", "train"}}
    assert directories <= exceptions.get(path.stem, {"text", "text-extra", "train", "resources"})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("rows = 2", "rowz = 2", "stages.0.rowz: Extra inputs"),
        ("rows = 2", "batch_size = 2", "stages.0.batch_size: Extra inputs"),
        ("rows = 2", "rows = 0", "stages.0.rows: Input should be greater"),
        ("tokens = 40_000", "", "give tokens, minutes or both"),
        ('"zh"', '"zh', "line 2"),
        ("text =", "calibration.typing.noise = [1, 0]\ntext =", "'noise' is not one of"),
        ('"strict"', '"f1"', "'f1' is not one of"),
    ],
)
def test_an_invalid_recipe_is_reported_with_its_cause(tmp_path, old, new, message):
    (tmp_path / "recipe.toml").write_text(RECIPE.replace(old, new))
    with pytest.raises(TonespellError, match=message):
        read_recipe(tmp_path / "recipe.toml")


def test_the_pairs_option_replaces_the_recipes_pairs(run, corpus, tmp_path):
    (tmp_path / "custom.toml").write_text(RECIPE.replace("40_000", "500"))
    (tmp_path / "custom [1].tsv").write_text("你号\t你好\n", encoding="utf-8")
    result = run("train", "custom.toml", "--data", corpus, "--pairs", "custom [1].tsv")
    assert result.out.strip() == str(Path("runs/custom/model"))
    assert "好" in ModelDirectory.from_path(tmp_path / "runs/custom/model").read_vocabulary().tokens
