"""Read a user's files as sentences, and as pairs of source and target text."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice, pairwise
from pathlib import Path

from rapidfuzz.distance import Indel, LCSseq

from tonespell.errors import NotTextError, TonespellError, add_error_context
from tonespell.formats import FORMAT_BY_EXTENSION
from tonespell.formats.delimited import detect_delimiter, parse_text
from tonespell.io.files import format_path, read_decompressed, strip_compression_extension
from tonespell.io.pairs import Pair
from tonespell.languages import LANGUAGES
from tonespell.languages.base import Language
from tonespell.languages.vietnamese.syllable import normalize_nfc, strip_diacritics
from tonespell.project.workspace import Target, Workspace
from tonespell.text.segmentation import split_sentences

_MAX_CHARACTERS, _MIN_SENTENCES = 100_000_000, 100
_MIN_VALIDATION_SIZE, _MAX_VALIDATION_SIZE = 25, 400
_MAX_SAMPLED_ROWS = 200

#: The line number and the fields of each row that is not blank.
type _Rows = Iterator[tuple[int, list[str]]]


@dataclass
class AdaptationDataset:
    """Sentences and pairs, without duplicates."""

    sentences: list[str] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)
    #: The files that were read, whose permissions restrict those of the model.
    paths: list[Path] = field(default_factory=list, compare=False)

    def __len__(self) -> int:
        return len(self.sentences) + len(self.pairs)

    def select_by_text(self, predicate: Callable[[str], bool]) -> AdaptationDataset:
        """A pair is selected by its target."""
        pairs = [pair for pair in self.pairs if predicate(pair.target)]
        return AdaptationDataset(list(filter(predicate, self.sentences)), pairs, self.paths)

    def split_validation_set(self) -> tuple[AdaptationDataset, AdaptationDataset]:
        """Return a training set, and a validation set of about a tenth. No target text is in both."""
        hashes = sorted(map(_hash_text, [*self.sentences, *(pair.target for pair in self.pairs)]))
        bound = hashes[min(max(len(self) // 10, _MIN_VALIDATION_SIZE), _MAX_VALIDATION_SIZE)]
        training_set = self.select_by_text(lambda text: _hash_text(text) >= bound)
        return training_set, self.select_by_text(lambda text: _hash_text(text) < bound)


def read_dataset(workspace: Workspace, targets: Iterable[Target], code: str) -> tuple[Language, AdaptationDataset]:
    """Read the text in the language `code`. With "auto", that is the language that has the most sentences."""
    dataset = _read_targets(workspace, targets)
    languages = [language for language in LANGUAGES.values() if code in ("auto", language.code)]
    subsets = {language: dataset.select_by_text(partial(_is_in_language, language)) for language in languages}
    language, subset = max(subsets.items(), key=lambda item: len(item[1]))
    if len(subset) < _MIN_SENTENCES:
        codes = " or ".join(language.code for language in languages)
        raise TonespellError(f"the files have {len(subset)} unique sentences in {codes}: use at least {_MIN_SENTENCES}")
    return language, subset


def _read_targets(workspace: Workspace, targets: Iterable[Target]) -> AdaptationDataset:
    sentences, pairs, paths, character_count = dict[str, None](), dict[Pair, None](), [], 0
    for target in targets:
        uncompressed = replace(target, logical_path=strip_compression_extension(target.logical_path))
        try:
            content = read_decompressed(target.path)
            with add_error_context(format_path(target.path)):
                document, prose = workspace.extract_prose(uncompressed, content)
        except NotTextError:
            if target.is_discovered:
                continue
            raise
        paths.append(target.path)
        if (character_count := character_count + len(prose)) > _MAX_CHARACTERS:
            raise TonespellError(f"the files have more than {_MAX_CHARACTERS:,} characters: use a subset of them")
        format_name = FORMAT_BY_EXTENSION.get(uncompressed.logical_path.suffix.lower(), "text")
        is_table = format_name in ("csv", "tsv") and "columns" not in workspace.get_reader_options(uncompressed)
        rows = _parse_rows(document.text, format_name) if is_table or format_name == "text" else iter(())
        if (column := _find_source_column(rows)) is None:
            sentences |= dict.fromkeys(_clean_line(sentence) for _, sentence in split_sentences(prose))
        else:
            pairs |= dict.fromkeys(_parse_pairs(_parse_rows(document.text, format_name), column, target.path))
    return AdaptationDataset(list(sentences), list(pairs), paths)


def _hash_text(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def _is_in_language(language: Language, text: str) -> bool:
    return language.contains_script(text) and language.matches_language(text)


def _clean_line(text: str) -> str:
    return " ".join(normalize_nfc(text).split()).encode(errors="replace").decode()


def _parse_rows(text: str, format_name: str) -> _Rows:
    for row in parse_text(text, detect_delimiter(text, "," if format_name == "csv" else "\t")):
        if "".join(values := row.get_values()).strip():
            yield row.line_number, values


def _find_source_column(rows: _Rows) -> int | None:
    """Return the first column that resembles the next one in most rows. An id or a label may precede it."""
    sample = [fields[:4] for _, fields in islice(rows, _MAX_SAMPLED_ROWS)]
    counts = Counter(index for fields in sample for index, pair in enumerate(pairwise(fields)) if _are_similar(*pair))
    return min((index for index, count in counts.items() if count > len(sample) / 2), default=None)


def _are_similar(source: str, target: str) -> bool:
    source, target = strip_diacritics(source.lower()), strip_diacritics(target.lower())
    may_abbreviate = source[:1] == target[:1] and source.isascii() and len(target.split()) <= 4
    is_abbreviation = may_abbreviate and LCSseq.similarity(source, target) == len(source)
    return any(map(str.isalpha, source)) and (Indel.normalized_similarity(source, target) >= 0.5 or is_abbreviation)


def _parse_pairs(rows: _Rows, column: int, path: Path) -> Iterator[Pair]:
    for line_number, fields in rows:
        if len(fields) < column + 2:
            raise TonespellError(f"{format_path(path)}:{line_number}: expected a source and a target, as elsewhere")
        yield Pair(_clean_line(fields[column]), _clean_line(fields[column + 1]))
