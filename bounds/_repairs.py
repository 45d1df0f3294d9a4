"""The least change to each refuted claim that makes it true. docs/proofs.md proves each.

A repair keeps the assumptions of the printed claim, and adds to them.
"""

from collections.abc import Callable

from mbr_regret._core import Array
from mbr_regret.bounds import _published as paper
from mbr_regret.bounds._assumptions import Assumption as A
from mbr_regret.bounds._claim import Claim, claim

_COVERED = (A.SAMPLED_CANDIDATES, A.DELTA_TO_A_QUARTER)
_OVER_Y = (A.ALL_CANDIDATES, A.FRESH_DATASET, A.DELTA_TO_TWO_THIRDS)


def _repair(printed: Claim, *added: A) -> Callable[[Callable[..., Array]], Claim]:
    """Return a decorator that makes a formula a claim about the same quantity as `printed`."""
    same = {"bounded": printed.bounded, "decoder": printed.decoder, "family": "repair"}
    return claim("The least repairs", *printed.assumptions, *added, **same)


@_repair(paper.lemma4, A.INNER_PRODUCT, A.FRESH_DATASET, A.DELTA_TO_TWO_THIRDS)
def lemma4_repaired(dataset_size: Array, delta: Array) -> Array:
    """3 sqrt(L/|D|)

    Example:
        >>> print(lemma4_repaired(
        ...     dataset_size=5000, delta=0.1
        ... ).round(4))
        0.0644
    """
    return paper.lemma4.formula(dataset_size, delta)


@_repair(paper.theorem1, A.ONE_STAGE, *_COVERED)
def theorem1_repaired(n: Array, d: Array, delta: Array, wd: Array, coverage_gap: Array) -> Array:
    """theorem1 + coverage_gap

    Example:
        >>> print(theorem1_repaired(
        ...     n=500, d=4, delta=0.1, wd=0.05, coverage_gap=0.02
        ... ).round(4))
        0.4931
    """
    return paper.theorem1.formula(n, d, delta, wd) + coverage_gap


@_repair(paper.theorem2, A.FRESH_DATASET, *_COVERED)
def theorem2_repaired(
    n: Array, dataset_size: Array, d: Array, delta: Array, coverage_gap: Array
) -> Array:
    """theorem2 + coverage_gap

    Example:
        >>> print(theorem2_repaired(
        ...     n=500, dataset_size=5000, d=4, delta=0.1, coverage_gap=0.02
        ... ).round(4))
        0.5468
    """
    return paper.theorem2.formula(n, dataset_size, d, delta) + coverage_gap


@_repair(paper.theorem3, A.ONE_STAGE, A.DELTA_TO_TWO_THIRDS)
def theorem3_repaired(n: Array, delta: Array, tv: Array) -> Array:
    """6 sqrt(L/n) + 2 tv

    Example:
        >>> print(theorem3_repaired(
        ...     n=500, delta=0.1, tv=0.05
        ... ).round(4))
        0.5072
    """
    return paper.theorem3.formula(n, delta, tv)


@_repair(paper.corollary1_wd, A.ONE_STAGE, *_COVERED)
def corollary1_wd_repaired(
    n: Array, d: Array, delta: Array, wd: Array, coverage_gap: Array
) -> Array:
    """corollary1_wd + coverage_gap

    Example:
        >>> print(corollary1_wd_repaired(
        ...     n=500, d=4, delta=0.1, wd=0.05, coverage_gap=0.02
        ... ).round(4))
        0.5931
    """
    return paper.corollary1_wd.formula(n, d, delta, wd) + coverage_gap


@_repair(paper.corollary1_dataset, A.FRESH_DATASET, *_COVERED)
def corollary1_dataset_repaired(
    n: Array, dataset_size: Array, d: Array, delta: Array, coverage_gap: Array
) -> Array:
    """corollary1_dataset + coverage_gap

    Example:
        >>> print(corollary1_dataset_repaired(
        ...     n=500, dataset_size=5000, d=4, delta=0.1, coverage_gap=0.02
        ... ).round(4))
        0.6468
    """
    return paper.corollary1_dataset.formula(n, dataset_size, d, delta) + coverage_gap


@_repair(paper.corollary2, *_OVER_Y)
def corollary2_repaired(
    n: Array, dataset_size: Array, d: Array, delta: Array, embedding_error: Array
) -> Array:
    """4 sqrt(L/|D|) + 4 sqrt(L/n) + 2 d embedding_error

    Example:
        >>> print(corollary2_repaired(
        ...     n=500, dataset_size=5000, d=4, delta=0.1, embedding_error=0.01
        ... ).round(4))
        0.4373
    """
    return paper.corollary2.formula(n, dataset_size, d, delta, embedding_error)


@_repair(paper.corollary3, *_OVER_Y)
def corollary3_repaired(
    n: Array, dataset_size: Array, d: Array, delta: Array, wd_temperature: Array
) -> Array:
    """theorem2 + 2 WD(P_model, P_model^t)

    Example:
        >>> print(corollary3_repaired(
        ...     n=500, dataset_size=5000, d=4, delta=0.1, wd_temperature=0.05
        ... ).round(4))
        0.6268
    """
    return paper.corollary3.formula(n, dataset_size, d, delta, 2 * wd_temperature)
