"""Writing tables, figures and versioned records, each whole or not at all, and reading records."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from mbr_regret._core import InputError, Values
from mbr_regret._core.files import whole_file

FORMAT_VERSION = 1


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
