"""The script of the GitHub Action, run with a mock of uv."""

import os
import subprocess

import pytest
import yaml

from tests.conftest import ROOT

STEP = yaml.safe_load((ROOT / "action.yml").read_text(encoding="utf-8"))["runs"]["steps"][-1]


@pytest.mark.parametrize(
    ("paths", "fail_on", "args", "expected"),
    [
        (".", "", "", ["--", "."]),
        (
            "a b.md\r\n\n-x\n$(echo a);*\n",
            "error",
            "--model fast\n--ignore *",
            ["--model", "fast", "--ignore", "*", "--fail-on=error", "--", "a b.md", "-x", "$(echo a);*"],
        ),
    ],
)
def test_inputs_are_passed_as_literal_arguments(tmp_path, paths, fail_on, args, expected):
    (tmp_path / "uv").write_text('#!/bin/sh\nprintf "%s\\n" "$@"\nexit 1\n')
    (tmp_path / "uv").chmod(0o755)
    variables = dict(zip(STEP["env"], (paths, fail_on, args), strict=True))
    variables |= {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}", "GITHUB_ACTION_PATH": "/action"}
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", STEP["run"]]
    result = subprocess.run(command, env=variables, cwd=tmp_path, capture_output=True, text=True)
    arguments = result.stdout.splitlines()
    assert arguments[arguments.index("tonespell") :] == ["tonespell", "check", "--format", "github", *expected]
    assert (result.returncode, "${{" in STEP["run"]) == (1, False)
