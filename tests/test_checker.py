import itertools
import os
import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from operator import attrgetter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tonespell
from tests.strategies import SENTENCES, texts
from tonespell import Checker, Edit


def to_nfd(text):
    return unicodedata.normalize("NFD", text)


CORRECTION_CASES = [
    ("他每天早上都去公圆跑步。", "他每天早上都去公园跑步。"),
    ("Cảm ơn bạn đã chia sẽ.", "Cảm ơn bạn đã chia sẻ."),
    (to_nfd("Cảm ơn bạn đã chia sẽ."), to_nfd("Cảm ơn bạn đã chia sẻ.")),
    ("🎉🎉 我以经 用 Python 3.11 写完了\r\n", "🎉🎉 我已经 用 Python 3.11 写完了\r\n"),
    ("這個問題很難，我們應該好好討論一下再做決訂。", "這個問題很難，我們應該好好討論一下再做決定。"),
    ("他以经走了。Anh ấy đã sữa xe xong. He has left.", "他已经走了。Anh ấy đã sửa xe xong. He has left."),
    ("Toi dang hoc tieng Viet o Ha Noi.", "Tôi đang học tiếng Việt ở Hà Nội."),
    ("Chúng tôi là sinhviên năm cuối.", "Chúng tôi là sinh viên năm cuối."),
]
CLEAN_TEXTS = [
    "",
    " \n",
    "今天天气很好，我们一起去爬山吧。",
    "UBND TP.HCM vừa ban hành quyết định mới về giá đất.",
    "Lực đẩy là 151 kN, đo bằng máy mPOS.",
    "Xem tại https://vi.du/chia-se/bai-viet nhé.",
    "The man can sing a long song to me.",
    "私は毎日図書館で勉強します。",
    "\ud800 lone surrogate \udfff",
]
NON_ASCII_SENTENCES = [sentence for sentence in SENTENCES if not sentence.isascii()]


@pytest.mark.parametrize(("text", "expected"), CORRECTION_CASES)
def test_errors_are_corrected(checker, text, expected):
    assert checker.check(text).corrected == expected


@pytest.mark.parametrize("text", CLEAN_TEXTS)
def test_clean_text_has_no_edits(checker, text):
    assert checker.check(text).edits == ()


def test_edit_has_offsets_replacement_confidence_and_kind():
    (edit,) = tonespell.check("🏃他每天早上都去公圆跑步。").edits
    assert edit == Edit(9, 10, "圆", "园", edit.confidence, "sound", edit.alternatives)
    assert 0.9 < edit.confidence <= 1
    assert tonespell.correct("公圆里有很多花") == "公园里有很多花"


def test_error_is_found_at_any_offset_around_a_window_boundary(checker):
    filler = "我们沿着河边的小路向北走中午大家在树下休息傍晚到达下一个营地"
    prefixes = [(filler * 9)[-length:] for length in range(96, 128, 3)]
    results = checker.check_many(f"{text}他每天早上都去公圆跑步{filler * 5}" for text in prefixes)
    assert all("公园跑步" in result.corrected for result in results)


@settings(max_examples=60)
@given(texts)
def test_edits_account_for_every_difference(checker, text):
    result = checker.check(text)
    rebuilt = text
    for edit in reversed(result.edits):
        assert text[edit.start : edit.end] == edit.original != edit.replacement
        assert not set("\r\n\t") & set(edit.original + edit.replacement)
        rebuilt = rebuilt[: edit.start] + edit.replacement + rebuilt[edit.end :]
    assert rebuilt == result.corrected
    assert all(left.end <= right.start for left, right in itertools.pairwise(result.edits))


@pytest.fixture(scope="module")
def sensitive_checkers():
    """With threshold 0, the smallest difference in any score changes the result. They use 1 and 3 threads."""
    return [Checker(threshold=0, threads=threads) for threads in (1, 3)]


@settings(max_examples=25)
@given(st.lists(texts, max_size=8))
def test_edits_do_not_depend_on_the_batch_or_the_thread_count(sensitive_checkers, batch):
    assert list(sensitive_checkers[0].check_many(batch)) == [sensitive_checkers[1].check(text) for text in batch]


def test_sentences_of_equal_length_do_not_affect_each_other(sensitive_checkers):
    sentences = [f"{subject}以经{verb}过了。" for subject in "我你他她" for verb in "吃看听说买去来写"]
    batched_edits = [edit for result in sensitive_checkers[1].check_batch(sentences) for edit in result.edits]
    single_edits = [edit for sentence in sentences for edit in sensitive_checkers[0].check(sentence).edits]
    get_fields = attrgetter("replacement", "confidence", "alternatives")
    assert batched_edits
    assert list(map(get_fields, batched_edits)) == list(map(get_fields, single_edits))


def test_checker_is_thread_safe(checker):
    unloaded_checker = Checker()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(unloaded_checker.check, SENTENCES)) == list(checker.check_many(SENTENCES))


@settings(max_examples=30)
@given(st.lists(st.sampled_from(NON_ASCII_SENTENCES), min_size=1, max_size=3).map(" ".join))
def test_normal_forms_get_the_same_corrections(checker, text):
    nfc_text = unicodedata.normalize("NFC", text)
    assert unicodedata.normalize("NFC", checker.check(to_nfd(text)).corrected) == checker.check(nfc_text).corrected


def test_check_many_is_lazy(checker):
    results = checker.check_many(itertools.cycle(["我以经吃过饭了。"]))
    assert [result.corrected for result in itertools.islice(results, 3)] == ["我已经吃过饭了。"] * 3


def test_explicit_language_is_the_only_one_checked():
    text = "他以经走了。Cảm ơn bạn đã chia sẽ."
    assert [[edit.original for edit in Checker(code).check(text).edits] for code in ("zh", "vi")] == [["以"], ["sẽ"]]


def test_higher_threshold_keeps_only_the_more_confident_edits(sensitive_checkers):
    text = "".join(SENTENCES[:5])
    confident_edits = Checker(threshold=0.9).check(text).edits
    assert confident_edits
    assert list(confident_edits) == [edit for edit in sensitive_checkers[0].check(text).edits if edit.confidence >= 0.9]


def test_texts_must_be_strings(checker):
    with pytest.raises(TypeError, match="not bytes"):
        checker.check(b"abc")
    with pytest.raises(TypeError, match="call check"):
        checker.check_many("abc")


def test_checking_needs_neither_pytorch_nor_a_network(tmp_path):
    script = """
import sys
def forbid_sockets(event, _):
    assert not event.startswith("socket."), event
sys.addaudithook(forbid_sockets)
import tonespell
assert tonespell.correct("他以经走了。Cảm ơn đã chia sẽ.") == "他已经走了。Cảm ơn đã chia sẻ."
print(sorted({"torch", "transformers", "onnx", "pypinyin"} & set(sys.modules)))
"""
    # ONNX Runtime's telemetry, which is native code that the hook cannot audit, first writes an identifier to $HOME.
    environment = {"HOME": str(tmp_path), "PYTHONUTF8": "1", "PATH": os.environ["PATH"]}
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True, env=environment)
    assert result.stdout.strip() == b"[]"
    assert list(tmp_path.iterdir()) == []


def test_checking_works_after_the_main_thread_exits():
    text = "".join(f"Cảm ơn bạn đã chia sẽ{' rất' * count} nhiều.\n" for count in range(99))
    script = f"""
import threading, tonespell
def check_after_exit():
    threading.main_thread().join()
    print(len(tonespell.Checker(model="fast", threads=2).check({text!a}).edits))
threading.Thread(target=check_after_exit).start()
"""
    result = subprocess.run([sys.executable, "-"], input=script, capture_output=True, text=True)
    assert (result.stdout, result.stderr) == (f"{len(Checker(model='fast').check(text).edits)}\n", "")
