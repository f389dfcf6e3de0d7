"""The options that commands share, declared once."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

type Command = Callable[..., None]

Paths = Annotated[
    list[Path], Argument(metavar="PATH...", help="Files and directories; - is standard input.", readable=False)
]


@dataclass(frozen=True)
class SharedOptions:
    """In the order of --help. None means not set, so the config or the default of `CheckerOptions` applies."""

    language: Annotated[str | None, Option(metavar="auto|zh|vi", help="auto checks both, and skips others.")] = None
    model: Annotated[str | None, Option(metavar="NAME", help="default, fast, or a model directory.")] = None
    threshold: Annotated[float | None, Option(metavar="0..1", help="The minimum confidence of an edit.")] = None
    source: Annotated[str | None, Option(metavar="typing|ocr|speech", help="The source of the errors.")] = None
    ignore: Annotated[list[str] | None, Option(metavar="KIND", help="Skip this kind of edit; may be repeated.")] = None
    columns: Annotated[
        list[str] | None,
        Option("--column", metavar="NAME", help="Check only this CSV column or JSON key; may be repeated."),
    ] = None
    strings: Annotated[bool | None, Option("--strings", help="Also report string literals in source code.")] = None
    encoding: Annotated[str | None, Option(metavar="NAME", help="The files' encoding; detected by default.")] = None
    config: Annotated[Path | None, Option(metavar="FILE", help="Use this config, not the one above each file.")] = None
    stdin_filename: Annotated[Path | None, Option(metavar="NAME", help="Treat standard input as this file.")] = None
    force_exclude: Annotated[bool, Option("--force-exclude", help="Skip excluded files even if named.")] = False
    no_cache: Annotated[bool, Option("--no-cache", help="Neither read nor write the cache.")] = False
    quiet: Annotated[bool, Option("--quiet", "-q", help="Omit the summary line on standard error.")] = False
    threads: Annotated[int | None, Option(metavar="N", help="The number of cores to use; all by default.")] = None

    @property
    def settings(self) -> dict[str, Any]:
        """The options that were set, and that override a config's settings."""
        other_names = ("config", "stdin_filename", "force_exclude", "no_cache", "quiet")
        return {name: value for name, value in vars(self).items() if value is not None and name not in other_names}


ALL_OPTIONS = tuple(field.name for field in fields(SharedOptions))
MODEL_OPTIONS = ("language", "model", "threshold", "source", "threads")


def add_shared_options(*names: str, **defaults: object) -> Callable[[Command], Command]:
    """Add the options in `names` to a command, which receives them as its first parameter, a `SharedOptions`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def wrapper(**arguments: Any) -> None:
            command(SharedOptions(**{name: arguments.pop(name) for name in names}), **arguments)

        _, *parameters = signature(command).parameters.values()
        for name, parameter in signature(SharedOptions).parameters.items():
            if name in names:
                parameters.append(parameter.replace(default=defaults.get(name, parameter.default)))
        wrapper.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
        return wrapper

    return decorate
