"""A bound on the regret of one pick, from its utility matrix alone.

docs/certificate.md proves it.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from mbr_regret._core import Array, InputError
from mbr_regret._core.checks import FRACTION, PROBABILITY, whole

BETS = 0.95 * 0.5 ** np.arange(8)
_BISECTIONS = 40
_BLOCK = 2**18  # entries in a temporary array


def certificate(utility: ArrayLike, pick: int, *, delta: float, independent: bool) -> float:
    """Return an upper confidence limit on the regret of a pick, from its utility matrix alone.

    With probability at least 1 - delta, no candidate's expected utility under the model exceeds
    the pick's by more than this limit. The references must be independent draws from the model.
    The pick may depend on them.

    The limit is the least lead that a betting test rules out for every rival, with delta shared
    among the pairs of candidates. The bets are those of Waudby-Smith and Ramdas, "Estimating
    means of bounded random variables by betting" (2024), held constant and averaged.

    Args:
        utility: Values from 0 to 1, with a row for each candidate and a column for each reference.
        pick: The index of the chosen row.
        delta: The allowed failure probability.
        independent: Whether the candidates were drawn independently of the references. If not,
            they must be the references, in the same order.

    Returns:
        The limit, from 0 to 1, in the units of the utility. 0 certifies that the pick is the best
        of the candidates.

    Example:
        >>> utility = np.array([[0.9] * 100, [0.2] * 100])
        >>> certificate(utility, 0, delta=0.1, independent=True)
        0.0
        >>> round(certificate(utility, 1, delta=0.1, independent=True), 2)  # the regret is 0.7
        0.71
    """
    (matrix, pick), delta = checked_choice(utility, pick), PROBABILITY("delta", delta)
    height, width = matrix.shape
    if independent:
        return regret_limit(matrix, pick, np.ones(width), height - 1, delta)
    if height != width:
        raise InputError(
            f"utility is {height} x {width}, so its candidates cannot be its references."
        )
    own = np.arange(height)
    return regret_limit(matrix, pick, np.ones(width), height * (height - 1), delta, own)


def checked_choice(utility: ArrayLike, pick: int) -> tuple[Array, int]:
    """Return a matrix of values from 0 to 1 and one of its rows, after checking both."""
    matrix = FRACTION.array("utility", utility)
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(f"utility has shape {matrix.shape}, and must be candidates x references.")
    return matrix, whole(0, len(matrix) - 1)("pick", pick)


def regret_limit(
    matrix: Array,
    pick: int,
    counts: Array,
    pairs: int,
    delta: float,
    own: ArrayLike | None = None,
    *,
    unsure: bool = False,
) -> float:
    """Return `certificate` for checked inputs, with equal rows and equal columns merged.

    Args:
        matrix: Distinct candidates by distinct references.
        pick: The chosen row.
        counts: How often each reference was drawn.
        pairs: The number of ordered pairs of candidates that share delta.
        delta: The allowed failure probability.
        own: For each candidate, the column of the same draw, or -1. The test of a pair of
            candidates leaves out their own columns.
        unsure: Whether those columns may instead be other draws of the same text. Each is then left
            out only where that raises the bound, which is valid in either case.
    """
    rivals = np.delete(np.arange(len(matrix)), pick)
    if not len(rivals):
        return 0.0
    columns = np.full(len(matrix), -1) if own is None else np.asarray(own)
    needed = math.log(pairs) - math.log(delta)

    def evidence(rows: np.ndarray, theta: float) -> Array:
        """Return each rival's log wealth from betting that it leads by less than theta."""
        payoffs = (1 - matrix[rows] + matrix[pick]) / (1 - theta) - 1
        logs = np.log1p(BETS[:, None, None] * payoffs)
        wealth = logs @ counts
        for column in (columns[rows], np.full(len(rows), columns[pick])):
            left_out = np.where(column >= 0, logs[:, np.arange(len(rows)), column], 0.0)
            wealth -= np.maximum(left_out, 0) if unsure else left_out
        mean: Array = np.logaddexp.reduce(wealth, axis=0) - math.log(len(BETS))
        return mean

    # Wealth grows with theta, so a rival ruled out at one limit stays ruled out at a larger one.
    # Bisecting for the weakest rival first therefore spares most of the others.
    limit, step = 0.0, max(1, _BLOCK // (len(BETS) * len(counts)))
    while len(rivals) and limit < 1:
        found = np.concatenate(
            [evidence(rivals[at : at + step], limit) for at in range(0, len(rivals), step)]
        )
        if found.min() >= needed:
            break
        weakest, low, limit = rivals[[found.argmin()]], limit, 1.0
        for _ in range(_BISECTIONS):
            if (middle := (low + limit) / 2) >= 1:
                break
            low, limit = (low, middle) if evidence(weakest, middle) >= needed else (middle, limit)
        rivals = rivals[(found < needed) & (rivals != weakest)]
    return limit
