"""The command line. Each command is the function `run_command` of one module."""

import io
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from tonespell.cli.terminal import EXIT_FAILURE, print_error
from tonespell.errors import TonespellError

_COMMANDS = ("check", "fix", "eval", "adapt", "batch", "train", "noise", "serve", "lsp")


def _print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        print(f"tonespell {version('tonespell')}")
        raise typer.Exit


_Version = Annotated[bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")]


def _run_root(_: _Version = False) -> None:
    """Find and fix spelling errors in Chinese and Vietnamese text."""


def create_app() -> typer.Typer:
    """If the arguments name a command, only its module is imported."""
    app = typer.Typer(callback=_run_root, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
    for command in set(_COMMANDS).intersection(sys.argv[1:2]) or _COMMANDS:
        app.command(command)(import_module(f"{__name__}.{command}").run_command)
    return app


def run_app(app: typer.Typer) -> None:
    """Turn every error into one line on standard error, and an exit code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        try:
            app()
        finally:
            sys.stdout.flush()
    except TonespellError as error:
        print_error(error)
        sys.exit(EXIT_FAILURE)
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            print_error(f"{error.filename or 'output'}: {error.strerror or error}")
        # Python flushes standard output once more as it exits, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.__stdout__.fileno() if sys.__stdout__ else 1)
        sys.exit(EXIT_FAILURE)
    except SystemExit:
        raise
    except BaseException as error:  # A panic in a Rust extension is not an Exception.
        cause = "out of memory" if isinstance(error, MemoryError) else f"unexpected {type(error).__name__}"
        error.__traceback__ = None  # Releases the memory that the frames hold.
        print_error(f"{cause}: {error}".removesuffix(": "))
        sys.exit(EXIT_FAILURE)
