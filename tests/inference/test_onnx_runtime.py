import shutil
import tempfile

import numpy as np
import pytest

from tests.conftest import FORMAT_1
from tonespell import Checker
from tonespell.inference.model_directory import ModelDirectory
from tonespell.inference.vocabulary import build_sequence
from tonespell.loading import load_model


@pytest.mark.parametrize("threads", [2, 5])
def test_concurrent_batches_match_single_batches_and_propagate_errors(threads):
    directory = ModelDirectory.from_name("default", "vi")
    model, tokenize = load_model(directory, threads), directory.read_vocabulary().language.tokenize
    batches = [
        model.encode_batch([build_sequence(tokenize("Cảm ơn bạn đã chia sẽ. " * count), "typing")])
        for count in range(1, 13)
    ]
    for batch, rankings in zip(batches, model.scorer(batches), strict=True):
        np.testing.assert_equal(rankings, next(model.scorer([batch])))
    with pytest.raises(Exception, match="out of data bounds"):
        list(model.scorer([batches[-1], batches[0]._replace(inverse_indices=batches[0].inverse_indices + 99)]))


@pytest.mark.parametrize("is_writable", [True, False])
def test_session_starts_with_or_without_a_temporary_directory_and_leaves_no_file(tmp_path, monkeypatch, is_writable):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path if is_writable else tmp_path / "missing"))
    checker = Checker(model=shutil.copytree(FORMAT_1 / "model", tmp_path / "model"))
    assert checker.check("他每天早上都去公圆跑步。").corrected == "他每天早上都去公园跑步。"
    assert list(tmp_path.iterdir()) == [tmp_path / "model"]
