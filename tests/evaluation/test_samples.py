import json

import pytest


def test_a_model_is_scored_on_sighan_files(run, tmp_path):
    (tmp_path / "input").write_text(
        "(pid=A-1)\t他每天早上都去公圆跑步。\n(pid=A-2)\t今天天气很好。\n", encoding="utf-8"
    )
    (tmp_path / "truth").write_text("A-1, 9, 园\nA-2, 0\n", encoding="utf-8")
    report = json.loads(run("eval", "truth", "--sentences", "input", "--json").out)
    assert report["measures"]["official"]["correction F1"] == 100
    assert "--sentences" in run("eval", "truth").err


def test_a_predictions_file_is_scored_and_its_misses_are_listed(run, tmp_path):
    (tmp_path / "pairs").write_bytes("\ufeffSource\tTarget\r\n公圆\t公园\r\n\r\n你好\t你好\r\n".encode())
    (tmp_path / "predicted").write_text("公园\n你号\n", encoding="utf-8")
    stdout = run("eval", "pairs", "--predictions", "predicted", "--misses", "--measure", "strict").out
    assert stdout.startswith("4: false alarm\n  source  你好\n  target  你好\n  output  你号\n")
    assert "strict correction     precision  50.00  recall 100.00  F1  66.67" in stdout


@pytest.mark.parametrize(
    ("pairs", "predictions", "message"),
    [
        ("公圆 公园\n", "公园\n", "pairs:1: expected a source and a target"),
        ("a\tb\nc\td\n", "b\n", "1 lines for 2 pairs"),
        ("", "", "no pairs"),
    ],
)
def test_an_invalid_file_is_an_error(run, tmp_path, pairs, predictions, message):
    (tmp_path / "pairs").write_text(pairs, encoding="utf-8")
    (tmp_path / "predicted").write_text(predictions, encoding="utf-8")
    process = run("eval", "pairs", "--predictions", "predicted")
    assert process.returncode == 2
    assert message in process.err
