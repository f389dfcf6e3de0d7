import os
import subprocess
import sys
import zipfile

from tests.conftest import ROOT
from tonespell.inference.model_directory import BUNDLED_DIRECTORY

MEGABYTE = 1_000_000


def test_each_language_is_within_its_size_limit():
    for language, max_megabytes in (("zh", 75), ("vi", 65)):
        files = [*BUNDLED_DIRECTORY.glob(f"{language}-*.zst"), *(BUNDLED_DIRECTORY / f"{language}-default").iterdir()]
        assert sum(file.stat().st_size for file in files) <= max_megabytes * MEGABYTE


def test_wheel_contains_everything_that_checking_needs(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    assert wheel.stat().st_size <= 160 * MEGABYTE
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    script = "import tonespell as t; print(t.__file__, t.correct('他以经走了。Cảm ơn đã chia sẽ.'))"
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site"), "PYTHONUTF8": "1"}
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True)
    assert result.stdout.decode().strip() == f"{tmp_path / 'site/tonespell/__init__.py'} 他已经走了。Cảm ơn đã chia sẻ."
    assert all((directory / "README.md").is_file() for directory in (tmp_path / "site/tonespell/models").glob("*/"))
