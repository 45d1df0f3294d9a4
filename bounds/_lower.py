"""Lower bounds: regrets that some problem reaches with probability above delta.

Each is the supremum over a family of problems, from binomial laws with no sampling, and is proved
in docs/proofs.md. Scalars in, a float out. SciPy is imported late to keep start-up quick.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from mbr_regret._core import Array, InputError
from mbr_regret._core.checks import FRACTION, PROBABILITY, whole

MOST_SUMMED = 1e8  # the largest count whose binomial law is summed term by term


def binomial_window(trials: Any, p: Any) -> tuple[Any, Any]:
    """The first and last counts outside which, by Bernstein, less than 2e-15 of the law lies."""
    mean = trials * p
    margin = np.where((p > 0) & (p < 1), 12 + np.sqrt(144 + 70 * mean * (1 - p)), 0)
    first, last = np.maximum(np.floor(mean - margin), 0), np.minimum(np.ceil(mean + margin), trials)
    return first.astype(np.int64), last.astype(np.int64)


def _binomial(trials: int, p: float) -> tuple[Array, Array]:
    from scipy import stats

    first, last = binomial_window(trials, np.float64(p))
    counts = np.arange(first, last + 1.0)
    return counts, stats.binom.pmf(counts, trials, p)


def _cdf(k: Any, trials: Any, p: Any) -> Any:
    """P(Binomial(trials, p) <= k), for any whole k."""
    from scipy import special

    inner = special.betaincc(np.maximum(k + 1, 1), np.maximum(trials - k, 1), p)
    return np.where(k < 0, 0.0, np.where(k >= trials, 1.0, inner))


def _at_most(k: int, n: int, p: float, dataset_size: int | None) -> float:
    """The chance that at most k references hit a hypothesis of probability p."""
    if dataset_size is None:
        return float(_cdf(k, n, p))
    counts, chances = _binomial(dataset_size, p)
    return float(chances @ _cdf(k, n, counts / dataset_size))


def _threshold(failure: Callable[[float], float], delta: float) -> float:
    """The largest x in [0, 1] at which a falling failure probability is still delta, or 0."""
    from scipy import optimize

    if failure(0) <= delta:
        return 0.0
    return float(optimize.brentq(lambda x: failure(x) - delta, 0, 1, xtol=1e-15, maxiter=2000))


def _sizes(n: object, dataset_size: object) -> tuple[int, int | None]:
    summed = whole(1, MOST_SUMMED)
    return whole(1)("n", n), None if dataset_size is None else summed("dataset_size", dataset_size)


def two_point_failure(gap: float, n: int, dataset_size: int | None = None) -> float:
    """The exact regret law of two unrelated hypotheses with probabilities (1 +- gap)/2.

    Regret is `gap` with the probability returned, and otherwise 0, for MBR and MAP alike.
    """
    p, (n, dataset_size) = (1 + FRACTION("gap", gap)) / 2, _sizes(n, dataset_size)
    return (_at_most(n // 2, n, p, dataset_size) + _at_most((n - 1) // 2, n, p, dataset_size)) / 2


def two_point_threshold(n: int, delta: float, dataset_size: int | None = None) -> float:
    """The gap at which `two_point_failure` is delta. No decoder can promise less."""
    delta = PROBABILITY("delta", delta)
    if dataset_size is not None and delta < 1e-10:  # the sum over D leaves out tails of 2e-15
        raise InputError(f"delta={delta} is not allowed with dataset_size: the least is 1e-10.")
    return _threshold(lambda gap: two_point_failure(gap, n, dataset_size), delta)


def uneven_two_point(n: int, delta: float, dataset_size: int | None = None) -> float:
    """Two unrelated hypotheses, the better one just short enough to lose with k of n samples."""

    def regret(k: int) -> float:
        p = _threshold(lambda p: _at_most(k, n, p, dataset_size), delta)
        return min(1, (n - k) / max(k, 1)) * p - (1 - p)

    return max(0.0, *(regret(k) for k in range(n // 2, min(n // 2 + 2, n))))


def three_point(n: int, delta: float) -> float:
    """Three unrelated hypotheses with probabilities p, (1-p)/2, (1-p)/2. The first loses ties."""

    def failure(p: float) -> float:
        k, chances = _binomial(n, p)
        return float(chances @ np.minimum(1, 2 * _cdf(n - 2 * k, n - k, 0.5)))

    return max(0.0, (3 * _threshold(failure, delta) - 1) / 2)


def spike_and_cloud(n: int, delta: float) -> float:
    """One likely hypothesis against a cloud of rare ones, whose subsets overfit the sample."""
    from scipy import special

    k = np.unique(np.linspace(0, n // 2, 2001).round())  # the most samples with which it loses
    rest, root = n - k, np.sqrt(n - k)
    p = special.betainccinv(k + 1, rest, delta)
    shared = np.clip((k - root) / np.maximum(rest - root, 1e-300), 0, 1)
    return max(0.0, float((p - shared * (1 - p)).max()))


def independent_rivals(n: int, delta: float, size: int) -> float:
    """`size` candidates with independent 0-or-1 utilities, of mean (1 + gap)/2 for the best."""

    def failure(gap: float) -> float:
        k, chances = _binomial(n, (1 + gap) / 2)
        ahead = np.minimum(_cdf(n - k - 1, n, (1 + gap) / 2), math.nextafter(1, 0))
        return float(chances @ -np.expm1((size - 1) * np.log1p(-ahead)))

    return _threshold(failure, delta)
