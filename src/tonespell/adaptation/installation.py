"""Replace the model in an output directory as a transaction, and keep every other file there.

A model is several files, so no single rename can replace it. The earlier model is first copied to a backup directory,
which readers prefer while it exists. Removing that directory commits the new model.
"""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tonespell.errors import TonespellError
from tonespell.inference.adapted_directory import BACKUP, BASE_DIRECTORY, FORMAT, MANIFEST, TERMS, get_active_directory
from tonespell.inference.model_directory import MANIFEST as NETWORK_MANIFEST
from tonespell.inference.model_directory import ModelDirectory
from tonespell.inference.stored_model import open_manifest
from tonespell.io.files import TEMPORARY_PREFIX, write_atomically
from tonespell.io.permissions import restrict_to_readers

_INCOMPLETE_BACKUP = BACKUP + "-incomplete"


def check_output_directory(output: Path) -> None:
    if not (output / MANIFEST).is_file() and _has_content(output):
        raise TonespellError(f"{output}: exists and is not an adapted model: name a new directory")


def check_replaceable(output: Path, language: str, network: ModelDirectory | None, *, is_tuned: bool) -> None:
    """Raise unless the model in `output` can be replaced without loss.

    Args:
        output: The output directory, which need not exist.
        language: The new model's language code.
        network: The network that the new model would store, or None if it uses a bundled one.
        is_tuned: Whether the new network is fine-tuned, in which case it may supersede a stored one.
    """
    directory = get_active_directory(output)
    if not (directory / MANIFEST).is_file():
        return
    with open_manifest(directory / MANIFEST, FORMAT) as manifest:
        old_language, has_network = manifest["language"], manifest["base"] == BASE_DIRECTORY
    if old_language != language:
        raise TonespellError(f"{output}: has a model for {old_language}, not for {language}: name a new directory")
    stored = directory / BASE_DIRECTORY
    is_reused = has_network and network and network.path.resolve() == (output / BASE_DIRECTORY).resolve()
    if is_reused or not _has_content(stored):
        return
    if not has_network and (network or is_tuned):
        raise TonespellError(f"{stored}: is not part of the model, and would be lost: move it, or name a new directory")
    if not has_network or is_tuned:
        return
    if not network or network.get_identity() != ModelDirectory.from_path(stored).get_identity():
        raise TonespellError(
            f"{output}: has its own network, which would be lost: "
            f"keep it with --model {output / BASE_DIRECTORY}, or name a new directory"
        )


def install_model(staging_directory: Path, output: Path, sources: Sequence[Path]) -> None:
    """Copy a complete model into `output`, no more readable than `sources`. A failure restores the earlier model."""
    try:
        if (output / MANIFEST).is_file():
            shutil.rmtree(output / _INCOMPLETE_BACKUP, ignore_errors=True)
            _copy_model(output, output / _INCOMPLETE_BACKUP, ())
            (output / _INCOMPLETE_BACKUP).rename(output / BACKUP)
        _copy_model(staging_directory, output, sources)
        _copy_file(staging_directory / TERMS, output / TERMS, sources)
        _remove_backup(output)
    except BaseException:
        with suppress(OSError, TonespellError):  # The backup then stays, and readers use it.
            restore_backup(output)
        raise


def restore_backup(output: Path) -> None:
    """Roll back an installation that was interrupted, if there is one."""
    if (output / BACKUP).is_dir():
        _copy_model(output / BACKUP, output, ())
    _remove_backup(output)


def _remove_backup(output: Path) -> None:
    if (output / BACKUP).is_dir():
        (output / BACKUP).rename(output / _INCOMPLETE_BACKUP)
    shutil.rmtree(output / _INCOMPLETE_BACKUP, ignore_errors=True)


def _copy_model(source: Path, target: Path, sources: Sequence[Path]) -> None:
    names = _list_model_files(source)
    for name in set(_list_model_files(target)).difference(names):
        (target / name).unlink()
    for name in names:
        _copy_file(source / name, target / name, sources)


def _copy_file(source: Path, target: Path, sources: Sequence[Path]) -> None:
    if not target.parent.is_dir():
        target.parent.resolve().mkdir()
        restrict_to_readers(target.parent, sources)
    content = source.read_bytes()
    if target.is_file() and target.read_bytes() == content:
        restrict_to_readers(target, sources)
        return
    with write_atomically(target, sources=sources if target.exists() else [*sources, source]) as output:
        output.write(content)


def _list_model_files(directory: Path) -> list[Path]:
    """List the existing files that the manifests name. A manifest precedes its files, so a partial copy lists too."""
    if not (directory / MANIFEST).is_file():
        return []
    with open_manifest(directory / MANIFEST, FORMAT) as manifest:
        names = [Path(Path(name).name) for name in (MANIFEST, *manifest["crc32"])]
        if manifest["base"] == BASE_DIRECTORY and (directory / BASE_DIRECTORY / NETWORK_MANIFEST).is_file():
            checksums = ModelDirectory.from_path(directory / BASE_DIRECTORY).checksums
            names += [Path(BASE_DIRECTORY, Path(name).name) for name in (NETWORK_MANIFEST, *checksums)]
    return [name for name in names if (directory / name).is_file()]


def _has_content(path: Path) -> bool:
    """Ignore the temporary directories that a killed process leaves."""
    if not path.is_dir():
        return path.exists()
    return any(not entry.name.startswith(TEMPORARY_PREFIX) for entry in path.iterdir())
