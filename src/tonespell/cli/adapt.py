"""tonespell adapt"""

import os
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from tonespell.cli.options import Paths, SharedOptions, add_shared_options
from tonespell.cli.terminal import EXIT_FINDINGS, print_error
from tonespell.errors import TonespellError
from tonespell.extras import require_extra
from tonespell.inference.model_directory import BUNDLED_NAMES
from tonespell.options import CheckerOptions
from tonespell.project.workspace import Workspace


@add_shared_options("columns", "encoding", "threads")
def run_command(
    options: SharedOptions,
    paths: Paths,
    output: Annotated[Path, Option(metavar="DIR", help="The model directory to write, for --model.")],
    minutes: Annotated[float | None, Option(metavar="N", help="Also fine-tune, for at most N minutes.")] = None,
    language: Annotated[str, Option(metavar="auto|zh|vi", help="auto selects the more frequent one.")] = "auto",
    model: Annotated[str, Option(metavar="NAME", help="The base model: default, fast, or a directory.")] = "default",
    source: Annotated[str, Option(metavar="typing|ocr|speech", help="The source of the errors to expect.")] = "typing",
) -> None:
    """Adapt a model to your domain from your own files: correct text, and any lines of wrong<TAB>right."""
    from tonespell.adaptation import pipeline
    from tonespell.adaptation.dataset import read_dataset
    from tonespell.io.work_directory import get_work_directory

    CheckerOptions(language, source=source, threads=options.threads)  # Validates them.
    if minutes is not None:
        if not 0 < minutes < float("inf"):
            raise TonespellError(f"--minutes must be above 0, not {minutes}")
        require_extra("train", "--minutes")
    adaptation_options = pipeline.AdaptationOptions(output, model, source, minutes, options.threads)
    # The config only determines how files are read: its model may be the one that this command creates.
    workspace = Workspace(options.settings | {"model": "default"})
    output_directories = [output.resolve(), get_work_directory(output).resolve()]
    targets = (
        target
        for target in workspace.find_targets(paths, None, force_exclude=False, compressed=True)
        if not (target.is_discovered and any(map(target.path.resolve().is_relative_to, output_directories)))
    )
    dataset_language, dataset = read_dataset(workspace, targets, language)
    print(f"{dataset_language.code}: {len(dataset.sentences):,} sentences and {len(dataset.pairs):,} pairs")
    print(f"{'validation set':20}{'F1':>6}{'false alarms':>15}", flush=True)
    if not (variant := pipeline.adapt_model(dataset_language, dataset, adaptation_options, _print_score)):
        print_error("nothing written, since adapting made the model worse: provide more or cleaner text")
        raise Exit(EXIT_FINDINGS)
    model_argument = os.path.join(os.curdir, output) if str(output) in BUNDLED_NAMES else output
    print(f"wrote the {variant} model: use it with --model {model_argument}")


def _print_score(variant: str, score: tuple[float, float]) -> None:
    f1, false_positive_rate = score
    print(f"{variant:20}{f1:6.1f}{false_positive_rate:14.1f}%", flush=True)
