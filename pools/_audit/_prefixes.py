"""MBR's and MAP's picks from the first n draws of a trial, for every n in one pass."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mbr_regret._core import TIE_TOLERANCE, Array, Indices, Positions
from mbr_regret._core.compiled import compiled
from mbr_regret._core.parallel import blocks
from mbr_regret.simulate._internal import Words, word

_CACHED = 2**19  # entries of the matrix that are read while they stay in the processor's cache


class Prefixes(NamedTuple):
    """Trials' draws, cut at each n. Arrays have a row for each trial.

    Attributes:
        names: The distinct draws of each stretch from one n to the next, end to end.
        times: How often each was drawn in its stretch.
        ends: Where each stretch ends in `names`.
        since: For each hypothesis, the first stretch that has it, or the number of stretches.
        distinct: For each n, the number of distinct draws.
        modes: For each n, the most frequent draw.
        keys: The trial's random key. Of tied hypotheses, the one with the highest word wins.
    """

    names: Indices
    times: Indices
    ends: Positions
    since: Indices
    distinct: Positions
    modes: Positions
    keys: Words

    @classmethod
    def of(cls, draws: Indices, counts: Sequence[int], size: int, keys: Words) -> "Prefixes":
        """Cut draws of `size` hypotheses at each of these rising n."""
        return cls._make([*_cut(draws, np.array(counts, np.intp), size, keys), keys])

    def mbr_picks(self, matrix: Array, start: Array, sampled: bool) -> Positions:
        """Return MBR's row for each trial and n. With `sampled`, only those drawn compete.

        `start` is added to each row's total utility.
        """
        picks, best = np.zeros_like(self.ends), np.full(self.ends.shape, -np.inf)
        for rows in blocks(len(matrix), max(_CACHED // matrix.shape[1], 64)):
            _contest(self, matrix[rows].T.copy(), start[rows], rows.start, sampled, picks, best)
        return picks


@compiled
def _cut(draws: Indices, counts: Positions, size: int, keys: Words) -> Any:
    shape, most = (len(draws), len(counts)), min(draws.shape[1], size * len(counts)) + 1
    names, times = np.empty((len(draws), most), np.uint32), np.empty((len(draws), most), np.uint32)
    ends, distinct, modes = (
        np.empty(shape, np.intp),
        np.empty(shape, np.intp),
        np.empty(shape, np.intp),
    )
    since = np.full((len(draws), size), len(counts), np.uint32)
    recent, total = np.zeros(size, np.uint32), np.empty(size, np.uint32)
    for t in range(len(draws)):
        total[:], done, end, found, mode = 0, 0, 0, 0, draws[t, 0]
        for stretch, n in enumerate(counts):
            begin = end
            for y in draws[t, done:n]:
                names[t, end] = y
                end += recent[y] == 0
                recent[y] += 1
            for at in range(begin, end):
                y = names[t, at]
                found += total[y] == 0
                since[t, y] = min(since[t, y], stretch)
                total[y] += recent[y]
                times[t, at], recent[y] = recent[y], 0
                if total[y] > total[mode] or (
                    total[y] == total[mode] and word(keys[t], y) > word(keys[t], mode)
                ):
                    mode = y
            ends[t, stretch], distinct[t, stretch], modes[t, stretch], done = end, found, mode, n
    return names, times, ends, since, distinct, modes


@compiled
def _contest(
    trials: Prefixes,
    columns: Array,
    start: Array,
    offset: int,
    sampled: bool,
    picks: Positions,
    best: Array,
) -> None:
    """Let the rows from `offset`, given as `columns`, challenge the `picks` and `best` so far."""
    width = len(start)
    sums, scores = np.empty(width), np.empty(width)
    for t in range(len(picks)):
        names, times, key, at = trials.names[t], trials.times[t], trials.keys[t], 0
        for j in range(width):
            sums[j] = start[j]
        for stretch, end in enumerate(trials.ends[t]):
            while at + 4 <= end:  # four at a time, so that the sums are stored less often
                a, b, c, d = names[at], names[at + 1], names[at + 2], names[at + 3]
                p, q, r, s = times[at], times[at + 1], times[at + 2], times[at + 3]
                for j in range(width):
                    sums[j] += (
                        p * columns[a, j]
                        + q * columns[b, j]
                        + r * columns[c, j]
                        + s * columns[d, j]
                    )
                at += 4
            while at < end:
                a, p = names[at], times[at]
                for j in range(width):
                    sums[j] += p * columns[a, j]
                at += 1
            top, pick, found = best[t, stretch], picks[t, stretch], 0
            floor = top - TIE_TOLERANCE * abs(top)
            if sampled:
                since = trials.since[t, offset : offset + width]
                for j in range(width):
                    scores[j] = sums[j] if since[j] <= stretch else -np.inf
            else:
                for j in range(width):
                    scores[j] = sums[j]
            for j in range(width):
                found += scores[j] >= max(floor, -1e300)
            for j in range(width if found else 0):
                if scores[j] >= floor and scores[j] > -np.inf:
                    is_clear = scores[j] - TIE_TOLERANCE * abs(scores[j]) > top
                    if is_clear or word(key, offset + j) > word(key, pick):
                        pick = offset + j
                    top = max(top, scores[j])
                    floor = top - TIE_TOLERANCE * abs(top)
            best[t, stretch], picks[t, stretch] = top, pick
