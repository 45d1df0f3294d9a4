"""The tail of regret with sampled candidates, bounded from the whole problem.

docs/proofs.md has the proof, under "The best candidate drawn". Hypotheses are ranked by their
expected score. If z is the best one drawn and y is picked, then both were drawn, nothing before z
was, and y scored at least as high as z. Chernoff's bound on that is summed over the pairs.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from mbr_regret._core import TIE_TOLERANCE, Array, Positions
from mbr_regret._core.compiled import compiled
from mbr_regret._core.parallel import blocks, ordered_map
from mbr_regret.simulate._utility import EmbeddingUtility, FiniteUtility

_MOST_PAIRS = 10**7
_MOST_PRODUCTS = 2 * 10**10  # multiplications for the pairs' covariances
_BLOCK = 2**18  # pairs
_KEPT_PAIRS = 2**21  # for later settings, at 40 bytes each
_EXACT_TOPS = 512  # hypotheses, up to which each pair's largest difference is found exactly
_SLACK = 2 * TIE_TOLERANCE  # a candidate this far behind may still win a tie


class _Pairs(NamedTuple):
    """Facts about f = u(y, .) - u(z, .), with a row for each of some z and a column for each y.

    Attributes:
        total: The sum of q f over the hypotheses from z on.
        variance: The variance of f under q.
        top: At least the largest value of f from z on.
        at_y: f(y).
        at_z: f(z).
    """

    total: Array
    variance: Array
    top: Array
    at_y: Array
    at_z: Array


class RegretTail(NamedTuple):
    """`above[i]` bounds the chance of a regret among `levels[: i + 1]`, which decrease."""

    levels: Array
    above: Array

    def quantile(self, delta: float) -> float:
        kept = int(np.searchsorted(self.above, delta, side="right"))
        return float(self.levels[min(kept, len(self.levels) - 1)])

    def mean(self) -> float:
        return float(self.levels[-1] - np.diff(self.levels) @ np.minimum(self.above[:-1], 1))


class Ranking:
    """The hypotheses that a law can draw, best first. It serves every n, |D| and delta.

    `utility` is None for MAP, which is MBR with the utility 1{y = y'}.
    """

    def __init__(self, utility: FiniteUtility | None, law: Array) -> None:
        support, values = np.flatnonzero(law), law if utility is None else utility.expected(law)
        self.order = support[np.argsort(-values[support], kind="stable")]
        self.utility, self.law, self.q = utility, law, law[self.order]
        self.before = np.minimum(np.cumsum(self.q) - self.q, 1 - 1e-15)
        self.kept: dict[int, _Pairs] = {}
        width = 1 if utility is None else len(law)
        width = utility.embeddings.shape[1] if isinstance(utility, EmbeddingUtility) else width
        self.most = max(1, min(_MOST_PAIRS, _MOST_PRODUCTS // width) // len(law))
        if utility is not None:
            variances, tops = utility.differences_from(self.order[0], law)
            self.variances, self.tops = variances[self.order], tops[self.order]

    def tail(self, regrets: Array, n: int, m: int, tiny: float, threads: int) -> RegretTail:
        """Return the bound for n references, through a fresh D of size m unless m is 0.

        The z that are so late that all better ones are missed with a chance below `tiny`, or that
        are past the limit on work, count as the worst outcome.
        """
        missed, leads = self._chances_of_leading(n, m)
        count = min(int((missed > tiny).sum()), self.most)
        left_out = missed[count] if count < len(missed) else 0.0
        gaps = regrets[self.order]
        worst_first = np.argsort(-gaps, kind="stable")
        if left_out > 0.25:  # then no quantile of interest could fall below the worst regret
            return RegretTail(gaps[worst_first], np.ones(len(gaps)))

        def chances(part: slice) -> Array:
            pairs = self.kept.get(part.start) or self._pairs(part)
            if part.stop * len(self.q) <= _KEPT_PAIRS:
                self.kept[part.start] = pairs
            rows = np.arange(part.start, min(part.stop, count))
            return _add_chances(
                pairs, rows, self.q, self.before, leads, worst_first, 1.0 * n, 1.0 * m
            )

        every = blocks(min(self.most, len(gaps)), _BLOCK // len(self.law))
        parts = [part for part in every if part.start < count]
        added = sum(ordered_map(chances, parts, threads if len(parts) > 1 else 1), 0 * gaps)
        return RegretTail(gaps[worst_first], np.cumsum(added) + left_out)

    def _chances_of_leading(self, n: int, m: int) -> tuple[Array, Array]:
        """Bound, for each z, the chance that none before it is drawn, and that z then is."""
        q, before = self.q, self.before
        if not m:
            missed, share = np.exp(n * np.log1p(-before)), q / np.cumsum(q[::-1])[::-1]
            return missed, missed * -np.expm1(n * np.log1p(-np.minimum(share, 1 - 1e-16)))
        missed = np.exp(m * np.log1p(before * math.expm1(-n / m)))
        others = np.exp((m - 1) * np.log1p(before * math.expm1(-(n - (n <= m)) / m)))
        return missed, np.minimum(missed, min(n, m) * q * others)

    def _pairs(self, part: slice) -> _Pairs:
        utility, order, q = self.utility, self.order, self.q
        if utility is None:
            mean, ones = q - q[part, None], np.ones((len(q[part]), len(q)))
            return _Pairs(mean, q + q[part, None] - mean**2, ones, ones, -ones)
        own = np.arange(len(q[part])), np.arange(part.start, part.stop)
        rows, columns = utility.rows(order[part]), utility.entries(order, order[part]).T
        later, shares = self.law.copy(), q[part, None] * columns
        later[order[: part.start]] = 0
        sums = utility.expected(later)[order] - np.cumsum(shares, axis=0) + shares
        # Each f is the difference of two differences from the first hypothesis.
        lead = rows - utility.rows(order[:1])
        products = utility.expected((lead - (lead @ self.law)[:, None]) * self.law)[:, order]
        variance = self.variances + self.variances[part, None] - 2 * (products - products[:, :1])
        top = self.tops - lead[:, order].min(axis=1, keepdims=True)
        if len(order) <= _EXACT_TOPS:
            matrix = utility.entries(order, order)
            for row, z in zip(*own, strict=True):
                top[row, z:] = (matrix[z:, z:] - matrix[z, z:]).max(axis=1)
        at_y, at_z = utility.diagonal[order] - rows[:, order], columns - columns[own][:, None]
        facts = sums - sums[own][:, None], variance, top, at_y, at_z
        return _Pairs(*map(np.ascontiguousarray, facts))


@compiled
def _add_chances(
    pairs: _Pairs,
    rows: Positions,
    q: Array,
    before: Array,
    leads: Array,
    worst_first: Positions,
    n: float,
    m: float,
) -> Array:
    """Return each hypothesis's share of the bound, worst first. A z gives at most `leads[z]`."""
    added = np.zeros(len(q))
    for row, z in enumerate(rows):
        left = leads[z]
        for place, y in enumerate(worst_first):
            if y < z or (y > z and (n == 1 or m == 1)):
                continue
            chance = left
            if y > z:
                f = pairs.total[row, y], pairs.variance[row, y], pairs.top[row, y]
                ends = pairs.at_y[row, y] + _SLACK, pairs.at_z[row, y] + _SLACK
                chance = min(left, _pair_chance(f, ends, (q[y], q[z]), before[z], n, m))
            added[place] += chance
            left -= chance
            if left <= 0:
                break
    return added


@compiled
def _pair_chance(f: Any, ends: Any, masses: Any, removed: float, n: float, m: float) -> float:
    """Bound the chance that z is the best hypothesis drawn, and y is drawn and ties or wins."""
    rest, draws = 1 - removed, min(n, m) if m else n
    mean, variance = f[0] / rest, max(f[1], 0) / rest + 1e-14
    rise = max(f[2] - mean, _SLACK)
    mean += _SLACK
    # Among laws with this mean, variance and top, the one on two points is the worst.
    high, low, p_high = mean + rise, mean - variance / rise, variance / (variance + rise**2)
    rare_y, rare_z = draws * masses[0] < 1, draws * masses[1] < 1
    fixed, known = 1.0 * rare_y + rare_z, rare_y * ends[0] + rare_z * ends[1]
    needed, rate = -known / max(draws - fixed, 1), 0.0  # any rate of at least 0 is valid
    if needed >= high:
        rate = 30 / (high - low)
    elif needed > mean:
        rate = math.log((needed - low) * rise**2 / ((high - needed) * variance)) / (high - low)
    rate = min(max(rate, 0.0), 100.0)
    ways = (draws * masses[0] if rare_y else 1.0) * (draws * masses[1] if rare_z else 1.0)
    if m:
        reads, rate = (n - fixed if n <= m else n) / m, rate / (1 + n / m)
        if rate * high > 1 or reads * rate * high > 100:  # keep the exponentials finite
            rate = min(rate, math.log1p(500 / max(reads, 1e-30)) / high)
        up, down = reads * math.expm1(rate * high), reads * math.expm1(rate * low)
        lost, others = removed * math.expm1(-reads), m - fixed
        exponent = rate * known if n <= m else 0.0
        exponent += reads * (
            rare_y * math.expm1(rate * ends[0]) + rare_z * math.expm1(rate * ends[1])
        )
    else:
        up, down, lost, others, exponent = (
            rate * high,
            rate * low,
            -removed,
            n - fixed,
            rate * known,
        )
    excess = rest * (p_high * math.expm1(up) + (1 - p_high) * math.expm1(down)) + lost
    return float(ways * math.exp(min(exponent + others * math.log1p(max(excess, 1e-15 - 1)), 700)))
