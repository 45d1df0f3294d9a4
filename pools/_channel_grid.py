"""Every point of a grid of channel weights at once.

Up to a factor that all candidates share, the score is

    rows(h)^(beta - alpha) * sum over r of G[h,r]^alpha F[h,r]^gamma columns(r)^(delta - gamma)

for F = `forward` and G = `backward`, with their column and row sums. So each power of a matrix is
taken once, all the sums are one matrix product, and points with equal exponents are one formula.
"""

import numpy as np
from numpy.typing import NDArray

from mbr_regret.bounds._checks import Array, InputError, distinct
from mbr_regret.pools._channel_pick import best_and_ties
from mbr_regret.pools._pool import Positions
from mbr_regret.simulate._channels import SAFE_RANGE, TERMS, WEIGHT, Counted
from mbr_regret.simulate._machine import blocks, kernel, require_memory
from mbr_regret.simulate._scoring import TIE

POSTER_GRID = tuple(step / 4 for step in range(9))
_MOST_VALUES = 21
_ENTRIES = 2**17  # in a block of powers, so that it stays in cache


def checked_grid(key: str, values: object) -> tuple[float, ...]:
    """The values that each weight takes, in increasing order."""
    grid = tuple(sorted(distinct(key, values, WEIGHT)))
    if not 2 <= len(grid) <= _MOST_VALUES:
        raise InputError(
            f"{key} has {len(grid)} distinct values, which make {len(grid) ** 4:,} points. It must "
            f"list 2 to {_MOST_VALUES} values (at most {_MOST_VALUES**4:,} points), as [0,0.5,1]."
        )
    return grid


def grid_points(values: tuple[float, ...]) -> Array:
    """A row of four weights for each point, with delta changing fastest."""
    axes = np.meshgrid(*[np.array(values)] * len(TERMS), indexing="ij")
    return np.stack(axes, axis=-1).reshape(-1, len(TERMS))


class Formulas:
    """The distinct formulas among rows of exponents. Row i is formula `places[i]`."""

    def __init__(self, exponents: Array, reading: str) -> None:
        alpha, beta, gamma, delta = exponents.T
        powers = (0 * alpha, alpha + gamma) if reading == "joint" else (alpha, gamma)
        reduced = np.column_stack([*powers, delta - gamma, beta - alpha])
        reduced, first, places = np.unique(reduced, axis=0, return_index=True, return_inverse=True)
        self.places: Positions = places.ravel()
        self.exponents = exponents[first]
        pairs, pair = np.unique(reduced[:, :2], axis=0, return_inverse=True)
        self.backward, self.backward_of_pair = np.unique(pairs[:, 0], return_inverse=True)
        self.forward, self.forward_of_pair = np.unique(pairs[:, 1], return_inverse=True)
        self.columns, column = np.unique(reduced[:, 2], return_inverse=True)
        self.rows, self.row = np.unique(reduced[:, 3], return_inverse=True)
        self.sum = column * len(pairs) + pair.ravel()

    def __len__(self) -> int:
        return len(self.exponents)

    def picks(self, source: Counted) -> Positions:
        """Each formula's pick: the first row that ties for the best score."""
        forward = _Powers(source.forward)
        backward = forward if source.backward is source.forward else _Powers(source.backward)
        rows, columns = map(_Powers, source.sums())
        factors = (forward, self.forward), (backward, self.backward)
        factors_range = sum(
            base.range * np.abs(powers).max()
            for base, powers in (*factors, (rows, self.rows), (columns, self.columns))
        )
        if factors_range > SAFE_RANGE:
            return np.array([best_and_ties(source, powers)[0] for powers in self.exponents])
        (height, width), pairs = source.forward.shape, len(self.forward_of_pair)
        require_memory(8 * len(self.columns) * pairs * height, f"This grid on {height} candidates")
        by_column = columns.to(self.columns) * source.references
        sums = np.empty((len(self.columns), pairs, height))
        for part in blocks(height, _ENTRIES // (pairs * width)):
            products = forward.to(self.forward, part)
            if self.backward.any():
                products = products[self.forward_of_pair]
                products *= backward.to(self.backward, part)[self.backward_of_pair]
            block = by_column @ products.reshape(-1, width).T
            sums[:, :, part] = block.reshape(len(by_column), pairs, -1)
        return _first_best(sums.reshape(-1, height), self.sum, rows.to(self.rows), self.row)


class _Powers:
    """Powers of values over their largest. 0^0 = 1, and any other power of 0 is 0.

    A negative power of a zero sum only ever multiplies a row or a column of zeros.
    """

    def __init__(self, values: Array) -> None:
        self.positive = values > 0
        self.has_zero, top = not self.positive.all(), values.max() or 1.0
        self.logs = np.log(np.where(self.positive, values, top)) - np.log(top)
        self.range = -float(self.logs.min())

    def to(self, powers: Array, part: slice = slice(None)) -> Array:
        """An array for each power, of these rows."""
        result: Array = np.multiply.outer(powers, self.logs[part])
        np.exp(result, out=result)
        if self.has_zero:
            result *= self.positive[part]
            result[powers == 0] = 1
        return result


@kernel
def _first_best(sums: Array, sum_of: Positions, rows: Array, row_of: Positions) -> NDArray[np.intp]:
    picks, scores = np.zeros(len(sum_of), np.intp), np.empty(sums.shape[1])
    bits = scores.view(np.int64)  # ordered as the scores are, and their maximum vectorises
    for formula in range(len(picks)):
        inner, outer = sums[sum_of[formula]], rows[row_of[formula]]
        for h in range(len(scores)):
            scores[h] = inner[h] * outer[h]
        top = 0
        for h in range(len(scores)):
            top = max(top, bits[h])
        floor, pick = np.int64(top).view(np.float64) * (1 - TIE), len(scores)
        for h in range(len(scores)):
            pick = min(pick, h if scores[h] >= floor else len(scores))
        picks[formula] = pick
    return picks
