"""Exact Wasserstein distances (Definition 1) under the three costs."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mbr_regret._core import Array, InputError
from mbr_regret._core.checks import one_of, probabilities
from mbr_regret._core.compiled import compiled
from mbr_regret._core.memory import memory_limit, require_memory
from mbr_regret._core.parallel import blocks, core_count, ordered_map, serial_blas
from mbr_regret.simulate._problem import Problem
from mbr_regret.simulate._transport._arcs import Costs
from mbr_regret.simulate._transport._solver import least_cost, solve_bytes
from mbr_regret.simulate._utility import EmbeddingUtility, FiniteUtility

COSTS = ("euclidean", "utility", "discrete")

_MOST_PAIRS = 10**10
_BLOCK = 2**19  # costs
_KEPT_PAIRS = 2**25  # the costs of any others are computed again in each of the solver's passes
_WIDEST = 64  # unless a cost takes more numbers than this to compute


def wasserstein(problem: Problem, p: ArrayLike, q: ArrayLike, *, cost: str = "euclidean") -> float:
    """Return the exact Wasserstein distance between two distributions over a problem's hypotheses.

    It is the least mean cost of a coupling of p and q (Definition 1 of arXiv:2502.12685). If the
    solver cannot prove its plan optimal, `TransportError` is raised.

    Args:
        problem: Gives the embeddings a or the utility u.
        p: A probability for each hypothesis.
        q: Another such distribution.
        cost: The cost of moving y' to y'' is |a(y') - a(y'')| for `euclidean`, the largest
            |u(y, y') - u(y, y'')| over y for `utility`, and 1 for `discrete`.

    Returns:
        The distance, in the units of the cost.

    Example:
        >>> line = Problem([0.5, 0.5], embeddings=[[0.2], [1.0]])
        >>> round(wasserstein(line, [0.5, 0.5], [0, 1]), 6)
        0.4
    """
    p, q = probabilities("p", p, problem.size), probabilities("q", q, problem.size)
    with serial_blas():
        return distance(problem._utility, p, q, one_of(COSTS)("cost", cost), core_count())


def _kept_pairs(cost: str, d: int, pairs: int) -> int:
    return pairs if cost == "utility" or d > _WIDEST else min(pairs, _KEPT_PAIRS)


def require_transport_memory(
    cost: str, d: int, sources: int, sinks: int, solves: int = 1, held: int = 0
) -> None:
    """Refuse transport problems of this shape if `solves` of them do not fit beside `held`.

    Each round reads every pair, so more pairs than a large machine could hold are refused too.
    """
    if cost == "discrete":
        return
    what = f"An exact WD between {sources:,} and {sinks:,} hypotheses"
    remedy = "cost=discrete needs no solver, and also meets Assumption 3."
    each = solve_bytes(sources, sinks, _kept_pairs(cost, d, sources * sinks))
    require_memory(held + each * solves, what, remedy)
    if sources * sinks > _MOST_PAIRS and sources * sinks > (most := memory_limit() // 8):
        raise InputError(
            f"{what} is past the limit of {max(most, _MOST_PAIRS):.2g} pairs. {remedy}"
        )


def total_variation(p: Array, q: Array) -> Array:
    """Return the total variation between two distributions, or between rows of them."""
    half: Array = np.abs(p - q).sum(axis=-1) / 2
    return half


def distance(utility: FiniteUtility, p: Array, q: Array, cost: str, threads: int = 1) -> float:
    """Return `wasserstein` on checked inputs.

    Each cost obeys the triangle inequality, so only p - q has to move. Under the discrete cost
    every plan for that is optimal, and the distance is the total variation.
    """
    surplus = p - q
    sources, sinks = np.flatnonzero(surplus > 0), np.flatnonzero(surplus < 0)
    if not (len(sources) and len(sinks)):
        return 0.0
    mass = float(total_variation(p, q))
    if cost == "discrete":
        return mass
    if len(sources) < len(sinks):  # each cost is symmetric too
        sources, sinks, surplus = sinks, sources, -surplus
    if cost == "utility":
        costs = _utility_costs(utility, sources, sinks, threads)
    elif not isinstance(utility, EmbeddingUtility):
        raise InputError("cost=euclidean needs embeddings. Use cost=utility or cost=discrete.")
    elif (
        utility.embeddings.shape[1] == 1
    ):  # on a line, each gap is crossed by the surplus before it
        order = utility.embeddings[:, 0].argsort()
        return float(np.abs(surplus[order].cumsum()[:-1]) @ np.diff(utility.embeddings[order, 0]))
    else:
        costs = _euclidean_costs(utility.embeddings[sources], utility.embeddings[sinks], threads)
    supply, demand = surplus[sources], -surplus[sinks]
    return mass * least_cost(supply / supply.sum(), demand / demand.sum(), costs)


def _euclidean_costs(sources: Array, sinks: Array, threads: int) -> Costs:
    from scipy.spatial.distance import cdist

    def rows(points: Array) -> Iterator[Array]:
        parts = list(blocks(len(points), _BLOCK // len(sinks)))
        return ordered_map(lambda b: cdist(points[b], sinks), parts, min(threads, len(parts) or 1))

    require_transport_memory("euclidean", sinks.shape[1], len(sources), len(sinks))
    count = _kept_pairs("euclidean", sinks.shape[1], len(sources) * len(sinks)) // len(sinks)
    kept = list(rows(sources[:count]))
    return lambda: chain(kept, rows(sources[count:]))


def _utility_costs(
    utility: FiniteUtility, sources: NDArray[Any], sinks: NDArray[Any], threads: int
) -> Costs:
    require_transport_memory("utility", 0, len(sources), len(sinks))
    costs = np.zeros((len(sources), len(sinks)))

    def fill(share: slice) -> None:
        for candidates in blocks(len(utility), 16):
            rows = utility.rows(candidates)
            rows = rows[np.arange(16) % len(rows)]  # a repeated row changes no maximum
            _raise_costs(rows.take(sources[share], axis=1), rows.take(sinks, axis=1), costs[share])

    list(ordered_map(fill, blocks(len(sources), -(-len(sources) // threads)), threads))
    return lambda: [costs]


@compiled
def _raise_costs(left: Array, right: Array, costs: Array) -> None:
    """Raise costs[i, j] to the largest |left[y, i] - right[y, j]|, four rows y at a time."""
    for i in range(len(costs)):
        row = costs[i]
        for y in range(0, len(left), 4):
            a, b, c, d = left[y, i], left[y + 1, i], left[y + 2, i], left[y + 3, i]
            e, f, g, h = right[y], right[y + 1], right[y + 2], right[y + 3]
            for j in range(len(row)):
                largest = max(max(abs(a - e[j]), abs(b - f[j])), max(abs(c - g[j]), abs(d - h[j])))
                row[j] = max(row[j], largest)
