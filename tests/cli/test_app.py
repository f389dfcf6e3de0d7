import shutil
import signal
import subprocess
import sys

import pytest

from tonespell.inference.model_directory import BUNDLED_DIRECTORY


@pytest.mark.parametrize(("name", "text"), [("check", ""), ("fix", ""), ("check", "今天天气很好。\n")])
def test_clean_input_exits_with_0_and_no_output(run, name, text):
    result = run(name, "-", "--quiet", stdin=text)
    assert (result.returncode, result.out, result.err) == (0, "", "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check", "missing.txt"], "missing.txt: cannot be read: No such file"),
        (["check", "picture.png"], "picture.png: an image (.png) is not supported"),
        (["check", "-", "--format", "xml"], "unknown format 'xml'"),
        (["fix", "-", "--write"], "need files"),
        (["fix", "-", "--output", "no/such/directory"], "cannot be written"),
    ],
)
def test_failure_prints_one_line_and_exits_with_2(run, tmp_path, arguments, message):
    (tmp_path / "picture.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    result = run(*arguments)
    assert result.returncode == 2
    assert message in result.err
    assert len(result.err.splitlines()) == 1


@pytest.mark.parametrize("name", ["model.json", "network.onnx.zst", "vocabulary.json"])
def test_damaged_model_file_is_named(run, tmp_path, name):
    directory = shutil.copytree(BUNDLED_DIRECTORY / "zh-fast", tmp_path / "model")
    content = bytearray((directory / name).read_bytes())
    content[len(content) // 2 if name != "model.json" else 0] ^= 1
    (directory / name).write_bytes(content)
    result = run("check", "-", "--model", "model", stdin="你好")
    # The manifest is read eagerly, and the other files later, by absolute path: the directory may have changed.
    path = f"model/{name}" if name == "model.json" else directory / name
    assert (result.returncode, result.err) == (
        2,
        f"tonespell: {path}: the model is damaged or incomplete: copy or install it again\n",
    )


def test_missing_extra_is_named():
    script = "import sys; sys.modules['torch'] = None; from tonespell.__main__ import main; main()"
    result = subprocess.run([sys.executable, "-c", script, "train", "recipe.toml"], capture_output=True, text=True)
    assert result.returncode == 2
    assert result.stderr.startswith("tonespell: training needs torch")


def test_closed_pipe_prints_no_error(command, source_file):
    process = subprocess.Popen([*command, "check", source_file], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.close()
    assert process.stderr.read() == b""
    process.wait()


def test_sigint_exits_with_130_and_no_traceback(command):
    process = subprocess.Popen(
        [*command, "check", "missing", "-"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # A shell starts background jobs with Ctrl-C ignored, and children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    process.stderr.readline()  # The error for the first path shows that the command is running.
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=60)[1].strip() == b""
    assert process.returncode == 130


def test_only_the_named_command_is_imported():
    script = "import sys; from tonespell import cli; cli.create_app(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, "serve"], text=True).split()
    assert "tonespell.cli.serve" in modules
    assert {"tonespell.cli.check", "onnxruntime", "fastapi"}.isdisjoint(modules)
