import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.adaptation.corpus import ABBREVIATED, EXPANDED, LINES, PAIRS, VI, write_corpus
from tonespell import TonespellError
from tonespell.adaptation.dataset import AdaptationDataset, read_dataset
from tonespell.io.pairs import Pair
from tonespell.project.workspace import Workspace


def read_paths(*paths):
    workspace = Workspace({})
    return read_dataset(workspace, workspace.find_targets(paths, None, force_exclude=False), "auto")


def test_pairs_are_detected_in_spreadsheet_exports(tmp_path):
    write_corpus(tmp_path)
    saved = "".join(f'"{source}"\t{target}\r\n' for source, target in PAIRS)
    (tmp_path / "saved.txt").write_text(saved + "\t\r\n", encoding="utf-16")
    assert read_paths(tmp_path / "manual.md", tmp_path / "pairs.tsv") == (VI, AdaptationDataset(LINES, PAIRS))
    assert read_paths(tmp_path / "saved.txt") == (VI, AdaptationDataset([], PAIRS))
    (tmp_path / "saved.csv").write_text(saved.replace("\t", ';"').replace("\r", '"\r'), encoding="utf-8-sig")
    assert read_paths(tmp_path / "saved.csv") == (VI, AdaptationDataset([], PAIRS))


def test_too_few_sentences_are_rejected(tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(LINES[:9] * 50), encoding="utf-8")
    with pytest.raises(TonespellError, match="9 unique sentences"):
        read_paths(tmp_path / "a.txt")


@given(st.lists(st.text("abc", min_size=6, max_size=9), min_size=100, max_size=130, unique=True))
def test_training_and_validation_sets_are_disjoint(lines):
    training_set, validation_set = AdaptationDataset(
        lines, [Pair(f"x{line}", line) for line in lines[::2]]
    ).split_validation_set()
    assert sorted(training_set.sentences + validation_set.sentences) == sorted(lines)
    assert validation_set.sentences
    assert {*validation_set.sentences}.isdisjoint(pair.target for pair in training_set.pairs)


@pytest.mark.parametrize(
    ("content", "pairs"),
    [
        ("bn\tbệnh nhân\nbs\tbác sĩ\n", [("bn", "bệnh nhân"), ("bs", "bác sĩ")]),
        (f"0\t{ABBREVIATED}\t{EXPANDED}\n", [(ABBREVIATED, EXPANDED)]),
        ("máy bơm\tthiết bị đưa nước lên cao\n", []),
    ],
)
def test_abbreviations_and_numbered_rows_are_pairs_but_definitions_are_not(tmp_path, content, pairs):
    write_corpus(tmp_path)
    (tmp_path / "list.tsv").write_text(content, encoding="utf-8")
    assert read_paths(tmp_path / "manual.md", tmp_path / "list.tsv")[1].pairs == pairs


def test_pairs_are_parsed_as_check_parses_csv(tmp_path):
    rows = (f'{index}, "{source}, nhé", "{target}, nhé"\n' for index, (source, target) in enumerate(PAIRS))
    (tmp_path / "pairs.csv").write_text("".join(rows), encoding="utf-8")
    expected = [Pair(f"{source}, nhé", f"{target}, nhé") for source, target in PAIRS]
    assert read_paths(tmp_path / "pairs.csv")[1].pairs == expected
