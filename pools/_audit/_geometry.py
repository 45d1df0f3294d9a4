"""Which of the paper's assumptions a pool's utility matrix meets."""

import math
from typing import Any

import numpy as np

from mbr_regret._core import FLOAT32_TOLERANCE, Array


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
    means = symmetric @ p
    centred = symmetric - means - means[:, None] + p @ means
    variances = np.linalg.eigvalsh(centred * np.sqrt(np.outer(p, p)))
    variances = variances[variances > 1e-12]
    return {
        "asymmetry": asymmetry,
        "symmetric": asymmetry <= FLOAT32_TOLERANCE,
        "smallest_eigenvalue": float(spectrum[0]),
        "semidefinite": bool(spectrum[0] >= -FLOAT32_TOLERANCE),
        "rank": int((np.abs(spectrum) > FLOAT32_TOLERANCE).sum()),
        "effective_dimension": variances.sum() ** 2 / (variances @ variances or math.inf),
    }


def mmd(matrix: Array, p: Array, q: Array) -> float:
    """Return the MMD between two distributions under (U + U') / 2, or NaN if that is no kernel."""
    if np.linalg.eigvalsh((matrix + matrix.T) / 2)[0] < -FLOAT32_TOLERANCE:
        return math.nan
    return math.sqrt(max(float((p - q) @ matrix @ (p - q)), 0))
