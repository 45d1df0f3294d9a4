"""How quality depends on each weight, over a whole grid."""

import math

import numpy as np
import pandas as pd
from scipy import sparse

from mbr_regret._core import QUALITY_TOLERANCE, Array
from mbr_regret.pools._channels._search import PLAIN, Search
from mbr_regret.pools._channels._tuning import Gain
from mbr_regret.simulate._internal import TERMS


def trends(found: Search, halves: Array) -> pd.DataFrame:
    """For each weight and value, the mean quality over the other three weights.

    `gain` is over plain MBR. `change` is from the weight's least value, with its 95% interval.
    """
    settings, tables = found.settings, []
    size, halves = len(settings.grid), halves.reshape(-1, halves.shape[-1])
    for name, weights in zip(TERMS, settings.points.T, strict=True):
        entries = np.searchsorted(settings.grid, weights), found.point_columns
        shares = np.full(len(weights), size / len(weights))
        averages = sparse.csr_array((shares, entries), shape=(size, len(found.quality)))
        means, resampled = averages @ found.quality, averages @ halves.T
        errors = (resampled - resampled[0]).std(axis=1)
        changes = [Gain.of(m - means[0], e, len(found)) for m, e in zip(means, errors, strict=True)]
        table = pd.DataFrame(changes, columns=["change", "change_low", "change_high"])
        front = {"weight": name, "value": settings.grid, "quality": means}
        tables.append(pd.DataFrame(front | {"gain": means - found.quality[PLAIN]}).join(table))
    return pd.concat(tables, ignore_index=True)


def importance(cube: Array) -> pd.DataFrame:
    """Sobol's indices of quality with an axis for each weight, exact on the grid.

    `alone` is the share of the variance that a weight explains by itself, and `total` adds its
    interactions. They are NaN if quality is constant.
    """
    variance = cube.var() if np.ptp(cube) > QUALITY_TOLERANCE else math.nan
    rows = []
    for axis, name in enumerate(TERMS):
        means = np.moveaxis(cube, axis, 0).reshape(len(cube), -1).mean(axis=1)
        alone, total = means.var() / variance, cube.var(axis=axis).mean() / variance
        rows.append({"weight": name, "term": TERMS[name], "alone": alone, "total": total})
    return pd.DataFrame(rows)


def correlation(left: "pd.Series[float]", right: "pd.Series[float]") -> float:
    """Pearson's, or NaN if either side is flat."""
    if min(np.ptp(left.to_numpy()), np.ptp(right.to_numpy())) <= QUALITY_TOLERANCE:
        return math.nan
    return float(np.corrcoef(left, right)[0, 1])
