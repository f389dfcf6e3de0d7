from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.strategies import texts
from tonespell.edits import apply_edits
from tonespell.languages import LANGUAGES

PROFILES = [(code, profile) for code, language in LANGUAGES.items() for profile in language.noise_class.profiles]
GENERATORS = {(code, profile): LANGUAGES[code].noise_class(profile) for code, profile in PROFILES}
CLEAN_SENTENCES = {
    "zh": "我们明天一起去图书馆看报纸，然后在附近的公园里散步。",
    "vi": "Công ty chúng tôi không thể hoàn thành chương trình trước thời gian được giao.",
}


@given(texts, st.sampled_from(PROFILES), st.integers(0, 99), st.sampled_from([0.1, 0.5, 1.0]))
def test_errors_are_reproducible_sorted_and_change_the_text(text, profile, seed, rate):
    errors = GENERATORS[profile].generate_errors(text, Random(seed), rate)
    assert errors == GENERATORS[profile].generate_errors(text, Random(seed), rate)
    previous_end = 0
    for error in errors:
        assert error.start >= previous_end
        assert text[error.start : error.end] == error.original != error.replacement
        previous_end = error.end


@pytest.mark.parametrize(("code", "profile"), PROFILES)
def test_every_label_of_a_profile_is_generated(code, profile):
    noise, rng = GENERATORS[code, profile], Random(0)
    labels = {error.kind for _ in range(600) for error in noise.generate_errors(CLEAN_SENTENCES[code], rng, 0.15)}
    assert labels == set(noise.profiles[profile].weights)


def test_the_paper_profile_has_the_published_rate_and_weights():
    noise, rng = GENERATORS["vi", "paper"], Random(0)
    labels = Counter(
        error.kind for _ in range(3000) for error in noise.generate_errors(CLEAN_SENTENCES["vi"], rng, noise.rate)
    )
    assert labels.total() / (3000 * len(CLEAN_SENTENCES["vi"].split())) == pytest.approx(0.137, abs=0.01)
    percentages = {kind: 100 * count / labels.total() for kind, count in labels.items()}
    expected = {"abbreviation": 3, "teencode": 3, "edit_distance": 3, "fat_finger": 30, "telex": 30, "region": 31}
    assert percentages == pytest.approx(expected, abs=2)


def test_the_bare_profile_strips_all_diacritics():
    errors = GENERATORS["vi", "bare"].generate_errors("Đường về nhà ở Huế.", Random(0), 1.0)
    assert apply_edits("Đường về nhà ở Huế.", errors) == "Duong ve nha o Hue."


def test_traditional_text_gets_traditional_errors():
    text, rng = "這家圖書館的環境很安靜，我每個週末都來這裡學習。", Random(0)
    replacements = "".join(
        error.replacement for _ in range(200) for error in GENERATORS["zh", "typing"].generate_errors(text, rng, 0.1)
    )
    assert not set("这们个来书图学习环") & set(replacements)


def test_the_command_is_seeded_and_labels_errors(run):
    lines = "\n".join(CLEAN_SENTENCES.values()) + "\n\n"
    first, same_seed, different_seed = (
        run("noise", "-", "--rate", "0.3", "--label", "--seed", seed, stdin=lines).out for seed in (1, 1, 2)
    )
    assert first == same_seed != different_seed
    rows = [line.split("\t") for line in first.splitlines()]
    assert [clean for _, clean, _ in rows] == list(CLEAN_SENTENCES.values())
    for noisy, clean, labels in rows:
        start = int(labels.split(":")[0])
        assert noisy != clean
        assert noisy[:start] == clean[:start]


def test_an_unknown_profile_is_an_error(run):
    process = run("noise", "-", "--profile", "typos", stdin="你好")
    assert process.returncode == 2
    assert "unknown noise profile 'typos'" in process.err
