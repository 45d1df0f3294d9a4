"""The n at which a bound reaches a target."""

import numpy as np
from numpy.typing import ArrayLike

from mbr_regret._core import Array, InputError
from mbr_regret._core.checks import POSITIVE, one_of
from mbr_regret.bounds._catalogue import CLAIMS
from mbr_regret.bounds._claim import Claim

LARGEST_N = 2.0**53  # floats tell whole numbers apart up to here


def samples_needed(claim: Claim | str, target: ArrayLike, **inputs: ArrayLike) -> Array:
    """The least whole n at which `claim` is at most `target`, or inf if no n up to 2^53 does.

    The bound must not grow with n. Arrays broadcast.
    """
    if not isinstance(claim, Claim):
        claim = CLAIMS[one_of(CLAIMS)("claim", claim)]
    if "n" not in claim.inputs:
        raise InputError(f"{claim.name} does not depend on n.")
    goal = POSITIVE.array("target", target)
    arrays = claim._arguments({**inputs, "n": LARGEST_N})
    reachable = claim.formula(**arrays) <= goal
    too_few, enough = np.zeros(np.shape(reachable)), np.full(np.shape(reachable), LARGEST_N)
    while np.any(enough - too_few > 1):
        middle = too_few + np.ceil((enough - too_few) / 2)
        reached = claim.formula(**{**arrays, "n": middle}) <= goal
        too_few, enough = np.where(reached, too_few, middle), np.where(reached, middle, enough)
    return np.where(reachable, enough, np.inf)[()]
