import pytest

from tests.conftest import ROOT
from tonespell.inference.model_directory import ModelDirectory


@pytest.mark.parametrize("name", sorted(path.name for path in (ROOT / "models").iterdir()))
def test_the_papers_model_directories_are_complete(name):
    directory = ModelDirectory.from_path(ROOT / "models" / name)
    assert all(map(directory.read_file, directory.checksums))
    assert (directory.path / "README.md").is_file()
