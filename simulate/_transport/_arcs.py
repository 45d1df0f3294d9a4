"""The few pairs of a source and a sink that a transport plan is likely to use.

With potentials u of the sources and v of the sinks, a pair's reduced cost is its cost minus both.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from mbr_regret._core import Array, Integers
from mbr_regret._core.compiled import compiled

LISTED = 8  # arcs that a pass finds for each source and each sink

# Gives the cost matrix from its first row to its last, a block of sources at a time.
Costs = Callable[[], Iterable[Array]]


class Arcs(NamedTuple):
    """Pairs, each numbered as source * sinks + sink, with their costs."""

    numbers: Integers
    costs: Array

    def union(self, other: "Arcs") -> "Arcs":
        numbers, first = np.unique(np.append(self.numbers, other.numbers), return_index=True)
        return Arcs(numbers, np.append(self.costs, other.costs)[first])

    def reduced(self, u: Array, v: Array) -> tuple[Integers, Integers, Array]:
        """Return each arc's source, sink and reduced cost."""
        sources, sinks = np.divmod(self.numbers, len(v))
        return sources, sinks, self.costs - v[sinks] - u[sources]

    def below(self, limit: float, u: Array, v: Array) -> "Arcs":
        """Return the arcs whose reduced cost is below the limit."""
        kept = self.reduced(u, v)[2] < limit
        return Arcs(self.numbers[kept], self.costs[kept])


NO_ARCS = Arcs(np.zeros(0, np.int64), np.zeros(0))


class _Lists(NamedTuple):
    """A row for each source and then each sink, with its arcs in the order of their keys."""

    keys: Array
    numbers: Integers
    costs: Array


def cheapest_arcs(costs: Costs, sources: int, v: Array) -> tuple[Array, Arcs]:
    """Look at every pair, and return the largest u that leaves no reduced cost negative.

    Beside it are each source's and each sink's arcs of least reduced cost, some of them twice.
    """
    shape, start = (sources + len(v), LISTED), 0
    lists = _Lists(np.full(shape, np.inf), np.zeros(shape, np.int64), np.zeros(shape))
    for block in costs():
        _scan(block, start, v, lists)
        start += len(block)
    filled = lists.keys < np.inf
    return lists.keys[:sources, 0].copy(), Arcs(lists.numbers[filled], lists.costs[filled])


@compiled
def _scan(block: Array, start: int, v: Array, lists: _Lists) -> None:
    sinks, sources = len(v), len(lists.keys) - len(v)
    limits = lists.keys[sources:, -1].copy()
    for i in range(start, start + len(block)):
        row, limit = block[i - start], np.inf
        first = i * 7919 % sinks  # so that sources with tied costs do not all list the same sinks
        for low, high in ((first, sinks), (0, first)):
            for j in range(np.uint32(low), np.uint32(high)):
                if row[j] - v[j] < limit:
                    limit = _insert(lists, i, row[j] - v[j], i * sinks + j, row[j])
        u = lists.keys[i, 0]
        for k in range(sinks):
            key = row[k] - v[k] - u
            if key < limits[k]:
                limits[k] = _insert(lists, sources + k, key, i * sinks + k, row[k])


@compiled
def _insert(lists: _Lists, i: int, key: float, number: int, cost: float) -> float:
    """Put an arc in list i in place of its last, and return the key that is then last."""
    keys, numbers, costs = lists
    at = LISTED - 1
    while at and keys[i, at - 1] > key:
        keys[i, at], numbers[i, at] = keys[i, at - 1], numbers[i, at - 1]
        costs[i, at] = costs[i, at - 1]
        at -= 1
    keys[i, at], numbers[i, at], costs[i, at] = key, number, cost
    return float(keys[i, LISTED - 1])
