import gzip
import json
import shutil
import subprocess
import sys
from random import Random

import pytest

from tests.adaptation.corpus import ABBREVIATED, EXPANDED, LINES, PAIRS, STORED, TERM_SENTENCE, VI, write_corpus
from tonespell import Checker, TonespellError
from tonespell.adaptation import pipeline
from tonespell.adaptation.dataset import AdaptationDataset
from tonespell.adaptation.pipeline import Score, Validator
from tonespell.inference.adapted_directory import AdaptedDirectory
from tonespell.training import trainer
from tonespell.training.trainer import ProgressReporter


def run_adaptation(output, minutes=None, base="default"):
    scores = {}
    options = pipeline.AdaptationOptions(output, base, "typing", minutes, 1)
    return pipeline.adapt_model(VI, AdaptationDataset(LINES, PAIRS), options, scores.__setitem__), scores


@pytest.fixture(scope="module")
def adapted(tmp_path_factory):
    run_adaptation(directory := tmp_path_factory.mktemp("adapted") / "model")
    return directory


@pytest.mark.parametrize("origin", ["new", "stored"])
def test_adapted_model_keeps_terms_and_expands_abbreviations(adapted, origin):
    base, checker = Checker(), Checker(model=adapted if origin == "new" else STORED)
    assert base.check(TERM_SENTENCE).edits
    assert base.check(ABBREVIATED).corrected != EXPANDED
    assert not checker.check(TERM_SENTENCE).edits
    assert checker.check(ABBREVIATED).corrected == EXPANDED
    assert checker.check("Cảm ơn bạn đã chia sẽ.").corrected == "Cảm ơn bạn đã chia sẻ."


def test_a_text_gets_the_same_edits_in_any_batch(adapted):
    rng = Random(0)
    texts = [line.replace(rng.choice("aăâoôơ"), "a") for line in rng.sample(LINES, 40)] + ["", "?", ABBREVIATED]
    checker = Checker(model=adapted)
    assert checker.check_batch(texts) == list(map(checker.check, texts))


def test_the_command_needs_no_pytorch(tmp_path):
    write_corpus(tmp_path)
    script = "import sys; sys.modules['torch'] = None; from tonespell.__main__ import main; main()"
    command = [sys.executable, "-c", script, "adapt", "manual.md", "pairs.tsv", "--output", "mine"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    lines = result.stdout.splitlines()
    assert lines[0] == "vi: 300 sentences and 100 pairs"
    assert [line.split()[0] for line in lines[2:4]] == ["before", "adapted"]
    assert float(lines[3].split()[1]) > float(lines[2].split()[1])
    assert json.loads((tmp_path / "mine/adapted.json").read_text()).items() >= {"format": 1, "base": "default"}.items()


@pytest.mark.parametrize("score", [Score(79, 0), Score(83, 3)])
def test_worse_model_is_not_installed(tmp_path, monkeypatch, score):
    scores = iter([Score(80, 1), score])
    monkeypatch.setattr(Validator, "score_model", lambda *_: next(scores))
    assert run_adaptation(tmp_path / "model")[0] is None
    assert list(tmp_path.iterdir()) == []


def test_large_f1_gain_outweighs_more_false_positives():
    assert not Score(76, 14).is_worse_than(Score(44, 6))


def test_adapting_again_keeps_what_the_user_changed(adapted, tmp_path):
    directory = shutil.copytree(adapted, tmp_path / "model")
    removed, *kept = AdaptedDirectory.from_path(directory).terms
    (directory / "terms.txt").write_text("\n".join(["chia sẽ", *kept]), encoding="utf-8")
    (directory / "notes.txt").write_text("mine")
    for _ in range(2):
        run_adaptation(directory)
        assert AdaptedDirectory.from_path(directory).terms == ["chia sẽ", *kept]
    assert removed not in kept
    assert (directory / "notes.txt").read_text() == "mine"
    assert not Checker(model=directory).check("Cảm ơn bạn đã chia sẽ.").edits


def test_unrelated_output_directory_is_rejected(tmp_path):
    (tmp_path / "terms.txt").write_text("mine")
    with pytest.raises(TonespellError, match="is not an adapted model"):
        run_adaptation(tmp_path)


def test_fine_tuning_resumes_and_writes_a_relocatable_model(tmp_path, monkeypatch):
    steps = []

    def record_step(_, progress, *__):
        steps.append(progress)
        if len(steps) == 5:
            raise KeyboardInterrupt

    scores = iter([Score(70, 1), Score(70, 1), Score(80, 1), Score(90, 1)])
    monkeypatch.setattr(Validator, "score_model", lambda *_: next(scores))
    monkeypatch.setattr("tonespell.adaptation.fine_tuning._MAX_EPOCHS", 1)
    monkeypatch.setattr(trainer, "SAVE_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(ProgressReporter, "record_step", record_step)
    with pytest.raises(KeyboardInterrupt):
        run_adaptation(tmp_path / "model", minutes=10)
    assert run_adaptation(tmp_path / "model", minutes=10)[0] == "adapted and tuned"
    assert steps[5] == steps[4]
    moved = (tmp_path / "model").rename(tmp_path / "moved")
    assert AdaptedDirectory.from_path(moved).base.path == moved / "network"
    assert Checker(model=moved).check(ABBREVIATED).corrected == EXPANDED
    with pytest.raises(TonespellError, match="would be lost"):
        run_adaptation(moved)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [("counts.zst", b"", "damaged"), ("adapted.json", b'{"format": 2}', "has format 2 and this version reads 1")],
)
def test_damaged_or_newer_model_is_reported(adapted, tmp_path, name, content, message):
    directory = shutil.copytree(adapted, tmp_path / "model")
    (directory / name).write_bytes(content)
    with pytest.raises(TonespellError, match=message):
        Checker(model=directory).check(ABBREVIATED)


def test_directory_input_includes_compressed_files_and_excludes_the_output(run, tmp_path):
    (tmp_path / "manual.txt.gz").write_bytes(gzip.compress("\n".join(LINES).encode()))
    shutil.copytree(STORED, tmp_path / "fast")
    result = run("adapt", ".", "--output", "fast")
    assert result.out.startswith("vi: 300 sentences and 0 pairs")
    assert result.out.endswith("--model ./fast\n")
