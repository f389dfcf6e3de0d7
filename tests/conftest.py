import os
import subprocess
import sys
from pathlib import Path
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, settings

from tests.tiny_recipe import LINES
from tonespell import Checker
from tonespell.inference.model_directory import ModelDirectory
from tonespell.loading import load_model
from tools.http_client import start_server

ROOT = Path(__file__).parent.parent
#: Models as a released version stored them. They are never regenerated.
FORMAT_1 = ROOT / "tests/stored/format-1"

# The networks that tests train are too small to benefit from a second thread.
os.environ["OMP_NUM_THREADS"] = "1"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _isolate_session_cache(tmp_path_factory):
    """No test, and no fixture of a wider scope, reads or writes the user's cache."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("TONESPELL_CACHE_SECRET", "test")
        monkeypatch.setenv("TONESPELL_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def cache_root(tmp_path_factory, monkeypatch):
    """Each test has its own cache. The directory does not exist until a command creates it."""
    root = tmp_path_factory.getbasetemp() / f"cache-{uuid4().hex}"
    monkeypatch.setenv("TONESPELL_CACHE_DIR", str(root))
    return root


@pytest.fixture(scope="session")
def checker():
    return Checker()


@pytest.fixture(scope="session")
def fast():
    """The fast model of each language code."""
    return {code: load_model(ModelDirectory.from_name("fast", code), 1) for code in ("zh", "vi")}


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    directory = tmp_path_factory.mktemp("corpus")
    (directory / "text.txt").write_text("\n".join([*LINES, "圆形可以"]), encoding="utf-8")
    pairs = [(line.replace("园", "圆").replace("已", "以"), line) for line in LINES]
    (directory / "pairs.tsv").write_text("".join(f"{source}\t{target}\n" for source, target in pairs), encoding="utf-8")
    return directory


@pytest.fixture(scope="session")
def data():
    """The public corpora, which are not part of the repository."""
    directory = Path(os.environ.get("TONESPELL_DATA", ROOT.parent / "shared/data"))
    if not directory.is_dir():
        pytest.skip("set TONESPELL_DATA to the data directory")
    return directory


@pytest.fixture
def command():
    return [sys.executable, "-m", "tonespell"]


@pytest.fixture
def run(command, tmp_path):
    """Run the command line in a subprocess, in an empty directory."""

    def run_command(*arguments, stdin=b"", **options):
        content = stdin.encode() if isinstance(stdin, str) else stdin
        result = subprocess.run(
            [*command, *map(str, arguments)], input=content, capture_output=True, cwd=tmp_path, **options
        )
        result.out, result.err = result.stdout.decode(errors="replace"), result.stderr.decode()
        assert "Traceback" not in result.err
        return result

    return run_command


@pytest.fixture
def write_files(tmp_path, monkeypatch):
    """Write a mapping from relative path to text or bytes, into an empty working directory."""
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, content in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    return write


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    directory = tmp_path_factory.mktemp("project")
    (directory / "tonespell.toml").write_text('replace = { "北大" = "北京大学" }\n', encoding="utf-8")
    with start_server(directory) as server:
        yield server
