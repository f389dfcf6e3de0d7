"""Determine the files that a job reads, and the settings and output path of each."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tonespell.batch.delimited import DelimitedTable
from tonespell.batch.lines import JsonLinesTable, LinesToJsonTable, PlainLinesTable
from tonespell.batch.table import Table
from tonespell.checker import Checker
from tonespell.errors import TonespellError
from tonespell.extras import require_extra
from tonespell.io.files import strip_compression_extension
from tonespell.project.workspace import Target, Workspace

_FORMAT_BY_EXTENSION = {
    **dict.fromkeys(["", ".txt", ".text"], "text"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "JSON Lines"),
    ".csv": "CSV",
    ".tsv": "TSV",
    ".parquet": "Parquet",
}
_EXTENSIONS = ", ".join(filter(None, _FORMAT_BY_EXTENSION))


@dataclass(frozen=True)
class Task:
    table: Table
    output: Path
    checker: Checker


@dataclass(frozen=True)
class Plan:
    source: Path
    output: Path
    tasks: Sequence[Task]
    #: The paths under a source directory that are not inputs, by reason.
    skipped_paths: dict[str, list[Path]]


def get_rejects_path(output: Path) -> Path:
    return Path(f"{os.path.abspath(output)}.rejected.jsonl")


def create_plan(source: Path, output: Path, workspace: Workspace, column: str | None, *, no_header: bool) -> Plan:
    skipped_paths: dict[str, list[Path]] = defaultdict(list)
    output_paths: dict[Path, Path] = {}
    if source.is_dir():
        if output.is_file():
            raise TonespellError(f"{output}: is a file, and the input is a directory")
        for path, skip_reason in _walk_directory(source, output, workspace.is_excluded):
            if skip_reason or not _is_input(path, workspace):
                skipped_paths[skip_reason or "unsupported format"].append(path)
            else:
                output_paths[path] = output / _get_output_name(path.relative_to(source))
        if not output_paths:
            raise TonespellError(f"{source}: has no file that ends in {_EXTENSIONS} and is not excluded")
    elif source.is_file():
        if _get_format(source) is None and not _is_input(source, workspace):
            raise TonespellError(f"{source}: its name must end in one of {_EXTENSIONS}")
        output_paths[source] = output / _get_output_name(Path(source.name)) if output.is_dir() else output
    else:
        raise TonespellError(f"{source}: no such file or directory. The input is read twice, so it cannot be a pipe")
    _validate_outputs([*output_paths], [*output_paths.values(), get_rejects_path(output)])
    tasks = []
    for path, output_path in output_paths.items():
        table = _create_table(path, output_path, workspace, column, no_header)
        tasks.append(Task(table, output_path, workspace.get_checker(Target(path, path))))
    return Plan(source, output, tasks, dict(skipped_paths))


def _get_format(path: Path) -> str | None:
    return _FORMAT_BY_EXTENSION.get(strip_compression_extension(path).suffix.lower())


def _is_input(path: Path, workspace: Workspace) -> bool:
    """Of names without an extension, part-00000 is data and LICENSE is not. `include` adds plain text files."""
    config = workspace.get_config(Target(path, path).directory)
    has_data_name = strip_compression_extension(path).suffix or path.name.startswith("part-")
    return bool(_get_format(path) and has_data_name) or config.matches(config.include, path)


def _get_output_name(name: Path) -> Path:
    """Text is written as JSON Lines, which can store the edits."""
    if _get_format(name) not in ("text", None):
        return name
    uncompressed_name = strip_compression_extension(name)
    return Path(f"{uncompressed_name}.jsonl{name.name.removeprefix(uncompressed_name.name)}")


def _validate_outputs(input_paths: Sequence[Path], output_paths: Sequence[Path]) -> None:
    input_ids, real_paths = set(map(_get_file_id, input_paths)), set()
    for path in output_paths:
        if path.exists() and _get_file_id(path) in input_ids:
            raise TonespellError(f"{path}: is the input, which is never overwritten: name another output")
        if path.exists() and not path.is_file():
            raise TonespellError(f"{path}: is not a regular file")
        if (real_path := path.resolve()) in real_paths:
            raise TonespellError(f"{path}: two inputs would be written there")
        real_paths.add(real_path)


def _get_file_id(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _create_table(path: Path, output: Path, workspace: Workspace, column: str | None, no_header: bool) -> Table:
    settings = workspace.get_reader_options(Target(path, path))
    input_format, output_format, encoding = _get_format(path) or "text", _get_format(output), settings.get("encoding")
    if input_format == "text" and output_format in ("text", "JSON Lines"):
        return (PlainLinesTable if output_format == "text" else LinesToJsonTable)(path, column or "text", encoding)
    if input_format != output_format and strip_compression_extension(output).suffix:
        expected_extension = ".jsonl or .txt" if input_format == "text" else strip_compression_extension(path).suffix
        raise TonespellError(f"{output}: the input is {input_format}, so this name must end in {expected_extension}")
    columns = [column] if column else settings.get("columns", [])
    if len(columns) != 1:
        raise TonespellError(f"{path}: specify the one field that contains the text with --column")
    if input_format == "JSON Lines":
        return JsonLinesTable(path, columns[0], encoding)
    if input_format != "Parquet":
        return DelimitedTable(path, columns[0], encoding, no_header=no_header)
    if strip_compression_extension(path) != path or strip_compression_extension(output) != output:
        raise TonespellError("Parquet is compressed internally, so its name must end in .parquet")
    require_extra("batch", "Parquet")
    from tonespell.batch.parquet import ParquetTable

    return ParquetTable(path, columns[0])


def _walk_directory(
    directory: Path, output: Path, is_excluded: Callable[[Path], bool], ancestors: frozenset[Path] = frozenset()
) -> Iterator[tuple[Path, str | None]]:
    """Yield each path, in sorted order, and the reason to skip it, if any. Symbolic links are followed."""
    real_directory = directory.resolve()
    if real_directory in ancestors:
        yield directory, "symbolic link cycle"
        return
    if output.resolve().is_relative_to(real_directory):
        raise TonespellError(f"{output}: is within the input, {directory}: name a directory outside it")
    try:
        paths = sorted(directory.iterdir())
    except OSError as error:
        if not is_excluded(directory):
            raise TonespellError(f"{directory}: cannot be read: {error.strerror}") from error
        yield directory, "excluded"
        return
    for path in paths:
        # Spark and Hadoop write _SUCCESS, _temporary and .crc files beside the data.
        if path.name.startswith((".", "_")):
            yield path, "name begins with . or _"
        elif path.is_dir():
            yield from _walk_directory(path, output, is_excluded, ancestors | {real_directory})
        elif is_excluded(path):
            yield path, "excluded"
        elif not path.exists():
            raise TonespellError(f"{path}: cannot be read: a broken symbolic link, or no permission")
        else:
            yield path, None if path.is_file() else "not a regular file"
