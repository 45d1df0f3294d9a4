"""Optimal transport by POT's network simplex, on the arcs of small reduced cost.

Any plan gives an upper bound on the least cost. Any potentials u and v that leave no pair's reduced
cost negative give the lower bound supply . u + demand . v. Arcs are added until the two bounds
meet, so the starting potentials and the choice of arcs change only the time.
"""

import math
import warnings
from typing import Any

import numpy as np

from mbr_regret._core import Array, Indices, Integers
from mbr_regret._core.compiled import compiled
from mbr_regret._core.memory import require_memory
from mbr_regret.simulate._transport._arcs import LISTED, NO_ARCS, Costs, cheapest_arcs

_MAX_PIVOTS = 2**31 - 1  # POT's default of 100,000 stops short at the paper's size
_MAX_ROUNDS = 1000
_OPTIMAL = 1  # POT's result code
_GAP = 1e-12  # between the bounds, as a share of the largest cost
_ROUNDING = 2e-15  # in POT's potentials, for each node
_FEW_PAIRS = 2**16  # up to this many, solving on all of them is faster
_DENSE_PAIRS = 2**25  # and up to this many, if the costs tie so often that Sinkhorn does not settle
_BYTES_PER_PAIR = 48  # of a dense solve: the costs, the plan and the solver's arcs
_BYTES_PER_ARC = 200  # of a sparse one


class TransportError(RuntimeError):
    """The solver did not prove its plan optimal, so there is no distance to report."""


def solve_bytes(sources: int, sinks: int, kept: int) -> int:
    """Return the memory of a solve that keeps this many costs, unless it needs unusual arcs."""
    if sources * sinks <= _DENSE_PAIRS:
        return _BYTES_PER_PAIR * sources * sinks
    return 8 * kept + _BYTES_PER_ARC * 2 * LISTED * (sources + sinks)


def least_cost(supply: Array, demand: Array, costs: Costs) -> float:
    """Return the cost of moving a unit of mass. It is fastest with more sources than sinks."""
    pairs, largest = len(supply) * len(demand), max(float(block.max()) for block in costs())
    if largest == 0:
        return 0.0
    if len(demand) == 1:  # there is only one plan
        return float(supply @ np.concatenate(list(costs()))[:, 0])
    if pairs > _FEW_PAIRS:
        v, blur, settled = _rough_potentials(supply, demand, costs, largest)
        if settled or pairs > _DENSE_PAIRS:
            radius = blur * min(2, 10 * math.sqrt(len(demand) / len(supply)))
            return _add_arcs(supply, demand, costs, largest, v, radius)
    matrix = np.concatenate(list(costs()))
    matrix /= largest
    return largest * float(_simplex(supply, demand, matrix)[1]["cost"])


def _simplex(supply: Array, demand: Array, costs: Any) -> tuple[Any, dict[str, Any]]:
    """Return POT's optimal plan and its log. Its tolerances assume costs of about 1."""
    import ot

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="ot")  # the result code says the same
        plan, log = ot.emd(supply, demand, costs, numItermax=_MAX_PIVOTS, log=True)
    if log["result_code"] != _OPTIMAL:
        raise TransportError(f"The Wasserstein solver did not converge: {log['warning']}")
    return plan, log


def _add_arcs(
    supply: Array, demand: Array, costs: Costs, largest: float, v: Array, radius: float
) -> float:
    """Return the least cost, starting from the potentials v.

    In a round no potential may rise by more than `radius`, so an arc whose reduced cost is twice
    that cannot matter. The radius doubles whenever it has held the potentials back for too long.
    """
    arcs, upper, unmoved = NO_ARCS, math.inf, 0.1
    for _ in range(_MAX_ROUNDS):
        u, found = cheapest_arcs(costs, len(supply), v)
        lower = float(supply @ u + demand @ v)
        if upper - lower <= _GAP * largest + _ROUNDING * len(supply) * radius:
            return max(upper, 0.0)
        arcs, before = arcs.union(found.below(2 * radius, u, v)), unmoved
        require_memory(_BYTES_PER_ARC * len(arcs.costs), f"An exact WD on {len(arcs.costs):,} arcs")
        sources, sinks, reduced = arcs.below(2 * radius, u, v).reduced(u, v)
        cost, unmoved, step = _round(supply, demand, sources, sinks, reduced / radius)
        upper = lower + radius * cost + unmoved * float(largest - u.min() - v.min())
        v = v + radius * step
        v -= v.max()
        if unmoved > 0.7 * before:
            radius = min(2 * radius, 4 * largest)
    raise TransportError(f"The Wasserstein solver did not converge in {_MAX_ROUNDS} rounds.")


def _round(
    supply: Array, demand: Array, sources: Integers, sinks: Integers, reduced: Array
) -> tuple[float, float, Array]:
    """Return the cost of the best plan on these arcs, the mass that it leaves, and its potentials.

    A spare source and a spare sink serve every node at a price of 1. A plan then always exists,
    and no potential exceeds 1. Sources whose one arc goes to the same sink are merged, since the
    solver's time grows with the square of the nodes; the reduced cost of such an arc is 0.
    """
    from scipy.sparse import coo_matrix

    width, alone = len(demand), np.bincount(sources)[sources] == 1
    groups = width + np.arange(len(supply))
    groups[sources[alone]] = sinks[alone]
    groups = np.unique(groups, return_inverse=True)[1]
    masses = np.bincount(groups, supply)
    height, first = len(masses), np.unique(groups[sources] * width + sinks, return_index=True)[1]
    rows = np.r_[groups[sources[first]], np.arange(height), np.full(width + 1, height)]
    columns = np.r_[sinks[first], np.full(height, width), np.arange(width + 1)]
    prices = coo_matrix((np.r_[reduced[first], np.ones(height + width), 0], (rows, columns)))
    plan, log = _simplex(np.r_[masses, 1], np.r_[demand, 1], prices)
    unmoved = float(plan.data[(plan.row < height) & (plan.col == width)].sum())
    return float(log["cost"]) - 2 * unmoved, unmoved, log["v"][:width]


def _rough_potentials(
    supply: Array, demand: Array, costs: Costs, largest: float
) -> tuple[Array, float, bool]:
    """Return v from Sinkhorn's iteration on cheap arcs, its blur, and whether it has settled.

    It must settle twice, the second time with half the blur. The constants were found by trial.
    """
    v, arcs, blur, is_halved = np.zeros(len(demand)), NO_ARCS, 0.0, False
    for _ in range(15):
        u, found = cheapest_arcs(costs, len(supply), v)
        arcs = arcs.below(20 * blur, u, v).union(found)
        sources, sinks, reduced = arcs.reduced(u, v)
        blur = blur or max(float(np.median(reduced)) / 5, 1e-5 * largest)
        nearest = np.full(len(v), np.inf)
        np.minimum.at(nearest, sinks, reduced)
        kernel = np.exp((nearest[sinks] - reduced) / blur)
        step = _sinkhorn(supply, demand, sources.astype(np.uint32), sinks.astype(np.uint32), kernel)
        step -= demand @ step
        v += nearest + blur * step.clip(-10, 10)  # further away, other arcs would be cheap
        if demand @ (np.abs(step) > 6) < 0.002:
            if is_halved:
                return v, blur, True
            blur, is_halved = blur / 2, True
    return v, blur, False


@compiled
def _sinkhorn(
    supply: Array, demand: Array, sources: Indices, sinks: Indices, kernel: Array
) -> Array:
    """Return the logarithms of the sinks' scalings, after 40 steps with momentum."""
    right, last = np.ones(len(demand)), np.ones(len(demand))
    for _ in range(40):
        left, received = np.zeros(len(supply)), np.full(len(demand), 1e-200)
        for arc, weight in enumerate(kernel):
            left[sources[arc]] += weight * right[sinks[arc]]
        for i in range(len(left)):
            left[i] = supply[i] / max(left[i], 1e-200)
        for arc, weight in enumerate(kernel):
            received[sinks[arc]] += weight * left[sources[arc]]
        for j in range(len(right)):
            scaling = demand[j] / received[j] * (right[j] / last[j]) ** 0.8
            right[j], last[j] = min(max(scaling, 1e-30), 1e30), right[j]  # there may be no plan
    return np.log(right)
