"""Lower bounds: regrets that some problem reaches with probability above delta.

Each is the supremum over a family of problems, from binomial laws with no sampling, and is proved
in docs/proofs.md. They take scalars. SciPy is imported late to keep start-up quick.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from mbr_regret._core import Array, InputError
from mbr_regret._core.checks import FRACTION, PROBABILITY, whole

MOST_SUMMED = 1e8  # the largest count whose binomial law is summed term by term


def binomial_window(trials: Any, p: Any) -> tuple[Any, Any]:
    """Return the first and last counts of a range that holds all but 2e-15 of a binomial law.

    The margin comes from Bernstein's inequality.
    """
    mean = trials * p
    margin = np.where((p > 0) & (p < 1), 12 + np.sqrt(144 + 70 * mean * (1 - p)), 0)
    first, last = np.maximum(np.floor(mean - margin), 0), np.minimum(np.ceil(mean + margin), trials)
    return first.astype(np.int64), last.astype(np.int64)


def _binomial(trials: int, p: float) -> tuple[Array, Array]:
    """Return the counts in `binomial_window` and their probabilities."""
    from scipy import stats

    first, last = binomial_window(trials, np.float64(p))
    counts = np.arange(first, last + 1.0)
    return counts, stats.binom.pmf(counts, trials, p)


def binomial_cdf(k: Any, trials: Any, p: Any) -> Any:
    """Return P(Binomial(trials, p) <= k), for any whole k."""
    from scipy import special

    inner = special.betaincc(np.maximum(k + 1, 1), np.maximum(trials - k, 1), p)
    return np.where(k < 0, 0.0, np.where(k >= trials, 1.0, inner))


def _at_most(k: int, n: int, p: float, dataset_size: int | None) -> float:
    """Return the chance that a hypothesis of probability p is at most k of the n references."""
    if dataset_size is None:
        return float(binomial_cdf(k, n, p))
    counts, chances = _binomial(dataset_size, p)
    return float(chances @ binomial_cdf(k, n, counts / dataset_size))


def _threshold(failure: Callable[[float], float], delta: float) -> float:
    """Return the x in [0, 1] where the decreasing `failure` is delta, or 0 if it starts lower."""
    from scipy import optimize

    if failure(0) <= delta:
        return 0.0
    return float(optimize.brentq(lambda x: failure(x) - delta, 0, 1, xtol=1e-15, maxiter=2000))


def two_point_failure(gap: float, n: int, dataset_size: int | None = None) -> float:
    """Return the exact probability that the worse of two unrelated hypotheses is picked.

    The hypotheses have probabilities (1 + gap)/2 and (1 - gap)/2, and utility 1 with themselves
    and 0 with each other. MBR and MAP both take the majority, and either one at a tie. With K
    the number of references equal to the better one, the result is P(K < n/2) + P(K = n/2)/2.

    Args:
        gap: The difference of the two probabilities, from 0 to 1.
        n: The number of references.
        dataset_size: |D|, if the references are resampled from a fresh dataset of that many draws
            from P_human; at most 1e8. With None they come from P_human directly.

    Returns:
        The probability that the regret is `gap`. Otherwise the regret is 0.

    Example:
        >>> round(two_point_failure(0.2, n=3), 6)  # 0.4^3 + 3 * 0.6 * 0.4^2
        0.352
    """
    p, n = (1 + FRACTION("gap", gap)) / 2, whole(1)("n", n)
    if dataset_size is not None:
        dataset_size = whole(1, MOST_SUMMED)("dataset_size", dataset_size)
    return (_at_most(n // 2, n, p, dataset_size) + _at_most((n - 1) // 2, n, p, dataset_size)) / 2


def two_point_threshold(n: int, delta: float, dataset_size: int | None = None) -> float:
    """Return a lower bound on the worst-case (1 - delta) quantile of regret, for any decoder.

    It is the gap at which `two_point_failure` equals delta. Majority vote is the best rule for
    that problem and its mirror image, so no decoder can guarantee a smaller regret.

    Args:
        n: The number of references.
        delta: The allowed failure probability; with `dataset_size`, at least 1e-10.
        dataset_size: |D|, if the references are resampled from a fresh dataset of that many draws
            from P_human; at most 1e8. With None they come from P_human directly.

    Returns:
        The regret, from 0 to 1. It is 0 if delta is 1/2 or more.

    Example:
        >>> round(two_point_threshold(n=3, delta=0.352), 6)
        0.2
    """
    delta = PROBABILITY("delta", delta)
    if dataset_size is not None and delta < 1e-10:  # the sum over D leaves out tails of 2e-15
        raise InputError(f"delta={delta} is not allowed with dataset_size: the least is 1e-10.")
    return _threshold(lambda gap: two_point_failure(gap, n, dataset_size), delta)


def uneven_two_point(n: int, delta: float, dataset_size: int | None = None) -> float:
    """Return the lower bound from two unrelated hypotheses of unequal length.

    The better one's embedding is just short enough to lose when it is k of the n samples.
    """

    def regret(k: int) -> float:
        p = _threshold(lambda p: _at_most(k, n, p, dataset_size), delta)
        return min(1, (n - k) / max(k, 1)) * p - (1 - p)

    return max(0.0, *(regret(k) for k in range(n // 2, min(n // 2 + 2, n))))


def three_point(n: int, delta: float) -> float:
    """Return the lower bound from three unrelated hypotheses.

    Their probabilities are p, (1 - p)/2 and (1 - p)/2, and the first loses ties.
    """

    def failure(p: float) -> float:
        k, chances = _binomial(n, p)
        return float(chances @ np.minimum(1, 2 * binomial_cdf(n - 2 * k, n - k, 0.5)))

    return max(0.0, (3 * _threshold(failure, delta) - 1) / 2)


def cloud_overlap(n: int, k: Any) -> Any:
    """Return the utility between rare hypotheses at which their set ties with k likely samples."""
    root = np.sqrt(n - k)
    return np.clip((k - root) / np.maximum(n - k - root, 1e-300), 0, 1)


def spike_members(n: int, delta: float) -> tuple[Array, Array, Array]:
    """Return, for a grid of k, the p drawn at most k times with chance delta, and the gap."""
    from scipy import special

    k = np.unique(np.r_[np.linspace(0, n // 2, 2001).round(), min(math.isqrt(n), n // 2)])
    p = special.betainccinv(k + 1, n - k, delta)
    return k, p, p - cloud_overlap(n, k) * (1 - p)


def spike_and_cloud(n: int, delta: float) -> float:
    """Return the lower bound from one likely hypothesis and many rare ones.

    Each set of rare ones is a candidate too, so the set that was drawn overfits the sample.
    """
    return max(0.0, float(spike_members(n, delta)[2].max()))


def rivals_failure(gap: float, n: int, size: float) -> float:
    """Return the chance that one of `size` - 1 independent rivals strictly beats the best.

    Utilities are 0 or 1, with mean (1 + gap)/2 for the best and (1 - gap)/2 for the others.
    """
    k, chances = _binomial(n, (1 + gap) / 2)
    ahead = np.minimum(binomial_cdf(n - k - 1, n, (1 + gap) / 2), math.nextafter(1, 0))
    return float(chances @ -np.expm1((size - 1) * np.log1p(-ahead)))


def independent_rivals(n: int, delta: float, size: float) -> float:
    """Return the lower bound from `size` candidates with independent utilities of 0 or 1."""
    return _threshold(lambda gap: rivals_failure(gap, n, size), delta)
