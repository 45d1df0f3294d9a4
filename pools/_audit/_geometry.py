"""Which of the paper's assumptions a pool's utility matrix meets."""

import math
from contextlib import suppress
from typing import Any

import numpy as np

from mbr_regret._core import FLOAT32_TOLERANCE, Array
from mbr_regret._core.seeds import generator
from mbr_regret.simulate._internal import MatrixUtility

_LARGE = 500
_ROUNDING = 1e-12


def geometry(matrix: Array, p: Array, *, square: bool) -> dict[str, Any]:
    """Return the properties of a matrix of distinct texts whose range has been scaled to [0, 1].

    Eigenvalues are those of (U + U') / 2. The effective dimension is the participation ratio,
    (sum of eigenvalues)^2 / (sum of their squares), over the positive eigenvalues of that matrix
    once it is centred and weighted by p. For an inner product they are the variances of the
    embedding under p. Only the rank is defined unless rows and columns are the same texts.
    """
    if not square:
        return {"rank": int(np.linalg.matrix_rank(matrix, tol=FLOAT32_TOLERANCE))}
    symmetric, asymmetry = (matrix + matrix.T) / 2, float(np.abs(matrix - matrix.T).max())
    smallest, rank = _smallest_and_rank(symmetric)
    means, roots = symmetric @ p, np.sqrt(p)
    centred = symmetric  # from here on in place
    centred -= means - p @ means
    centred -= means[:, None]
    centred *= roots
    centred *= roots[:, None]
    total, squares = np.trace(centred), np.vdot(centred, centred)
    if smallest < -_ROUNDING or total < _ROUNDING:  # the sums must leave some eigenvalues out
        variances = np.linalg.eigvalsh(centred)
        total, squares = (np.sum(variances[variances > _ROUNDING] ** k) for k in (1, 2))
    return {
        "asymmetry": asymmetry,
        "symmetric": asymmetry <= FLOAT32_TOLERANCE,
        "smallest_eigenvalue": smallest,
        "semidefinite": smallest >= -FLOAT32_TOLERANCE,
        "rank": rank,
        "effective_dimension": total**2 / (squares or math.inf),
    }


def _smallest_and_rank(symmetric: Array) -> tuple[float, int]:
    """Return the smallest eigenvalue and the rank.

    If a large matrix is positive definite, Lanczos's method on its inverse is several times faster
    than finding every eigenvalue.
    """
    if (size := len(symmetric)) > _LARGE:
        from scipy import linalg
        from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

        with suppress(linalg.LinAlgError, ArpackError):
            factor = linalg.cholesky(symmetric.T, check_finite=False)
            solve = linalg.blas.dtrsv

            def inverse(x: Any) -> Any:
                return solve(factor, solve(factor, x, trans=1))

            start = generator("Lanczos").normal(size=size)
            operator = LinearOperator((size, size), inverse, dtype=float)
            smallest = 1 / float(eigsh(operator, 1, v0=start, maxiter=30, tol=1e-8)[0][0])
            if smallest > FLOAT32_TOLERANCE:
                return smallest, size
    spectrum = np.linalg.eigvalsh(symmetric)
    return float(spectrum[0]), int((np.abs(spectrum) > FLOAT32_TOLERANCE).sum())


def mmd(matrix: Array, p: Array, q: Array) -> float:
    """Return the MMD between two distributions under (U + U') / 2, or NaN if that is no kernel."""
    if not MatrixUtility((matrix + matrix.T) / 2).is_kernel:
        return math.nan
    return math.sqrt(max(float((p - q) @ matrix @ (p - q)), 0))
