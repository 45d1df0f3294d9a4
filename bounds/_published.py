"""The bounds of Ichihara et al., "Theoretical Guarantees for Minimum Bayes Risk Decoding"
(arXiv:2502.12685), exactly as printed, with natural logarithms and L = ln(1/delta).

Being listed here does not make a claim true.
"""

from functools import partial

import numpy as np

from mbr_regret._core import Array
from mbr_regret.bounds._assumptions import Assumption as A
from mbr_regret.bounds._claim import claim

published = partial(claim, family="published")

_PLAIN = (A.UNIT_RANGE, A.UNTEMPERED, A.TRUE_UTILITY)
_THEOREM1 = (*_PLAIN, A.INNER_PRODUCT, A.SMOOTH, A.HIGH_D)
_THEOREM2 = (*_PLAIN, A.INNER_PRODUCT, A.EMPIRICAL, A.HIGH_D)


def deviation(size: Array, delta: Array) -> Array:
    """sqrt(L / size)"""
    return np.sqrt(-np.log(delta) / size)


def complexity(n: Array, d: Array) -> Array:
    """(36 / n) sqrt(d ln d)"""
    return 36 / n * np.sqrt(d * np.log(d))


@published("Lemma 1", *_PLAIN, A.INNER_PRODUCT, A.HIGH_D, bounded="sampling_term")
def lemma1(n: Array, d: Array, delta: Array) -> Array:
    """3 sqrt(L/n) + (36/n) sqrt(d ln d)"""
    return 3 * deviation(n, delta) + complexity(n, d)


@published(
    "Appendix C", *_PLAIN, A.INNER_PRODUCT, A.LOW_D, bounded="sampling_term", scope=(A.LOW_D,)
)
def lemma1_low_d(n: Array, d: Array, delta: Array) -> Array:
    """3 sqrt(L/n) + 72 sqrt(d)/n"""
    term: Array = 72 * np.sqrt(d) / n
    return 3 * deviation(n, delta) + term


@published("Lemma 2", *_PLAIN, A.KERNEL, bounded="sampling_term")
def lemma2(n: Array, delta: Array) -> Array:
    """3 sqrt(L/n) + 2/sqrt(n)"""
    return 3 * deviation(n, delta) + 2 / np.sqrt(n)


@published("Lemma 3", *_PLAIN, A.SMOOTH, bounded="model_term", failure=0)
def lemma3(wd: Array) -> Array:
    """2 WD"""
    return 2 * wd


@published("Lemma 4", *_PLAIN, A.EMPIRICAL, bounded="model_term")
def lemma4(dataset_size: Array, delta: Array) -> Array:
    """3 sqrt(L/|D|)"""
    return 3 * deviation(dataset_size, delta)


@published("Theorem 1", *_THEOREM1)
def theorem1(n: Array, d: Array, delta: Array, wd: Array) -> Array:
    """3 sqrt(L/n) + (36/n) sqrt(d ln d) + 2 WD"""
    return lemma1.formula(n, d, delta) + 2 * wd


@published("Theorem 2", *_THEOREM2)
def theorem2(n: Array, dataset_size: Array, d: Array, delta: Array) -> Array:
    """4 sqrt(L/n) + 4 sqrt(L/|D|) + (36/n) sqrt(d ln d)"""
    return 4 * deviation(n, delta) + 4 * deviation(dataset_size, delta) + complexity(n, d)


@published("Theorem 3", *_THEOREM1, decoder="map")
def theorem3(n: Array, delta: Array, wd: Array) -> Array:
    """6 sqrt(L/n) + 2 WD"""
    return 6 * deviation(n, delta) + 2 * wd


@published("Theorem 4", *_THEOREM2, decoder="map")
def theorem4(n: Array, dataset_size: Array, delta: Array) -> Array:
    """8 sqrt(L/n) + 8 sqrt(L/|D|)"""
    return 8 * deviation(n, delta) + 8 * deviation(dataset_size, delta)


@published("Corollary 1, first form", *_THEOREM1, bounded="mean_regret")
def corollary1_wd(n: Array, d: Array, delta: Array, wd: Array) -> Array:
    """3 sqrt(L/n) + (36/n) sqrt(d ln d) + 2 WD + delta"""
    return theorem1.formula(n, d, delta, wd) + delta


@published("Corollary 1, second form", *_THEOREM2, bounded="mean_regret")
def corollary1_dataset(n: Array, dataset_size: Array, d: Array, delta: Array) -> Array:
    """4 sqrt(L/n) + (36/n) sqrt(d ln d) + 4 sqrt(L/|D|) + delta"""
    return theorem2.formula(n, dataset_size, d, delta) + delta


@published(
    "Corollary 2", A.UNIT_RANGE, A.UNTEMPERED, A.INNER_PRODUCT, A.EMPIRICAL, A.PROXY_EMBEDDINGS
)
def corollary2(n: Array, dataset_size: Array, d: Array, delta: Array, alpha_err: Array) -> Array:
    """4 sqrt(L/|D|) + 4 sqrt(L/n) + 2 d alpha_err"""
    return 4 * deviation(dataset_size, delta) + 4 * deviation(n, delta) + 2 * d * alpha_err


@published(
    "Corollary 3",
    *(A.UNIT_RANGE, A.TRUE_UTILITY, A.SOFTMAX_TEMPERATURE),
    *(A.INNER_PRODUCT, A.SMOOTH, A.EMPIRICAL, A.HIGH_D),
)
def corollary3(
    n: Array, dataset_size: Array, d: Array, delta: Array, wd_temperature: Array
) -> Array:
    """4 sqrt(L/n) + 4 sqrt(L/|D|) + (36/n) sqrt(d ln d) + WD(P_model, P_model^t)"""
    return theorem2.formula(n, dataset_size, d, delta) + wd_temperature


@published("Corollary 4", A.UNIT_RANGE, A.KERNEL, bounded="mean_rademacher", scope=(A.KERNEL,))
def corollary4(n: Array) -> Array:
    """1/sqrt(n)"""
    return 1 / np.sqrt(n)


@published("Appendix D", *_PLAIN, A.INNER_PRODUCT, A.HIGH_D, A.IDENTICAL, scope=(A.IDENTICAL,))
def identical_model(n: Array, d: Array, delta: Array) -> Array:
    """3 sqrt(L/n) + (36/n) sqrt(d ln d)"""
    return lemma1.formula(n, d, delta)


@published("Section 3.2", A.UNIT_RANGE, A.UNTEMPERED, A.IDENTICAL, A.REPAIRED, scope=(A.REPAIRED,))
def mds_repair(n: Array, delta: Array) -> Array:
    """3 sqrt(L/n) + 2/sqrt(n)

    The paper applies Lemma 2 once the utility is repaired. This is that bound, read as a
    guarantee for the true utility.
    """
    return lemma2.formula(n, delta)


# Observation 1 is printed with an O(.). These are the last explicit lines of Appendix K.1.
_observation = partial(published, failure=2.5, scope=(A.EMPIRICAL,))


def _dataset_term(dataset_size: Array, delta: Array) -> Array:
    term: Array = np.sqrt((np.log(8) - np.log(delta)) / (2 * dataset_size))
    return term


def _over(bound: Array, divisor: Array) -> Array:
    """A divisor of 0 leaves no bound; a finite stand-in keeps medians and ratios defined."""
    quotient: Array = bound / np.maximum(divisor, 1e-200)
    return quotient


@_observation("Observation 1", *_THEOREM2, A.SMALL_DELTA, bounded="map_utility_term")
def observation1(
    n: Array, dataset_size: Array, d: Array, delta: Array, map_probability: Array
) -> Array:
    """2 sqrt(ln(8/delta)/(2|D|)) + theorem2 + theorem4 / P_human(MAP pick)"""
    mbr, mode = (
        theorem2.formula(n, dataset_size, d, delta),
        theorem4.formula(n, dataset_size, delta),
    )
    return 2 * _dataset_term(dataset_size, delta) + mbr + _over(mode, map_probability)


@_observation("Appendix K.1", *_THEOREM2, A.SMALL_DELTA, bounded="mbr_probability_term")
def observation1_map(
    n: Array, dataset_size: Array, d: Array, delta: Array, pick_utility: Array
) -> Array:
    """4 sqrt(ln(8/delta)/(2|D|)) + theorem2 / u_h(MBR pick) + theorem4"""
    mbr, mode = (
        theorem2.formula(n, dataset_size, d, delta),
        theorem4.formula(n, dataset_size, delta),
    )
    return 4 * _dataset_term(dataset_size, delta) + _over(mbr, pick_utility) + mode
