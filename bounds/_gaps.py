"""Inputs of the sound bounds that depend on every hypothesis's gap to the best one."""

import numpy as np

from mbr_regret._core import TIE_TOLERANCE, Array

_TIE = 2 * TIE_TOLERANCE  # a candidate this far behind may still win a tie
_RATES = np.geomspace(1 / 32, 4, 15)  # multiples of the Gaussian choice; any rate is valid


def _gap_distribution(gaps: Array, p: Array) -> tuple[Array, Array]:
    """Return the sorted gaps of the hypotheses with p > 0, and their cumulative probabilities."""
    order = np.flatnonzero(p)[np.argsort(gaps[p > 0])]
    return gaps[order], np.cumsum(p[order])


def coverage_gap(gaps: Array, p: Array, s: float, delta: float) -> float:
    """Return a bound on the best sample's gap that holds with probability 1 - delta/2.

    `p` is the law of the samples, and `s` the noise scale sqrt(1/n + 1/|D|).
    """
    levels, masses = _gap_distribution(gaps, p)
    needed = (np.log(2) - np.log(delta)) * s**2
    return float(levels[min(np.searchsorted(masses, needed), len(levels) - 1)])


def mean_coverage_gap(gaps: Array, p: Array, s: float) -> float:
    """Return an upper bound on the mean of the best sample's gap."""
    levels, masses = _gap_distribution(gaps, p)
    return float(levels[0] + np.diff(levels) @ np.exp(-masses[:-1] / s**2))


def win_chances(gaps: Array, variances: Array, tops: Array, n: int, dataset_size: float) -> Array:
    """Return, for each y, a bound on the chance that it scores as high as the best hypothesis.

    u(y, X) - u(best, X) has mean -gaps[y] and variance variances[y], and is at most tops[y]. Among
    such laws, Chernoff's bound is largest for the one on two points.
    """
    mean = np.minimum(_TIE - gaps, 0)
    rise = np.maximum(tops + gaps, _TIE)
    variances = np.maximum(variances, 1e-30)
    high, low = mean + rise, mean - variances / rise
    log_high, log_low = (np.log(w / (variances + rise**2)) for w in (variances, rise**2))
    gaussian = -mean / (variances - mean * rise / 3) / (1 + n / dataset_size)
    exponent = np.zeros(len(gaps))
    for multiple in _RATES:
        up, down = (np.minimum(multiple * gaussian * value, 200) for value in (high, low))
        draws = float(n)
        if np.isfinite(dataset_size):
            up, down, draws = (
                n / dataset_size * np.expm1(up),
                n / dataset_size * np.expm1(down),
                dataset_size,
            )
        # Near 1 the generating function needs log1p, since `draws` multiplies its rounding.
        small = np.maximum(np.abs(up), np.abs(down)) < 1
        excess = sum(np.exp(w) * np.expm1(x * small) for w, x in ((log_high, up), (log_low, down)))
        logs = np.where(small, np.log1p(excess), np.logaddexp(log_high + up, log_low + down))
        exponent = np.minimum(exponent, draws * logs)
    return np.exp(exponent)


def tail_gap(gaps: Array, chances: Array, delta: float) -> float:
    """Return the least g such that the `chances` of the gaps above g sum to at most delta."""
    order = np.argsort(-gaps)
    first_kept = int(np.searchsorted(np.cumsum(chances[order]), delta, side="right"))
    return float(gaps[order[min(first_kept, len(gaps) - 1)]])
