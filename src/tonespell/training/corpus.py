"""Read the text and the pairs that a recipe names, and sample their lines."""

from bisect import bisect
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path
from random import Random

from tonespell.errors import TonespellError
from tonespell.io.files import read_lines
from tonespell.io.pairs import Pair, read_pairs
from tonespell.training.recipe import FileWeights, Recipe

#: A shorter term has too little context to be corrected from.
_MIN_TERM_CHARACTERS = 3
_INVERSE_GOLDEN_RATIO = (5**0.5 - 1) / 2

#: Each file's items, and the weight of each of those items.
type WeightedFiles[T] = list[tuple[list[T], float]]
_TEXT_BLOCK_LINES, _TEXT_PERIOD_BLOCKS = 200, 50
_PAIR_BLOCK_LINES, _PAIR_PERIOD_BLOCKS = 20, 10


class FileSampler[T]:
    def __init__(self, files: WeightedFiles[T]) -> None:
        files = [(items, weight) for items, weight in files if items and weight]
        self.files = [items for items, _ in files]
        self._cumulative_weights = list(accumulate(len(items) * weight for items, weight in files))

    def sample_item(self, rng: Random) -> T:
        return rng.choice(rng.choices(self.files, cum_weights=self._cumulative_weights)[0])

    def get_quasi_random_item(self, index: int) -> T:
        """Consecutive indices cover the items evenly, whereas random sampling would miss a third in one epoch."""
        bounds = self._cumulative_weights
        point = index * _INVERSE_GOLDEN_RATIO % 1 * bounds[-1]
        file_index = bisect(bounds, point)
        start, items = bounds[file_index - 1] if file_index else 0, self.files[file_index]
        return items[int((point - start) / (bounds[file_index] - start) * len(items))]


class Corpus:
    def __init__(self, recipe: Recipe, data_directory: Path) -> None:
        text, held_out_text = _split_held_out(_read_files(data_directory, recipe.text, _read_sentences), is_held_out)
        terms = _read_files(data_directory, recipe.terms, _read_terms)
        pairs, held_out_pairs = _split_held_out(
            _read_files(data_directory, recipe.pairs, _read_pairs),
            _is_held_out_pair if recipe.reranker else lambda _: False,
        )
        self.text, self.held_out_text = FileSampler(text + terms), FileSampler(held_out_text)
        self.pairs, self.held_out_pairs = FileSampler(pairs), FileSampler(held_out_pairs)
        if not self.text.files and not self.pairs.files:
            raise TonespellError(f"{data_directory}: the recipe's files are all empty")


def _split_held_out[T](files: WeightedFiles[T], predicate: Callable[[int], bool]) -> list[WeightedFiles[T]]:
    """Return the items whose line index fails `predicate`, then those whose index passes it."""
    return [
        [
            ([item for index, item in enumerate(items) if item and predicate(index) == expected], weight)
            for items, weight in files
        ]
        for expected in (False, True)
    ]


def _read_files[T](directory: Path, patterns: FileWeights, read_file: Callable[[Path], list[T]]) -> WeightedFiles[T]:
    weights: dict[Path, float] = {}
    for pattern, weight in patterns.items():
        full_pattern = directory / pattern
        paths = sorted(Path(full_pattern.anchor).glob(str(full_pattern.relative_to(full_pattern.anchor))))
        if not paths:
            raise TonespellError(f"{full_pattern}: no such file: name the data directory with --data")
        weights |= dict.fromkeys(paths, weight)
    return [(read_file(path), weight) for path, weight in weights.items() if weight]


def _read_sentences(path: Path) -> list[str]:
    if path.suffix == ".tsv":
        return [pair.target for pair in _read_pairs(path)]
    return [line.strip() for line in read_lines(path)]


def _read_terms(path: Path) -> list[str]:
    rows = map(str.split, read_lines(path))
    return [fields[0] for fields in rows if fields and len(fields[0]) >= _MIN_TERM_CHARACTERS]


def _read_pairs(path: Path) -> list[Pair]:
    return list(read_pairs(path).values())


def is_held_out(line_index: int) -> bool:
    """Whether networks and n-gram counts never train on a line, so that a reranker can.

    Whole blocks are held out, so that the rest of an article does not leak its names.
    """
    return line_index // _TEXT_BLOCK_LINES % _TEXT_PERIOD_BLOCKS == _TEXT_PERIOD_BLOCKS // 5


def _is_held_out_pair(line_index: int) -> bool:
    """Real pairs are scarce, so a larger fraction of them is held out."""
    return line_index // _PAIR_BLOCK_LINES % _PAIR_PERIOD_BLOCKS == _PAIR_PERIOD_BLOCKS // 2
