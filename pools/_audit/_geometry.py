"""Which of the paper's assumptions a pool's utility matrix meets."""

import math
from typing import Any

import numpy as np

from mbr_regret._core import FLOAT32_TOLERANCE, Array
from mbr_regret.simulate._internal import MatrixUtility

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
    spectrum = np.linalg.eigvalsh(symmetric)
    means, roots = symmetric @ p, np.sqrt(p)
    centred = symmetric  # from here on in place
    centred -= means - p @ means
    centred -= means[:, None]
    centred *= roots
    centred *= roots[:, None]
    total, squares = np.trace(centred), np.vdot(centred, centred)
    # These sums cover every eigenvalue. Centring and weighting shrink each negative one by the
    # factor max(p) or more, so they are nearly always negligible, which saves a second spectrum.
    if -spectrum.clip(max=0).sum() * p.max() > FLOAT32_TOLERANCE * total or total < _ROUNDING:
        variances = np.linalg.eigvalsh(centred)
        total, squares = (np.sum(variances[variances > _ROUNDING] ** k) for k in (1, 2))
    return {
        "asymmetry": asymmetry,
        "symmetric": asymmetry <= FLOAT32_TOLERANCE,
        "smallest_eigenvalue": float(spectrum[0]),
        "semidefinite": bool(spectrum[0] >= -FLOAT32_TOLERANCE),
        "rank": int((np.abs(spectrum) > FLOAT32_TOLERANCE).sum()),
        "effective_dimension": total**2 / (squares or math.inf),
    }


def mmd(matrix: Array, p: Array, q: Array) -> float:
    """Return the MMD between two distributions under (U + U') / 2, or NaN if that is no kernel."""
    if not MatrixUtility((matrix + matrix.T) / 2).is_kernel:
        return math.nan
    return math.sqrt(max(float((p - q) @ matrix @ (p - q)), 0))
