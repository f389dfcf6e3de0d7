"""An adapted model on disk. docs/adaptation.md describes the format."""

import json
from collections import Counter
from collections.abc import Sequence, Set
from compression import zstd
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tonespell.inference.adapted_model import DomainStatistics
from tonespell.inference.model_directory import BUNDLED_NAMES, ModelDirectory
from tonespell.inference.reranking.domain_ngrams import DomainNgrams
from tonespell.inference.reranking.substitutions import Substitution
from tonespell.inference.stored_model import StoredModel, describe_damage, encode_json, open_manifest, write_directory
from tonespell.io.files import TEMPORARY_PREFIX, read_text
from tonespell.io.word_lists import read_allowed_terms
from tonespell.languages import get_language
from tonespell.text.segmentation import LINE_PATTERN

FORMAT = 1
MANIFEST, TERMS = "adapted.json", "terms.txt"
_COUNTS, _TRIGRAMS, _TOKENS = "counts.zst", "triples.zst", "units.json"
_SUBSTITUTIONS, _LEARNED_TERMS = "slips.json", "terms.json"
_TERMS_HEADER = "# This model leaves these terms alone. Add or remove any.\n"
#: The subdirectory that holds a base model that is not bundled. The manifest's "base" then has this value.
BASE_DIRECTORY = "network"
#: The subdirectory that holds the earlier model while a new one is being installed.
BACKUP = TEMPORARY_PREFIX + "backup"


def get_active_directory(path: Path) -> Path:
    """Return the directory whose files form a consistent model: the backup, if an installation has not finished."""
    return path / BACKUP if (path / BACKUP).is_dir() else path


@dataclass(frozen=True)
class AdaptedDirectory(StoredModel):
    base: ModelDirectory
    token_count: int
    #: The user may edit them, so they have no checksum.
    terms: list[str]

    @classmethod
    def from_path(cls, path: Path) -> AdaptedDirectory:
        directory = get_active_directory(path)
        with open_manifest(directory / MANIFEST, FORMAT) as manifest:
            language, name = get_language(manifest["language"]).code, manifest["base"]
            base = ModelDirectory.from_name(name if name in BUNDLED_NAMES else directory / BASE_DIRECTORY, language)
            terms = read_allowed_terms(path / TERMS)
            return cls(directory.absolute(), language, dict(manifest["crc32"]), base, int(manifest["units"]), terms)

    def read_statistics(self) -> DomainStatistics:
        trigrams = np.frombuffer(zstd.decompress(self.read_file(_TRIGRAMS)), "<u4").reshape(3, -1).T
        ngrams = DomainNgrams(json.loads(self.read_file(_TOKENS)), trigrams, self.read_file(_COUNTS), self.token_count)
        substitutions = {Substitution(*fields): count for *fields, count in json.loads(self.read_file(_SUBSTITUTIONS))}
        return DomainStatistics(ngrams, Counter(substitutions), self.terms)


def read_term_list(path: Path) -> tuple[str, set[str]]:
    """Return the text of a model's term list, and the terms in it that were learned, not added by the user."""
    if not (path / TERMS).is_file():
        return _TERMS_HEADER, set()
    try:
        return read_text(path / TERMS), set(json.loads((path / _LEARNED_TERMS).read_bytes()))
    except FileNotFoundError:
        return read_text(path / TERMS), set()
    except (OSError, ValueError, TypeError) as error:
        raise describe_damage(path / _LEARNED_TERMS) from error


def merge_terms(text: str, previously_learned: Set[str], learned: Sequence[str]) -> tuple[str, list[str]]:
    """Append new terms to `text`, and drop the unedited lines of terms that are no longer learned.

    Returns:
        The new text, and the next call's `previously_learned`. That includes the terms that the user removed, so that
        they stay removed, and excludes those that the user added, so that they are never dropped.
    """
    lines = [match[0] for match in LINE_PATTERN.finditer(text)]
    listed = {line.strip().partition("\t")[0].rstrip() for line in lines}
    removed, added, obsolete = previously_learned - listed, listed - previously_learned, previously_learned - {*learned}
    merged = "".join(line for line in lines if line.strip() not in obsolete)
    if new_terms := [term for term in dict.fromkeys(learned) if term not in listed and term not in removed]:
        line_end = "\r\n" if "\r\n" in text else "\n"
        merged += line_end * (merged[-1:] not in "\r\n") + line_end.join(new_terms) + line_end
    return merged, sorted({*learned, *removed} - added)


def write_adapted_model(path: Path, language: str, base: str, statistics: DomainStatistics, previous: Path) -> None:
    """Write a model to `path`, with the user's edits to the term list of the model in `previous`."""
    ngrams = statistics.ngrams
    term_list, learned_terms = merge_terms(*read_term_list(previous), statistics.terms)
    files = {
        _COUNTS: ngrams.serialized_counts,
        _TRIGRAMS: zstd.compress(ngrams.trigrams.T.astype("<u4").tobytes(), 9),
        _LEARNED_TERMS: encode_json(learned_terms),
        _TOKENS: encode_json(ngrams.tokens),
        _SUBSTITUTIONS: encode_json([[*fields, count] for fields, count in statistics.substitutions.most_common()]),
    }
    path.mkdir(parents=True, exist_ok=True)
    (path / TERMS).write_bytes(term_list.encode())
    manifest = {"format": FORMAT, "language": language, "base": base, "units": ngrams.token_count}
    write_directory(path / MANIFEST, manifest, files)
