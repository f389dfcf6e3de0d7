import json
import os
import shutil
from compression import zstd

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.conftest import FORMAT_1
from tests.strategies import SENTENCES, texts
from tonespell import Checker, TonespellError
from tonespell.inference.model import Model
from tonespell.inference.model_directory import BUNDLED_DIRECTORY
from tonespell.project.cache import checker as checker_module
from tonespell.project.cache.checker import CachingChecker
from tonespell.project.cache.fingerprints import compute_package_digest, describe_model
from tonespell.project.cache.store import CacheStore

pytestmark = pytest.mark.usefixtures("fast")  # Keeps the models loaded between checkers.

FAST = {"model": "fast", "threads": 1}
TEXT = "".join(SENTENCES[:3])
OPTIONS = [
    {},
    {"threshold": 0.05},
    {"language": "vi"},
    {"source": "ocr"},
    {"allow": ["公圆"]},
    {"replace": {"天气": "气候"}},
    {"ignore": ["sound"]},
    {"script": "traditional", "tone_style": "old"},
]


def create_checker(**options):
    return CachingChecker(CacheStore(), **FAST | options)


@pytest.fixture
def predicted_sequences(monkeypatch):
    sequences, predict = [], Model.predict

    def record_sequences(model, batch):
        sequences.extend(batch := list(batch))
        return predict(model, batch)

    monkeypatch.setattr(Model, "predict", record_sequences)
    return sequences


@settings(max_examples=30)
@given(st.lists(texts | st.just("公圆\ud800"), max_size=4), st.sampled_from(OPTIONS))
def test_results_are_identical_with_and_without_the_cache(batch, options):
    """The examples share one cache, so each reads what others wrote with other options."""
    for current_batch in (batch, ["".join(batch), *batch]):
        expected = Checker(**FAST | options).check_batch(current_batch)
        assert create_checker(**options).check_batch(current_batch) == expected


def test_every_option_is_in_the_key():
    for options in OPTIONS:
        text = "\n".join(SENTENCES)
        assert create_checker(**options).check(text) == Checker(**FAST | options).check(text)


def test_only_changed_sentences_are_predicted(predicted_sequences):
    create_checker().check(TEXT)
    predicted_sequences.clear()
    create_checker(threshold=0.1, allow=["公圆"]).check(TEXT)
    create_checker().check("今天天气很好。" + TEXT)
    assert ["".join(sequence.tokens[1:-1]) for sequence in predicted_sequences] == ["今天天气很好。"]


def test_network_is_not_loaded_if_every_sentence_hits(monkeypatch):
    create_checker().check(TEXT)
    monkeypatch.delattr(checker_module, "load_model")
    assert create_checker(allow=["以经"]).check(SENTENCES[0]).corrected == "他每天早上都去公园跑步。"


def test_thread_count_is_not_in_the_key(monkeypatch):
    expected = create_checker().check(TEXT)
    monkeypatch.delattr(Checker, "check_batch")
    assert create_checker(threads=2).check(TEXT) == expected


def test_new_runtime_has_no_hits(predicted_sequences, monkeypatch):
    create_checker().check(SENTENCES[0])
    monkeypatch.setattr(checker_module, "describe_runtime", lambda: "another commit")
    create_checker().check(SENTENCES[0])
    assert len(predicted_sequences) == 2


def test_cache_does_not_quote_the_text(cache_root):
    result = create_checker(replace={"秘密": "公开"}).check("这是我们的秘密计划。")
    [content] = (path.read_bytes() for path in cache_root.glob("*/entries.sqlite"))
    assert result.corrected == "这是我们的公开计划。"
    assert [word for word in ("我们", "秘密", "计划", "公开") if word.encode() in content] == ["公开"]


def test_adapted_model_has_identical_results_and_its_terms_are_in_the_key(tmp_path):
    model = shutil.copytree(FORMAT_1 / "adapted-tuned", tmp_path / "model")
    options = {"model": model, "threshold": 0.01}
    for text in (TEXT, TEXT + "好。"):
        assert create_checker(**options).check(text) == Checker(**FAST | options).check(text)
    description = describe_model(model)
    assert describe_model(FORMAT_1 / "adapted-tuned") == description
    (model / "terms.txt").write_text("公圆\n", encoding="utf-8")
    assert describe_model(model) != description


@pytest.mark.parametrize(
    ("name", "file"), [("model", "network.onnx.zst"), ("adapted-tuned", "network/network.onnx.zst")]
)
def test_content_of_a_model_is_in_the_key_although_its_manifest_is_unchanged(tmp_path, name, file):
    model = shutil.copytree(FORMAT_1 / name, tmp_path / "model")
    create_checker(model=model).check(TEXT)
    (model / file).write_bytes(b"other")
    with pytest.raises(TonespellError, match="damaged"):
        create_checker(model=model).check(TEXT)


def test_package_digest_depends_on_content_and_not_on_location_or_time(write_files, tmp_path):
    files = {"a.py": "x = 1", "models/b.json": json.dumps([1]), "models/c.zst": bytes(10_000)}
    write_files({f"{parent}/{name}": content for parent in ("one", "two") for name, content in files.items()})
    write_files({"two/__pycache__/a.pyc": "bytecode"})
    os.utime(tmp_path / "two/a.py", (0, 0))
    digests = [compute_package_digest(tmp_path / "two")]
    assert digests == [compute_package_digest(tmp_path / "one")]
    for name, content in {"a.py": "x = 2", "models/b.json": "[2]", "models/c.zst": bytes(9_999) + b"1"}.items():
        write_files({f"two/{name}": content})
        digests.append(compute_package_digest(tmp_path / "two"))
    assert len(set(digests)) == len(digests)


def test_tail_of_each_bundled_table_has_a_checksum_of_its_whole_content():
    """The manifests cover the files of the models themselves."""
    for path in BUNDLED_DIRECTORY.glob("*.zst"):
        content = path.read_bytes()
        assert content[4] & 0b100, path  # Content_Checksum_flag, in RFC 8878.
        assert zstd.get_frame_size(content) == len(content), path
    for path in BUNDLED_DIRECTORY.parent.rglob("*.xz"):
        assert path.read_bytes()[7] != 0, path  # The type of check, in the stream flags.
