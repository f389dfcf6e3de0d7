from pathlib import Path

import pytest

from tonespell.errors import TonespellError
from tonespell.project.config import read_config


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("alow = []", "unknown key 'alow': did you mean 'allow'"),
        ('[[overrides]]\npaths = ["a"]\nexclude = []', "unknown key 'exclude'"),
        ("threads = 1", "unknown key 'threads'"),
        ('allow = "公圆"', "allow must be a list of strings"),
        ("threshold = true", "threshold must be a number"),
        ("[[overrides]]\nallow = []", "with paths"),
        ("allow = [", "not valid TOML"),
    ],
)
def test_invalid_config_raises_an_error_that_names_the_key(write_files, content, message):
    write_files({"tonespell.toml": content})
    with pytest.raises(TonespellError, match=f"tonespell.toml: .*{message}"):
        read_config(Path("tonespell.toml"))
