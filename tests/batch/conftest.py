import pytest

from tests.batch.jobs import SOURCE
from tonespell import Checker


@pytest.fixture(scope="package", autouse=True)
def loaded_checker():
    """Keep the model loaded between tests."""
    checker = Checker("vi")
    checker.check(SOURCE)
    return checker
