"""Trials that decode from n of a pool's samples, and score the pick against the others.

The samples are independent draws, so that score is unbiased for the expected utility of decoding
with n samples, for every n below the pool's size. One random order of the pool serves every n.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from mbr_regret._core import Array, Indices, Values, tied
from mbr_regret._core.compiled import compiled
from mbr_regret._core.parallel import blocks
from mbr_regret._core.statistics import normalised
from mbr_regret.pools._samples import empty_answers
from mbr_regret.pools._scored import Scored
from mbr_regret.simulate._internal import Words, pick_best

_MOST_WORK = 4 * 10**8  # additions for a source, beyond which it gets fewer trials
_FEWEST_TRIALS = 100

# From each trial's references and its random key to its pick.
Decode = Callable[[Indices, Words], Indices]


def affordable(trials: int, work: int) -> int:
    """Return the trials to run, given the additions that each one takes."""
    return min(trials, max(_MOST_WORK // work, _FEWEST_TRIALS))


class HeldOut:
    """One source's held-out utilities and picks. With `sampled`, only the n drawn compete."""

    def __init__(
        self, source: Scored, sampled: bool, trials: int, rng: np.random.Generator
    ) -> None:
        self.source, self.sampled, self.size = source, sampled, len(source.columns)
        self.matrix, self.totals = source.matrix, source.matrix @ source.counts
        self.start = -1.0 * empty_answers(source)  # so that it loses a tie at no votes
        count = affordable(trials, self.size * max(len(self.matrix), 64))
        self.orders = rng.permuted(np.tile(source.columns.astype(np.uint32), (count, 1)), axis=1)
        self.keys = rng.integers(2**64, size=count, dtype=np.uint64)

    def mbr_picks(self, counts: Sequence[int]) -> dict[int, Indices]:
        """Return plain MBR's pick in each trial, for each of these rising n."""
        sums, columns = np.tile(self.start, (len(self.keys), 1)), self.matrix.T.copy()
        gates = np.full(sums.shape, -np.inf if self.sampled else 0.0)
        names, picks = np.arange(len(self.matrix), dtype=np.uint32), {}
        for done, n in zip([0, *counts], counts, strict=False):
            _add_draws(sums, gates, columns, self.orders, done, n, self.sampled)
            picks[n] = pick_best(sums + gates, names, self.keys)
        return picks

    def utility(self, picks: Indices, n: int) -> tuple[float, float]:
        """Return the picks' mean utility against the other samples, and its standard error."""
        if n >= self.size:
            return math.nan, math.nan
        seen = _row_sums(self.matrix, picks, self.orders, n)
        values = (self.totals[picks] - seen) / (self.size - n)
        return float(values.mean()), float(values.std(ddof=1)) / math.sqrt(len(values))

    def shares(self, picks: Indices) -> Array:
        """Return the share of the trials that pick each candidate."""
        return np.bincount(picks, minlength=len(self.matrix)) / len(picks)

    def whole_shares(self) -> Array:
        """Return each candidate's chance of being MBR's pick from the whole pool."""
        return normalised(tied(self.totals + self.start).astype(float))

    def leave_one_out(self) -> float:
        """Return MBR's held-out utility with all samples but one, exactly, over every such one."""
        total, counts = 0.0, self.source.counts
        for part in blocks(len(counts) * (self.size > 1), 2**18 // len(self.matrix)):
            left_out = self.matrix[:, part].T
            scores = self.totals + self.start - left_out
            if self.sampled:
                alone = np.flatnonzero(counts[part] == 1)
                scores[alone, alone + part.start] = -np.inf
            winners = tied(scores)
            total += counts[part] @ ((winners * left_out).sum(axis=1) / winners.sum(axis=1))
        return total / self.size if self.size > 1 else math.nan

    def record(
        self, counts: Sequence[int], decode: Decode | None, statistics: Array | None
    ) -> Values:
        """Return the results for these n, of the decoder or by default of plain MBR.

        `statistics` has a metric's row for each candidate. An n past the pool's size has NaN.
        """
        size, half, whole = self.size, self.size // 2, self.leave_one_out()
        within = [n for n in counts if n <= size]
        plain = {n for n in within if n < size and not decode} | ({half} if half > 1 else set())
        picks = self.mbr_picks(sorted(plain))
        halved = self.utility(picks[half], half) if half > 1 else (math.nan, math.nan)
        if decode:
            picks = {n: decode(self.orders[:, :n].copy(), self.keys) for n in within}
        utilities = {n: self.utility(each, n) for n, each in picks.items()}
        shares = {n: self.shares(each) for n, each in picks.items()}
        if not decode:
            utilities[size - 1], shares[size] = (whole, 0.0), self.whole_shares()
        found = [utilities.get(n, (math.nan, math.nan)) for n in counts]
        record: Values = {"utility": found, "whole": whole, "half": halved}
        if statistics is not None:
            absent = np.full(len(statistics), math.nan)
            rows = [*(shares.get(n, absent) for n in counts), self.whole_shares()]
            record["statistics"] = np.array(rows) @ statistics
            record["best"] = statistics[:, 0].max()
        return record


@compiled
def _add_draws(
    sums: Array, gates: Array, columns: Array, orders: Indices, start: int, stop: int, opens: bool
) -> None:
    """Add each trial's draws from `start` to `stop` to its sums. With `opens`, they may now win."""
    for trial in range(len(orders)):
        own = sums[trial]
        for y in orders[trial, start:stop]:
            column = columns[y]
            for row in range(len(own)):
                own[row] += column[row]
            if opens:
                gates[trial, y] = 0.0


@compiled
def _row_sums(matrix: Array, picks: Indices, orders: Indices, n: int) -> Array:
    """Return each pick's total utility against the first n draws of its trial."""
    sums = np.empty(len(picks))
    for trial, pick in enumerate(picks):
        row, total = matrix[pick], 0.0
        for y in orders[trial, :n]:
            total += row[y]
        sums[trial] = total
    return sums
