import multiprocessing
import pickle

import pytest

from tonespell import Checker

TEXTS = ["Cảm ơn bạn đã chia sẽ.", "Tôi ko biết ĐH nào.", "Hoà bình"]
OPTIONS = {"allow": ["ko"], "replace": {"ĐH": "đại học"}, "tone_style": "old", "threads": 2}
EXPECTED = ["Cảm ơn bạn đã chia sẻ.", "Tôi ko biết đại học nào.", "Hòa bình"]


def test_checker_pickles_only_its_options():
    checker = Checker("vi", **OPTIONS)
    pickled = pickle.dumps(checker)
    results = list(checker.check_many(TEXTS))
    assert pickle.dumps(checker) == pickled
    assert len(pickled) < 1_000
    assert list(pickle.loads(pickled).check_many(TEXTS)) == results
    assert pickle.dumps(Checker("vi", **OPTIONS | {"threshold": 0.9})) != pickled


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()}))
def test_checker_with_a_loaded_model_works_in_a_process_pool(method):
    checker = Checker("vi", **OPTIONS)
    checker.check(TEXTS[0])
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert [result.corrected for result in pool.map_async(checker.check, TEXTS).get(120)] == EXPECTED
