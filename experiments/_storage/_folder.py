"""A run's folder: claimed by one run, written by one process, and never left half-written."""

import itertools
import json
import math
import platform
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from mbr_regret._core.errors import InputError
from mbr_regret._core.files import PARTIAL, whole_file
from mbr_regret._core.types import Values

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
_PACKAGES = ("mbr-regret", "numpy", "scipy", "numba", "POT", "pandas", "matplotlib", "hydra-core")
_FREE_KEYS = ("threads",)  # they cannot change a result


def write(path: Path, data: str | bytes) -> None:
    """Write all of a file or none of it."""
    try:
        path.parent.mkdir(exist_ok=True)
        with whole_file(path) as file:
            file.write(data.encode(errors="replace") if isinstance(data, str) else data)
    except OSError as error:
        raise OSError(f"Cannot write {path}: {error.strerror}. Finished work is kept.") from error


def write_table(path: Path, table: "pd.DataFrame") -> None:
    """Write a table as CSV at full precision."""
    write(path, table.to_csv(index=False, lineterminator="\n"))


def write_record(path: Path, record: Values, indent: int | None = None) -> None:
    """Write a record as JSON with the format version."""
    write(path, json.dumps({"format_version": FORMAT_VERSION, **record}, indent=indent) + "\n")


def read_record(path: Path) -> Values | None:
    """A stored record, or None if the file is absent or damaged."""
    try:
        record = json.loads(path.read_bytes())
        stored = record.pop("format_version")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None
    if not isinstance(stored, int) or stored < 1:
        return None
    if stored != FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {stored}, and this release reads {FORMAT_VERSION}. "
            "Upgrade mbr-regret."
        )
    return dict(record)


def summarise(jobs: Sequence[Values]) -> Values:
    """Each key's value, or the list of its values if the jobs differ in it."""
    summary = {}
    for key in dict.fromkeys(key for job in jobs for key in job):
        values = list({repr(job.get(key)): job.get(key) for job in jobs}.values())
        summary[key] = values[0] if len(values) == 1 else values
    return summary


def telling_keys(rows: Sequence[Mapping[Any, Any]], keys: Iterable[str]) -> list[str]:
    """The keys that tell rows apart, without those that are constant or follow from others."""

    def kinds(chosen: list[str]) -> int:
        return len({tuple(row.get(key) for key in chosen) for row in rows})

    kept = list(keys)
    every = kinds(kept)
    for key in reversed(kept.copy()):
        if kinds(rest := [other for other in kept if other != key]) == every:
            kept = rest
    return kept


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait until no other process works in the folder. A killed process leaves no lock behind."""
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        print(f"Another process is working in {folder}; waiting for it.", file=sys.stderr)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def make_folder(out: Path | None, command: str) -> Path:
    """`out` or a new dated folder, once it is there and can be written."""
    try:
        folder = out or _dated_folder(command)
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"out={out or 'outputs'} cannot be a folder for results: {error.strerror}."
        ) from None
    return folder


@contextmanager
def reserve(out: Path | None, command: str, settings: Values) -> Iterator[Path]:
    """The folder for this run: a new one, or one that holds this same run."""
    settings = _plain(settings)
    folder = make_folder(out, command)
    _refuse_another_run(folder, command, settings)
    with locked(folder):
        for stale in folder.glob(PARTIAL.format("?" * 32)):  # left by a process that was killed
            stale.unlink()
        versions = {name: version(name) for name in _PACKAGES}
        versions["python"] = platform.python_version()
        record = _refuse_another_run(folder, command, settings)
        if record is None:
            record = {"command": command, "seed": settings.get("seed"), "settings": settings}
            write_record(folder / "run.json", record | {"versions": versions}, indent=2)
        elif versions not in [record.get("versions"), *(later := _resumptions(record))]:
            print(f"Note: {folder} was begun with other versions; see run.json.", file=sys.stderr)
            write_record(
                folder / "run.json", record | {"resumed_with": [*later, versions]}, indent=2
            )
        yield folder


def _resumptions(record: Values) -> list[Any]:
    later = record.get("resumed_with", [])
    return later if isinstance(later, list) else [later]


def _dated_folder(command: str) -> Path:
    stem = f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{command}"
    for attempt in itertools.count(1):
        folder = Path("outputs", stem if attempt == 1 else f"{stem}_{attempt}")
        if not folder.exists():
            break
    return folder


def _plain(value: Any) -> Any:
    """As JSON will give it back. JSON has no infinity."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _refuse_another_run(folder: Path, command: str, settings: Values) -> Values | None:
    """Raise if the folder holds anything but this run; return its record if it has one."""
    stored = read_record(folder / "run.json")
    if stored is None or not isinstance(stored.get("settings"), dict):
        for pattern in ("run.json", "results.csv", "report.html", "cells", "figure[1-5].*"):
            if found := next(folder.glob(pattern), None):
                what = "a damaged" if pattern == "run.json" else f"{found.name} but no"
                raise InputError(
                    f"out={folder} holds {what} run.json, so it may belong to another run. "
                    "Choose another folder."
                )
        return None
    there = {"command": stored.get("command"), **stored["settings"]}
    here = {"command": command, **settings}
    keys = ["command"] if there["command"] != command else list(there | here)
    differences = [
        f"{key} is {there.get(key)} there and {here.get(key)} here"
        for key in keys
        if there.get(key) != here.get(key) and key not in _FREE_KEYS
    ]
    if differences:
        raise InputError(
            f"out={folder} holds a different run: {'; '.join(differences)}. Choose another folder."
        )
    return stored


def write_figures(
    folder: Path, figures: Iterable[tuple[str, Any]], *, pdf: bool = False
) -> dict[str, bytes]:
    """Write each named figure as PNG, and as PDF if asked. Return the PNGs by name."""
    from mbr_regret.figures._internal import render

    pictures = {}
    for name, figure in figures:
        pictures[name] = render(figure, "png")
        write(folder / f"{name}.png", pictures[name])
        if pdf:
            write(folder / f"{name}.pdf", render(figure, "pdf"))
    return pictures
