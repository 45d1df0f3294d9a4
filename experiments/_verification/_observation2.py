"""The test of Observation 2. It compares two formulas, so its cases are values of n, |D| and d."""

import itertools
import math

import numpy as np

from mbr_regret._core import BOUND_TOLERANCE, Values
from mbr_regret.bounds import crossover_n
from mbr_regret.bounds._internal import theorem2, theorem4


def observation2_evidence(delta: float) -> Values:
    """Return a verdict from the largest Theorem 2 / Theorem 4 where that is said to be <= 1."""
    counts = np.unique(np.geomspace(1, 1e12, 60).round())
    points = np.array(list(itertools.product([*counts, math.inf], (1, 2, 4, 16, 768, 10**5))))
    size, d = points.T[:, :, None]
    edge = crossover_n(d=d, delta=delta, dataset_size=size) + np.arange(-1, 2)
    n = np.hstack([edge.clip(1), np.tile([*counts, math.inf], (len(points), 1))])
    n, size, d = (a[np.isfinite(n) | np.isfinite(size)] for a in np.broadcast_arrays(n, size, d))
    finite, logarithm = np.where(np.isfinite(n), n, 1), -math.log(delta)
    left = finite / 9 * (np.sqrt(logarithm / finite) + np.sqrt(logarithm / size))
    claimed = np.isinf(n) | (left >= np.sqrt(d * np.log(d)))
    inputs = {"n": n[claimed], "dataset_size": size[claimed], "d": d[claimed], "delta": delta}
    mbr, mode = theorem2(**inputs), theorem4(**inputs)
    worst = (mbr / mode).argmax()
    return {
        "verdict": "refuted" if (mbr > mode * (1 + BOUND_TOLERANCE)).any() else "not_refuted",
        "closeness": mbr[worst] / mode[worst],
        "bound": mode[worst],
        "measured": mbr[worst],
        "method": "exact",
        "case": "a grid that includes each crossover",
        "cases_tried": len(mbr),
        **{k: v for k in ("n", "dataset_size", "d") if (v := np.take(inputs[k], worst)) < 2**53},
    }
