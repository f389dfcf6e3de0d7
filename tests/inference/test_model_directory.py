import json

import pytest

from tests.conftest import FORMAT_1
from tonespell import Checker, TonespellError
from tonespell.inference.model_directory import ModelDirectory
from tonespell.inference.stored_model import write_directory
from tonespell.networks.registry import restore_network

STORED = FORMAT_1 / "model"
SENTENCE = "他每天早上都去公圆跑步。"


def test_format_1_model_corrects_text_and_restores_its_network():
    assert Checker(model=STORED).check(SENTENCE).corrected == "他每天早上都去公园跑步。"
    assert restore_network(ModelDirectory.from_path(STORED)).config.hidden_size == 32


def test_reranker_with_missing_keys_is_reported_as_damaged(tmp_path):
    directory = ModelDirectory.from_path(STORED)
    files = {name: directory.read_file(name) for name in directory.checksums} | {"referee.json": b'{"hidden": []}'}
    write_directory(tmp_path / "model.json", json.loads((STORED / "model.json").read_bytes()), files)
    with pytest.raises(TonespellError, match=r"referee\.json: the model is damaged"):
        Checker(model=tmp_path).check(SENTENCE)
