"""Trials that decode from n of a pool's samples, and score the pick against the others.

The samples are independent draws, so that score is unbiased for the expected utility of decoding
with n samples, for every n below the pool's size. One random order of the pool serves every n.
"""

import math
from collections.abc import Sequence

import numpy as np

from mbr_regret._core import Array, Indices, Positions, Values, tied
from mbr_regret._core.compiled import compiled
from mbr_regret._core.parallel import blocks
from mbr_regret._core.statistics import normalised
from mbr_regret.pools._audit._trials import Decider, affordable, random_keys
from mbr_regret.pools._scored import Relation
from mbr_regret.simulate._internal import count_references


def held_out(
    decider: Decider, counts: Sequence[int], statistics: Array | None, rng: np.random.Generator
) -> Values:
    """Return a source's results for these n, with NaN for an n that its pool is too small for.

    `utility` has the held-out utility and its Monte Carlo error for each n, and `half` the same for
    plain MBR with half the pool. `whole` is plain MBR's with all samples but one. Given a metric's
    `statistics` for each candidate, it has their mean for each n, and then for the whole pool.
    """
    source = decider.source
    matrix, size, half = source.matrix, len(source.columns), len(source.columns) // 2
    trials = affordable(decider.setting.trials, size * max(len(matrix), 64))
    orders = rng.permuted(np.tile(source.columns.astype(np.uint32), (trials, 1)), axis=1)
    keys, totals, unknown = random_keys(rng, trials), matrix @ source.counts, (math.nan, math.nan)

    def utility(picks: Positions, n: int) -> tuple[float, float]:
        sums = totals[picks] - _row_sums(matrix, picks, orders, n)
        if decider.setting.all_candidates and source.relation is Relation.SAME:
            sums -= _self_matches(decider, picks, orders[:, :n])
        values = sums / (size - n)
        return float(values.mean()), float(values.std(ddof=1)) / math.sqrt(trials)

    tried = [n for n in counts if n <= size - decider.is_plain]
    picks = dict(zip(tried, decider.picks(orders, tried, keys)[0].T, strict=True))
    utilities = {n: utility(each, n) for n, each in picks.items() if n < size}
    shares = {n: np.bincount(each, minlength=len(matrix)) / trials for n, each in picks.items()}
    whole, best = (
        _leave_one_out(decider, totals),
        normalised(tied(totals + decider.start).astype(float)),
    )
    if decider.is_plain:
        utilities[size - 1], shares[size] = (whole, 0.0), best
    halved = utilities.get(half, unknown) if decider.is_plain and half > 1 else unknown
    if halved is unknown and half > 1:
        halved = utility(decider.mbr(orders, [half], keys)[0][:, 0], half)
    record = {
        "utility": [utilities.get(n, unknown) for n in counts],
        "whole": whole,
        "half": halved,
    }
    if statistics is None:
        return record
    rows = [*(shares.get(n, best * math.nan) for n in counts), best]
    return record | {"statistics": np.array(rows) @ statistics, "best": statistics[:, 0].max()}


def _self_matches(decider: Decider, picks: Positions, drawn: Indices) -> Array:
    """Return what each pick gains by being scored against its own only draw, if that is held out.

    A reference must not be among the candidates. Without that one, MBR's runner-up would be picked.
    """
    matrix, gains = decider.source.matrix, np.zeros(len(picks))
    alone = (decider.source.counts[picks] == 1) & (drawn != picks[:, None]).all(axis=1)
    own = picks[alone]
    scores = count_references(drawn[alone], len(matrix)) @ matrix.T + decider.start
    scores[np.arange(len(own)), own] = -np.inf
    gains[alone] = matrix[own, own] - (normalised(tied(scores) / 1) * matrix.T[own]).sum(axis=1)
    return gains


def _leave_one_out(decider: Decider, totals: Array) -> float:
    """Return MBR's held-out utility with all samples but one, exactly, over every such one."""
    matrix, counts, total = decider.source.matrix, decider.source.counts, 0.0
    if counts.sum() == 1:
        return math.nan
    for part in blocks(len(counts), 2**18 // len(matrix)):
        left_out = matrix[:, part].T
        scores = totals + decider.start - left_out
        if decider.source.relation is Relation.SAME:
            alone = np.flatnonzero(counts[part] == 1)
            scores[alone, alone + part.start] = -np.inf
        winners = tied(scores)
        total += counts[part] @ ((winners * left_out).sum(axis=1) / winners.sum(axis=1))
    return float(total / counts.sum())


@compiled
def _row_sums(matrix: Array, picks: Positions, orders: Indices, n: int) -> Array:
    """Return each pick's total utility against the first n draws of its trial."""
    sums = np.empty(len(picks))
    for trial, pick in enumerate(picks):
        row, total = matrix[pick], 0.0
        for y in orders[trial, :n]:
            total += row[y]
        sums[trial] = total
    return sums
