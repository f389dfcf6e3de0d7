from inspect import signature
from typing import get_args

import pytest

from tonespell import Checker, TonespellError
from tonespell.cli.options import MODEL_OPTIONS
from tonespell.inference.vocabulary import ERROR_SOURCES
from tonespell.languages import LANGUAGES
from tonespell.options import OPTION_NAMES, CheckerOptions
from tonespell.serving.http.schemas import RequestOptions


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"language": "en"}, "unknown language 'en'"),
        ({"source": "scan"}, "unknown source 'scan'"),
        ({"ignore": "typos"}, "unknown kind 'typos'"),
        ({"script": "old"}, "unknown script 'old'"),
        ({"tone_style": "simplified"}, "unknown tone style 'simplified'"),
        ({"threshold": 50}, "from 0 to 1"),
        ({"threshold": float("nan")}, "from 0 to 1"),
        ({"threads": 0}, "1 or more"),
        ({"model": "best"}, "best: not a model"),
        ({"allow": [""]}, "allow holds ''"),
    ],
)
def test_invalid_option_raises_an_error_that_names_it(options, message):
    with pytest.raises(TonespellError, match=message):
        Checker(**options)


def test_checker_takes_every_option_with_its_default():
    defaults = {name: parameter.default for name, parameter in signature(Checker).parameters.items()}
    assert tuple(defaults) == OPTION_NAMES
    assert CheckerOptions(**defaults | {"replace": ()}) == CheckerOptions()


def test_interfaces_use_the_option_names_and_choices():
    assert {*MODEL_OPTIONS, *RequestOptions.model_fields} <= {*OPTION_NAMES}
    for name, expected in (("language", ("auto", *LANGUAGES)), ("source", ERROR_SOURCES)):
        literal, _ = get_args(RequestOptions.model_fields[name].annotation)
        assert get_args(literal) == expected
