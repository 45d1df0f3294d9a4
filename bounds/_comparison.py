"""Observation 2: where the MBR bound (Theorem 2) is no larger than the MAP bound (Theorem 4).

It compares two formulas, and says nothing about the two regrets.
"""

import numpy as np
from numpy.typing import ArrayLike

from mbr_regret._core import Array
from mbr_regret.bounds._inputs import checked_inputs
from mbr_regret.bounds._published import theorem2, theorem4


def observation2(*, n: ArrayLike, dataset_size: ArrayLike, d: ArrayLike, delta: ArrayLike) -> Array:
    """Theorem 4 minus Theorem 2 (Appendix K.2): positive where the MBR bound is the smaller.

    Case 1 is `n=inf`, case 2 is `dataset_size=inf`, and case 3 has both finite.
    """
    inputs = {"n": n, "dataset_size": dataset_size, "d": d, "delta": delta}
    return theorem4(**inputs) - theorem2(**inputs)


def crossover_n(*, d: ArrayLike, delta: ArrayLike, dataset_size: ArrayLike = np.inf) -> Array:
    """The least whole n with (n/9) (sqrt(L/n) + sqrt(L/|D|)) >= sqrt(d ln d).

    That is the condition of case 3, and without `dataset_size` that of case 2. With
    c = 9 sqrt(d ln d / L) it reads n / sqrt|D| + sqrt(n) >= c, a quadratic in sqrt(n).
    """
    given = {"d": d, "delta": delta, "dataset_size": dataset_size}
    d, delta, dataset_size = checked_inputs("crossover_n", given, given).values()
    c = 9 * np.sqrt(d * np.log(d) / -np.log(delta))
    root = 2 * c / (1 + np.sqrt(1 + 4 * c / np.sqrt(dataset_size)))
    least: Array = np.maximum(1, np.ceil(root**2))
    return least
