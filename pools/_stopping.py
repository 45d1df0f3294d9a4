"""When to stop sampling: once the pick's estimated regret over n is below a sample's price.

If regret falls as 1/n, that quotient is what one more sample gains. The estimate is Bayesian. For a
rival, add two imagined references, one equal to the rival and one to the pick. Under a Dirichlet
law with those counts the rival's true lead has a known mean and variance, and we take it to be
normal. The estimate is the largest mean of max(0, lead) over the rivals. One rival stands for the
texts not yet drawn: it has the least utility against all others, and the greatest against itself.
"""

import math

import numpy as np

from mbr_regret._core import TIE_TOLERANCE, Array, Positions
from mbr_regret._core.compiled import compiled

MOST_DRAWS = 10_000


def looks(most: int) -> list[int]:
    """Return the n at which the rule is applied: from 2, each a quarter more, and then `most`."""
    counts = [min(2, most)]
    while counts[-1] < most:
        counts.append(min(counts[-1] + max(counts[-1] // 4, 1), most))
    return counts


@compiled
def _mean_excess(total: float, squares: float, weight: float) -> float:
    """Return the mean of max(0, lead), from the sums of the differences and of their squares."""
    mean = total / weight
    spread = math.sqrt(max(squares / weight - mean**2, 1e-30) / (weight + 1))
    z = mean / spread
    if z < -8:
        return 0.0
    density = math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
    return spread * density + mean * math.erfc(-z / math.sqrt(2)) / 2


@compiled
def look(matrix: Array, drawn: Positions, counts: Array, barred: int) -> tuple[int, float]:
    """Return MBR's pick and its estimated regret, for utilities from 0 to 1.

    `drawn` has the distinct rows drawn so far in their order, and `counts` how often each was. The
    row `barred` wins only if it is alone.
    """
    sums, weight = np.zeros(len(drawn)), counts.sum() + 2
    for i, y in enumerate(drawn):
        total = 0.0
        for j, x in enumerate(drawn):
            total += counts[j] * matrix[y, x]
        sums[i] = -1.0 if y == barred else total
    place = int(np.argmax(sums >= sums.max() - TIE_TOLERANCE * abs(sums.max())))
    pick, lead = drawn[place], max(sums[place], 0.0)
    own, itself = matrix[pick][drawn], matrix[pick, pick]
    regret = _mean_excess(1 - itself - lead, (counts * own**2).sum() + 1 + itself**2, weight)
    for i, y in enumerate(drawn):
        if y != pick and y != barred:
            at_rival, at_pick = matrix[y, y] - own[i], matrix[y, pick] - itself
            squares = at_rival**2 + at_pick**2
            for j, x in enumerate(drawn):
                squares += counts[j] * (matrix[y, x] - own[j]) ** 2
            total = sums[i] - lead + at_rival + at_pick
            regret = max(regret, _mean_excess(total, squares, weight))
    return pick, regret


@compiled
def stop_trials(
    matrix: Array, draws: Positions, counts: Positions, prices: Array, barred: int
) -> tuple[Positions, Positions]:
    """Return the pick and the n at which each row of draws stops, for each of the falling prices.

    `counts` are the `looks`.
    """
    picks = np.empty((len(draws), len(prices)), np.intp)
    stops, places = np.empty_like(picks), np.empty(len(matrix), np.intp)
    drawn, times = np.empty(len(matrix), np.intp), np.empty(len(matrix))
    for trial in range(len(draws)):
        places[:], found, done, settled = -1, 0, 0, 0
        for n in counts:
            for y in draws[trial, done:n]:
                if places[y] < 0:
                    places[y], drawn[found], times[found] = found, y, 0
                    found += 1
                times[places[y]] += 1
            done = n
            pick, regret = look(matrix, drawn[:found], times[:found], barred)
            while settled < len(prices) and (regret / n < prices[settled] or n == counts[-1]):
                picks[trial, settled], stops[trial, settled] = pick, n
                settled += 1
            if settled == len(prices):
                break
    return picks, stops
