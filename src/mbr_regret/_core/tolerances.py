"""How much rounding each kind of comparison allows."""

import numpy as np

from mbr_regret._core.types import Array, Mask

BOUND_TOLERANCE = 1e-12  # a bound is violated only if it is exceeded by more than this
TIE_TOLERANCE = 1e-10  # scores this close to the best, relatively, are tied with it
QUALITY_TOLERANCE = 1e-9  # corpus scores, which run from 0 to 100, are equal within this
FLOAT32_TOLERANCE = 1e-6  # data stored as float32 may miss an assumption by this much


def tied(scores: Array) -> Mask:
    """Which scores tie with the best, along the last axis."""
    best = scores.max(axis=-1, keepdims=True)
    ties: Mask = scores >= best - TIE_TOLERANCE * np.abs(best)
    return ties


def first_best(scores: Array) -> int:
    """Return the first of the scores that tie with the best."""
    return int(tied(scores).argmax())
