"""Precomputed utility matrices, one source at a time. Rows are hypotheses."""

import itertools
import math
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import ArrayLike

from mbr_regret.bounds._checks import Array, InputError
from mbr_regret.pools._pool import MOST_SAMPLES
from mbr_regret.pools._reading._delimited import delimited_rows
from mbr_regret.pools._reading._lines import Location, files, natural_order, opened
from mbr_regret.simulate._machine import require_memory
from mbr_regret.simulate._npy import DAMAGE, VERSION_ARRAY, array_names, read_header
from mbr_regret.simulate._problem import real_numbers

FORMAT_VERSION = 1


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
                    yield checked_matrix(str(path), delimited_rows(path))
            except InputError:
                raise
            except DAMAGE as error:
                raise InputError(f"{path} is damaged or cut short ({error}).") from None


def _archive(file: IO[bytes], path: Path) -> Iterator[Array]:
    with zipfile.ZipFile(file) as archive:
        names = sorted(array_names(archive, FORMAT_VERSION, str(path)), key=natural_order)
        if not names:
            raise InputError(f"{path} holds no NumPy arrays. Save a spreadsheet as CSV.")
        for name in names:
            with archive.open(f"{name}.npy") as member:
                yield from _arrays(member, f"{path}: {name}")


def _arrays(file: IO[bytes], name: str) -> Iterator[Array]:
    shape, fortran, dtype = read_header(file, name)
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


@contextmanager
def matrix_writer(file: IO[bytes]) -> Iterator[Callable[[Array], None]]:
    """The function that adds the next source's matrix to a .npz file for `read_matrices`."""
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        names = itertools.count()

        def add(values: Any, name: str | None = None) -> None:
            with archive.open(f"{name or next(names)}.npy", "w", force_zip64=True) as member:
                npy.write_array(member, np.asarray(values))

        add(FORMAT_VERSION, VERSION_ARRAY)
        yield add
