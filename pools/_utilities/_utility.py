"""A utility over texts, as a checked function that returns a matrix, and its cache on disk."""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from mbr_regret._core import Array, InputError
from mbr_regret._core.files import make_writable_folder, user_path, whole_file
from mbr_regret._core.memory import require_memory
from mbr_regret.pools._pool import Distinct, texts
from mbr_regret.pools._reading._lines import Location
from mbr_regret.pools._reading._matrices import (
    FORMAT_VERSION,
    checked_matrix,
    matrix_writer,
    read_matrices,
)


@dataclass(frozen=True)
class Utility:
    """A utility u(hypothesis, reference) over texts, computed a matrix at a time.

    `make_utility` builds the built-in ones, and wraps a function of one pair. Build one yourself
    for a metric that is faster on whole matrices, or that needs the source.

    Attributes:
        name: Its name in messages and reports.
        compute: Takes H distinct hypotheses, R distinct references and the source, and returns an
            H x R matrix of finite numbers. The source is None unless `needs_source` is set.
        signature: A text that changes whenever the values may. It is part of the cache's key.
        cache: A folder in which matrices are kept, or None.
        needs_source: Whether the source must be known.

    Example:
        >>> exact = Utility("exact", lambda hyps, refs, source: np.equal.outer(hyps, refs))
        >>> exact(["a", "b"], ["b", "b", "a"]).tolist()
        [[0.0, 0.0, 1.0], [1.0, 1.0, 0.0]]
    """

    name: str
    compute: Callable[[list[str], list[str], str | None], ArrayLike]
    signature: str = ""
    cache: Path | None = None
    needs_source: bool = False

    def __call__(
        self, hypotheses: Sequence[str], references: Sequence[str], source: str | None = None
    ) -> Array:
        """Score every hypothesis against every reference, computing each distinct pair once.

        Args:
            hypotheses: H texts.
            references: R texts.
            source: The model's input, if the utility needs it.

        Returns:
            The H x R matrix of utilities.
        """
        self.require_source(source)
        rows = Distinct.of(texts("hypotheses", hypotheses))
        columns = Distinct.of(texts("references", references))
        shape, source = (len(rows.texts), len(columns.texts)), source if self.needs_source else None
        require_matrix_memory(len(rows.places), len(columns.places))

        def compute() -> Array:
            what = f"The matrix of utility={self.name}"
            matrix = checked_matrix(what, self.compute(rows.texts, columns.texts, source))
            if matrix.shape != shape:
                raise InputError(f"{what} has shape {matrix.shape}, and must have shape {shape}.")
            return matrix

        if self.cache is None:
            matrix = compute()
        else:
            identity = [self.name, self.signature, source, rows.texts, columns.texts]
            matrix = _cached(cache_folder(self.cache), identity, shape, compute)
        if shape == (len(rows.places), len(columns.places)):
            return matrix
        return matrix[np.ix_(rows.places, columns.places)]

    def require_source(self, source: str | None) -> None:
        """Raise an `InputError` if the utility needs a source and has none.

        Args:
            source: The model's input, or None.
        """
        if self.needs_source and source is None:
            raise InputError(
                f"utility={self.name} needs each source: give sources=FILE, or the field source."
            )


UtilityLike = str | Utility | Callable[[str, str], float]


def require_matrix_memory(height: int, width: int) -> None:
    """Refuse a matrix that does not fit with its working copies."""
    require_memory(32 * height * width, f"A utility matrix of {height:,} x {width:,}")


def cache_folder(location: Location | None) -> Path:
    """Return the folder, created and checked to be writable. The default is in the user's cache."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "mbr-regret")
    folder = user_path(home if location is None else location)
    try:
        make_writable_folder(folder)
    except OSError as error:
        raise InputError(
            f"cache={folder} cannot be written: {error.strerror}. Name another, or cache=off."
        ) from None
    return folder


def _cached(
    folder: Path, identity: object, shape: tuple[int, int], compute: Callable[[], Array]
) -> Array:
    """Return the matrix stored for `identity`, or compute and store it if absent or damaged."""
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
