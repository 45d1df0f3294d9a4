"""Every point of a grid of channel weights at once.

Up to a factor that all candidates share, the score of h is rows(h)^(beta - alpha) times

    joint:    sum over r of F[h,r]^(alpha + gamma) columns(r)^(delta - gamma)
    reverse:  sum over r of G[h,r]^alpha P(h|r)^gamma columns(r)^delta

for F = `forward` with its column sums, and G = `backward` with its row sums. So each power of a
matrix is taken once, the sums are matrix products, and points with equal powers are one formula.
"""

import math

import numpy as np
from numpy.typing import NDArray

from mbr_regret._core import TIE_TOLERANCE, Array, InputError, Positions, first_best
from mbr_regret._core.checks import distinct
from mbr_regret._core.compiled import compiled
from mbr_regret._core.memory import require_memory
from mbr_regret._core.parallel import blocks
from mbr_regret.simulate._internal import (
    SAFE_RANGE,
    TERMS,
    WEIGHT,
    Counted,
    log_scores,
    relative_scores,
)

POSTER_GRID = tuple(step / 4 for step in range(9))
_MOST_VALUES = 21
_ENTRIES = 2**16  # in a block of powers, so that it stays in cache


def checked_grid(key: str, values: object) -> tuple[float, ...]:
    """Check the values that each weight takes, and return them in increasing order."""
    grid = tuple(sorted(distinct(key, values, WEIGHT)))
    if not 2 <= len(grid) <= _MOST_VALUES:
        raise InputError(
            f"{key} has {len(grid)} distinct values, which make {len(grid) ** 4:,} points. It must "
            f"list 2 to {_MOST_VALUES} values (at most {_MOST_VALUES**4:,} points), as [0,0.5,1]."
        )
    return grid


def grid_points(values: tuple[float, ...]) -> Array:
    """Return a row of four weights for each point, with delta changing fastest."""
    axes = np.meshgrid(*[np.array(values)] * len(TERMS), indexing="ij")
    return np.stack(axes, axis=-1).reshape(-1, len(TERMS))


class Formulas:
    """The distinct formulas among rows of exponents. Row i is formula `places[i]`."""

    def __init__(self, exponents: Array, reading: str) -> None:
        alpha, beta, gamma, delta = exponents.T
        self.is_joint = reading == "joint"
        inner = (
            (0 * alpha, alpha + gamma, delta - gamma) if self.is_joint else (alpha, gamma, delta)
        )
        powers = np.column_stack([*inner, beta - alpha])
        powers, first, places = np.unique(powers, axis=0, return_index=True, return_inverse=True)
        self.places: Positions = places.ravel()
        self.exponents = exponents[first]
        # The distinct powers of G, of F or P(h|r), of the columns and of the rows.
        self.powers, used = zip(*(np.unique(p, return_inverse=True) for p in powers.T), strict=True)
        self.shape = tuple(len(each) for each in self.powers[:3])
        self.sum_of, self.row_of = np.ravel_multi_index(used[:3], self.shape), used[3]

    def __len__(self) -> int:
        return len(self.exponents)

    def picks(self, source: Counted) -> Positions:
        """Return each formula's pick: the first row that ties for the best score."""
        rows, columns = source.sums()
        forward = source.forward
        if not self.is_joint:
            forward = forward / np.where(columns > 0, columns, 1)
        bases = (source.backward, forward, columns, rows)
        factors = [_Powers(base, powers) for base, powers in zip(bases, self.powers, strict=True)]
        if sum(factor.range for factor in factors) > SAFE_RANGE:
            return np.array(
                [first_best(relative_scores(log_scores(source, e))) for e in self.exponents]
            )
        (height, width), count = forward.shape, math.prod(self.shape)
        require_memory(16 * count * height, f"This grid on {height:,} candidates")
        by_column = factors[2].of() * source.references
        sums = np.empty((height, count // len(by_column), len(by_column)))
        for part in blocks(height, _ENTRIES // (sum(self.shape[:2]) * width)):
            if self.is_joint:
                sums[part] = (factors[1].of(part) @ by_column.T).swapaxes(0, 1)
            else:
                _triple_sums(factors[0].of(part), factors[1].of(part), by_column, sums[part])
        by_formula = np.ascontiguousarray(sums.reshape(height, -1).T)
        return _first_best(by_formula, self.sum_of, factors[3].of(), self.row_of)


class _Powers:
    """Powers of values / max(values), where 0^0 = 1 and any other power of 0 is 0.

    A negative power of a zero sum only ever multiplies a row or a column of zeros.
    """

    def __init__(self, values: Array, powers: Array) -> None:
        self.powers, self.positive = powers, values > 0
        self.has_zero, top = not self.positive.all(), values.max() or 1.0
        self.logs = np.log(np.where(self.positive, values, top), order="C") - np.log(top)
        self.range = -float(self.logs.min() * np.abs(powers).max())
        # Each power is the last times a step. An even grid has one step, and so needs one exp.
        self.steps = np.unique_inverse(np.diff(powers, prepend=0)) if powers[0] >= 0 else None

    def of(self, part: slice = slice(None)) -> Array:
        """Return these rows raised to each power, with the powers along the first axis."""
        if self.steps is None:
            return self._exact(self.powers, part)
        factors = self._exact(self.steps.values, part)
        result = np.empty((len(self.powers), *factors.shape[1:]))
        for place, step in enumerate(self.steps.inverse_indices):
            np.multiply(result[place - 1] if place else 1.0, factors[step], out=result[place])
        return result

    def _exact(self, powers: Array, part: slice) -> Array:
        result: Array = np.multiply.outer(powers, self.logs[part])
        rest = result[int(powers[0] == 0) :]
        np.exp(rest, out=rest)
        if self.has_zero:
            result *= self.positive[part]
        result[powers == 0] = 1
        return result


@compiled
def _triple_sums(left: Array, right: Array, columns: Array, out: Array) -> None:
    """Set out[h, (i, j), k] to the sum over r of left[i, h, r] right[j, h, r] columns[k, r]."""
    products = np.empty((len(left) * len(right), columns.shape[1]))
    for h in range(len(out)):
        for i in range(len(left)):
            for j in range(len(right)):
                first, second, product = left[i, h], right[j, h], products[i * len(right) + j]
                for r in range(len(product)):
                    product[r] = first[r] * second[r]
        np.dot(products, columns.T, out[h])


@compiled
def _first_best(sums: Array, sum_of: Positions, rows: Array, row_of: Positions) -> NDArray[np.intp]:
    """Return for each f the first h that maximises sums[sum_of[f], h] rows[row_of[f], h]."""
    picks, scores = np.zeros(len(sum_of), np.intp), np.empty(sums.shape[1])
    bits = scores.view(np.int64)  # ordered as the scores are, and their maximum vectorises
    for formula in range(len(picks)):
        inner, outer = sums[sum_of[formula]], rows[row_of[formula]]
        for h in range(len(scores)):
            scores[h] = inner[h] * outer[h]
        top = 0
        for h in range(len(scores)):
            top = max(top, bits[h])
        floor, pick = np.int64(top).view(np.float64) * (1 - TIE_TOLERANCE), len(scores)
        for h in range(len(scores)):
            pick = min(pick, h if scores[h] >= floor else len(scores))
        picks[formula] = pick
    return picks
