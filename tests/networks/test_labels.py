import pytest

from tests.tiny_recipe import make_sequence
from tonespell.languages import get_language
from tonespell.networks.labels import label_sequence


@pytest.mark.parametrize(
    ("code", "source", "target", "labels", "insertions"),
    [
        ("zh", "图书书馆", "图书馆", {3: "<delete>"}, {}),
        ("zh", "工师好", "工程师好", {}, {2: "程"}),
        ("zh", "胎胚发肓", "胚胎发育", {1: "<swap>", 4: "育"}, {}),
        ("vi", "họcsinh ở cty", "học sinh ở công ty", {1: "<split>", 3: "công ty"}, {}),
        ("vi", "Ngh iệm hoà", "Nghiệm hòa", {1: "<join>"}, {}),
    ],
)
def test_labels_express_the_correction(code, source, target, labels, insertions):
    sequence = label_sequence(make_sequence(source, code), get_language(code).tokenize(target).normalized)
    assert {index: label for index, label in enumerate(sequence.labels) if label != "<keep>"} == labels
    assert {index: token for index, token in enumerate(sequence.insertions) if token} == insertions
