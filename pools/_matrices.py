"""Precomputed utility matrices, one source at a time. Rows are hypotheses."""

import itertools
import math
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import ArrayLike

from mbr_regret.bounds._checks import Array, InputError
from mbr_regret.pools._lines import Location, files, lines, natural_order, opened
from mbr_regret.pools._pool import MOST_SAMPLES, shown
from mbr_regret.pools._tables import number, rows
from mbr_regret.simulate._machine import require_memory
from mbr_regret.simulate._problem import real_numbers

FORMAT_VERSION = 1
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, TokenError, NotImplementedError)
_MISSING = re.compile(r"-?nan|n/?a|null|none|#.*|-", re.IGNORECASE)


def checked_matrix(name: str, values: ArrayLike) -> Array:
    """A table of finite numbers."""
    matrix = real_numbers(name, values)
    if matrix.ndim != 2:
        raise InputError(f"{name} has shape {matrix.shape}, and must be hypotheses x references.")
    return matrix


def read_matrices(matrix: Location) -> Iterator[Array]:
    """Stream the matrices in a file, a folder, or the files that a pattern with * matches.

    A `.npy` file holds H x R or sources x H x R, and a `.npz` any number of such arrays, taken in
    the natural order of their names. Anything else is one matrix as delimited text.
    """
    for path in files(matrix):
        with opened(path) as file:
            start = file.read(len(npy.MAGIC_PREFIX))
            file.seek(0)
            try:
                if start == npy.MAGIC_PREFIX:
                    yield from _arrays(file, str(path))
                elif start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
                    yield from _archive(file, path)
                else:
                    yield _delimited(path)
            except InputError:
                raise
            except _DAMAGE as error:
                raise InputError(f"{path} is damaged or cut short ({error}).") from None


def _archive(file: IO[bytes], path: Path) -> Iterator[Array]:
    with zipfile.ZipFile(file) as archive:
        names = sorted((n for n in archive.namelist() if n.endswith(".npy")), key=natural_order)
        if "format_version.npy" in names:
            names.remove("format_version.npy")
            if np.any(npy.read_array(archive.open("format_version.npy")) != FORMAT_VERSION):
                raise InputError(
                    f"{path}: its format_version is not {FORMAT_VERSION}. Upgrade mbr-regret."
                )
        if not names:
            raise InputError(f"{path} holds no NumPy arrays. Save a spreadsheet as CSV.")
        for name in names:
            with archive.open(name) as member:
                yield from _arrays(member, f"{path}: {name.removesuffix('.npy')}")


def _arrays(file: IO[bytes], name: str) -> Iterator[Array]:
    short = npy.read_magic(file) == (1, 0)
    read_header = npy.read_array_header_1_0 if short else npy.read_array_header_2_0
    shape, fortran, dtype = read_header(file)
    if dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not {dtype}.")
    if len(shape) not in (2, 3) or min(shape) < 1 or max(shape[-2:]) > MOST_SAMPLES:
        raise InputError(
            f"{name} has shape {shape}, and must be H x R or sources x H x R, "
            f"with H and R from 1 to {MOST_SAMPLES:,}."
        )

    def read(part: tuple[int, ...]) -> Any:
        require_memory((dtype.itemsize + 8) * math.prod(part), f"{name} of shape {shape}")
        values = np.frombuffer(file.read(dtype.itemsize * math.prod(part)), dtype)
        return values.reshape(part, order="F" if fortran else "C")

    if len(shape) == 2:
        yield checked_matrix(name, read(shape))
        return
    # In Fortran order the sources are interleaved, and cannot be read one at a time.
    stack = read(shape) if fortran else (read(shape[1:]) for _ in range(shape[0]))
    for source, values in enumerate(stack):
        yield checked_matrix(f"{name}[{source}]", values)


def _cells(path: Path) -> Iterator[tuple[int, list[str]]]:
    def content() -> Iterator[str]:
        return (
            "" if re.match(r"\s*#( |$)|sep=", line) else line for line in lines(path, table=True)
        )

    start = [line.strip() for line in itertools.islice(filter(str.strip, content()), 20)]
    last = start[-1] if start else ""  # the first lines may be titles
    delimiter = next((mark for mark in ";\t|" if mark in last), ",")
    spaced = [number(cell) for cell in last.split()]
    if delimiter == "," and len(spaced) > 1 and None not in spaced and ", " not in last:
        return ((at, line.split()) for at, line in enumerate(content(), 1) if line.strip())
    return rows(path, content(), delimiter)


def _is_label(cell: str) -> bool:
    return bool(cell.strip()) and number(cell) is None and not _MISSING.fullmatch(cell.strip())


def _delimited(path: Path) -> Array:
    """Numbers, below any title and header rows, and beside any column of row names."""
    table: list[Array] = []
    named_rows, above = False, list[str]()
    for line, cells in _cells(path):
        while cells and not cells[-1].strip():
            cells.pop()
        if not table:
            counting = [str(place) for place in range(len(cells) - 1)]
            is_header = not any(number(cell) is not None for cell in cells) and (
                not cells or any(map(_is_label, cells))
            )
            if is_header or [cell.strip() for cell in cells] == ["", *counting]:  # as from pandas
                above = cells
                continue
            corner = len(above) == len(cells) and not above[0].strip()
            named_rows = corner or (len(above) > 1 and _is_label(cells[0]))
            numbered = [str(place) for place in range(len(cells) + 1)]
            if not above and len(cells) > 2 and cells in (numbered[:-1], numbered[1:]):
                raise InputError(
                    f"{path}, line {line}: {', '.join(cells[:3])}, ... may be a header or "
                    "utilities. Remove a header, or write utilities with a decimal point."
                )
        table.append(_row(f"{path}, line {line}", cells[named_rows:]))
        if len(table[-1]) != len(table[0]):
            raise InputError(
                f"{path}, line {line}: {len(table[-1])} values after rows of {len(table[0])}."
            )
        if max(len(table), len(table[0])) > MOST_SAMPLES:
            raise InputError(f"{path} has more than {MOST_SAMPLES:,} rows or columns, the limit.")
    if not table:
        raise InputError(f"{path} holds no rows of numbers.")
    return checked_matrix(str(path), table)


def _row(where: str, cells: list[str]) -> Array:
    values = [number(cell) for cell in cells]
    for place, value in enumerate(values):
        if value is None or math.isinf(value):
            raise InputError(
                f"{where}, value {place + 1}: {shown(cells[place])} is not a finite number."
            )
    return np.array(values, np.float64)


@contextmanager
def matrix_writer(file: IO[bytes]) -> Iterator[Callable[[Array], None]]:
    """The function that adds the next source's matrix to a .npz file for `read_matrices`."""
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        names = itertools.count()

        def add(values: Any, name: str | None = None) -> None:
            with archive.open(f"{name or next(names)}.npy", "w", force_zip64=True) as member:
                npy.write_array(member, np.asarray(values))

        add(FORMAT_VERSION, "format_version")
        yield add
