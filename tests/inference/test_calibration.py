import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tonespell import Edit
from tonespell.inference.calibration import ModelSettings
from tonespell.io.pairs import Pair
from tools.calibrate import fit_platt_scaling, label_edits


@given(st.floats(-1, 3), st.floats(-4, 4), st.floats(0, 1), st.floats(0, 1))
def test_min_probability_excludes_no_candidate_that_reaches_the_threshold(slope, intercept, threshold, probability):
    settings = ModelSettings(calibration={"ocr": {"sound": (slope, intercept)}})
    for kind in ("sound", "shape"):
        if round(settings.calibrate_probability("ocr", kind, probability), 3) >= threshold:
            assert probability >= settings.compute_min_probability("ocr", threshold)


def test_kind_without_coefficients_uses_the_default_of_its_error_source():
    settings = ModelSettings(calibration={"ocr": {"sound": (1, -np.log(3)), "other": (1, np.log(3))}})
    cases = (("ocr", "sound"), ("ocr", "shape"), ("typing", "sound"))
    assert [settings.calibrate_probability(*case, 0.5) for case in cases] == pytest.approx([0.25, 0.75, 0.5])


def test_platt_scaling_recovers_the_generating_coefficients():
    rng = np.random.default_rng(0)
    log_odds = rng.uniform(-3, 5, 20_000)
    labels = rng.random(len(log_odds)) < 1 / (1 + np.exp(1 - 0.7 * log_odds))
    assert fit_platt_scaling(np.column_stack([1 / (1 + np.exp(-log_odds)), labels])) == pytest.approx(
        [0.7, -1], abs=0.05
    )


def test_edit_is_correct_if_it_reduces_the_distance_to_the_target():
    edits = [Edit(1, 2, "以", "已", 1, "sound"), Edit(3, 4, "道", "倒", 1, "sound"), Edit(5, 5, "", "吧", 1, "missing")]
    pairs = {"1": Pair("我以经道了", "我已经到了")}
    assert [is_correct for _, is_correct in label_edits("zh", pairs, [edits])] == [True, False]
    pairs["2"] = Pair("工师", "工程师")
    assert [is_correct for _, is_correct in label_edits("zh", pairs, [edits, []])] == [True, False, False]
