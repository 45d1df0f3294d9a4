"""Problems as .npz files."""

import math
import zipfile
import zlib
from os import PathLike
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

from mbr_regret.bounds._checks import InputError
from mbr_regret.simulate._machine import require_memory
from mbr_regret.simulate._problem import Problem

_ARRAYS = ("p_human", "p_model", "embeddings", "utility", "proxy_embeddings")
_FORMAT_VERSION = 1
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, TokenError)


def load_problem(path: str | PathLike[str], *, seed: int = 0) -> Problem:
    """Read a problem from arrays named like the arguments of `Problem`; others are ignored."""
    file = Path(path).expanduser()
    try:
        with zipfile.ZipFile(file) as archive:
            problem = Problem(**_read_arrays(archive), seed=seed)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror or error}.") from None
    except _DAMAGE as error:
        raise InputError(f"{file} is not an intact .npz file from numpy.savez ({error}).") from None
    problem._path = str(file.absolute())
    return problem


def save_problem(problem: Problem, path: str | PathLike[str]) -> None:
    """Write a problem for `load_problem` and `world=file`."""
    with Path(path).expanduser().open("wb") as file:
        write_problem(problem, file)


def write_problem(problem: Problem, file: BinaryIO) -> None:
    """`save_problem` to an open file."""
    arrays = {name: array for name in _ARRAYS if (array := getattr(problem, name)) is not None}
    np.savez_compressed(file, format_version=_FORMAT_VERSION, **arrays)


def _read_arrays(archive: zipfile.ZipFile) -> dict[str, Any]:
    names = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
    if "format_version" in names and np.any(_read(archive, "format_version") != _FORMAT_VERSION):
        raise InputError(f"its format_version is not {_FORMAT_VERSION}. Upgrade mbr-regret.")
    if "p_human" not in names:
        raise InputError(f"there is no array p_human. It holds {', '.join(names) or 'no arrays'}.")
    return {name: _read(archive, name) for name in _ARRAYS if name in names}


def _read(archive: zipfile.ZipFile, name: str) -> Any:
    """One array, after its header shows that it holds numbers and fits in memory."""
    with archive.open(f"{name}.npy") as member:
        short = npy.read_magic(member) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if short else npy.read_array_header_2_0)(
            member
        )
        if dtype.kind not in "biuf":
            raise InputError(f"{name} must hold real numbers, not {dtype}.")
        converted = 0 if dtype == np.float64 else 8
        require_memory(math.prod(shape) * (dtype.itemsize + converted), f"{name} of shape {shape}")
        member.seek(0)
        return npy.read_array(member, allow_pickle=False)
