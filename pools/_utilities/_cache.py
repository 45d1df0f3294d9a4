"""Costly matrices, stored under a digest of all that they depend on."""

import hashlib
import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from mbr_regret._core import Array, InputError
from mbr_regret._core.files import user_path, whole_file
from mbr_regret.pools._reading._lines import Location
from mbr_regret.pools._reading._matrices import FORMAT_VERSION, matrix_writer, read_matrices


def cache_folder(location: Location | None) -> Path:
    """The folder, made if need be. The default is in the user's cache."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "mbr-regret")
    folder = user_path(home if location is None else location)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"cache={folder} cannot be written: {error.strerror}. Name another, or cache=off."
        ) from None
    return folder


def remembered(
    folder: Path, identity: object, shape: tuple[int, int], compute: Callable[[], Array]
) -> Array:
    """The stored matrix; or if it is absent or damaged, a new one, stored whole or not at all."""
    digest = hashlib.sha256(json.dumps([FORMAT_VERSION, identity]).encode()).hexdigest()
    path = folder / f"{digest}.npz"
    try:
        (matrix,) = read_matrices(path)
        if matrix.shape == shape:
            return np.array(matrix)
    except ValueError:
        pass
    matrix = compute()
    with whole_file(path) as file, matrix_writer(file) as add:
        add(matrix)
    return matrix
