"""tonespell noise"""

from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Annotated

from typer import Argument, Option

from tonespell.edits import apply_edits, remove_overlaps
from tonespell.errors import TonespellError
from tonespell.io.files import read_lines
from tonespell.languages import LANGUAGES, get_language
from tonespell.text.segmentation import split_sentences


def run_command(
    paths: Annotated[
        list[Path], Argument(metavar="PATH...", help="Clean text, compressed or not; - is standard input.")
    ],
    language: Annotated[str, Option(metavar="auto|zh|vi", help="auto detects it for each sentence.")] = "auto",
    profile: Annotated[str, Option(metavar="NAME", help="The error mix: typing, ocr, speech or another.")] = "typing",
    rate: Annotated[float | None, Option(metavar="0..1", help="The fraction of tokens to corrupt.")] = None,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same pairs.")] = 0,
    label: Annotated[
        bool, Option("--label", help="Add a column with each error's start:end:kind in the clean line.")
    ] = False,
) -> None:
    """Insert errors into clean text, and print each line as noisy<TAB>clean."""
    if rate is not None and not 0 <= rate <= 1:
        raise TonespellError(f"--rate must be from 0 to 1, not {rate}")
    languages = list(LANGUAGES.values()) if language == "auto" else [get_language(language)]
    # If no language has `profile`, the first generator raises the error that lists the profiles.
    languages = [item for item in languages if profile in item.noise_class.profiles] or languages
    generators = [
        (item.matches_language if language == "auto" else item.contains_script, item.noise_class(profile))
        for item in languages
    ]
    rng = Random(seed)
    for path in paths:
        for line in read_lines(path):
            if not (clean := line.replace("\t", " ").strip()):
                continue
            errors = remove_overlaps(
                replace(error, start=offset + error.start, end=offset + error.end)
                for offset, sentence in split_sentences(clean)
                for applies_to, generator in generators
                if applies_to(sentence)
                for error in generator.generate_errors(sentence, rng, generator.rate if rate is None else rate)
            )
            labels = [" ".join(f"{error.start}:{error.end}:{error.kind}" for error in errors)] if label else []
            print(apply_edits(clean, errors), clean, *labels, sep="\t")
