"""One problem in one setting, and how a claim fares on it."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.random import Generator
from scipy import special

from mbr_regret._core import BOUND_TOLERANCE, Array
from mbr_regret._core.statistics import binomial_interval
from mbr_regret.bounds import Claim
from mbr_regret.bounds._internal import numeric_assumptions
from mbr_regret.simulate import Problem
from mbr_regret.simulate._internal import (
    Counts,
    Instance,
    Quantities,
    Setting,
    Shortage,
    TooLargeError,
    bound_of,
    enumerate_counts,
    paired,
    quantile_shortage,
    sample_counts,
)

_MOST_ENTRIES = 10**6  # in an exact law
MOST_SHARED = 64  # hypotheses in a problem whose instances and trials are kept for other claims
_LEFT_OUT = 1e-9  # relative room for the rounding of exact probabilities
_SUSPECT = 1e-3  # the level at which an excess on trials is suspect, if not yet a refutation
_STAKES = 2.0 ** -np.arange(1, 12)[:, None]  # the shares of its wealth that `_p_value` may bet


class Proposition(NamedTuple):
    """A claim for one candidate set and one delta, which is what gets a verdict."""

    claim: Claim
    candidates: str
    delta: float

    @property
    def allowed(self) -> float:
        """The failure probability that the claim allows."""
        return min(self.claim.failure * self.delta, 1.0)

    @property
    def is_on_mean(self) -> bool:
        return self.claim.bounded.startswith("mean_")

    def shortage(self, finding: "Finding") -> Shortage | None:
        """Return what a finding's trials lack for the quantile that the claim bounds."""
        if self.is_on_mean or finding.trials is None:
            return None
        return quantile_shortage(self.allowed, [finding.trials])


@dataclass(frozen=True)
class Case:
    """A problem, and the keys of `simulate` that complete its setting."""

    name: str
    problem: Problem
    keys: dict[str, Any]

    def assess(
        self, proposition: Proposition, trials: int, rng: Generator, alpha: float
    ) -> "Finding | None":
        return confirm(proposition, self, trials, rng, alpha)


@dataclass(frozen=True)
class Finding:
    """How a claim fared.

    Attributes:
        closeness: `measured` over `bound`. Above 1, the bound was exceeded.
        is_suspect: Whether trials exceeded it by more than chance would readily explain.
    """

    closeness: float
    bound: float
    measured: float
    method: str
    violation_rate: float = math.nan
    violation_rate_low: float = math.nan
    trials: int | None = None
    is_refutation: bool = False
    is_suspect: bool = False


def instance_for(proposition: Proposition, case: Case) -> Instance | None:
    """Return the case as an instance, or None if it misses an assumption of the claim."""
    keys = {"decoder": proposition.claim.decoder, "candidates": proposition.candidates, **case.keys}
    is_shared = case.problem.size <= MOST_SHARED and all(map(_is_plain, keys.values()))
    instance = (_shared_instance if is_shared else _instance)(case.problem, **keys)
    claim, delta = proposition.claim, proposition.delta
    on_delta = {need for need, holds in numeric_assumptions(delta=delta).items() if holds}
    is_in_scope = instance.assumptions | on_delta >= set(claim.scope)
    return instance if is_in_scope and not instance.unmet(claim, delta) else None


def _is_plain(value: object) -> bool:
    return isinstance(value, str | int | float | None)


def _instance(problem: Problem, **keys: Any) -> Instance:
    return Instance(Setting.of(problem, **keys), problem)


_shared_instance = lru_cache(maxsize=8192)(_instance)


def confirm(
    proposition: Proposition, case: Case, trials: int, rng: Generator, alpha: float
) -> Finding | None:
    """Test the claim on the exact law if it can be listed, else on new trials at level `alpha`."""
    if (instance := instance_for(proposition, case)) is None:
        return None
    if (exact := _exact_law(instance)) and (finding := assess_on(proposition, exact, alpha)):
        return finding
    return assess_on(proposition, Quantities(sample_counts(instance, trials, rng)), alpha)


def _exact_law(instance: Instance) -> Quantities | None:
    try:
        return Quantities(enumerate_counts(instance, _MOST_ENTRIES))
    except TooLargeError:
        return None


@lru_cache(maxsize=512)
def _shared_law(setting: Setting) -> Quantities | None:
    return _exact_law(Instance(setting, cast(Problem, setting.world)))


def assess_exactly(proposition: Proposition, case: Case) -> Finding | None:
    """Test the claim on the exact law alone, which is kept for other claims."""
    instance = instance_for(proposition, case)
    law = instance and _shared_law(instance.setting)
    return assess_on(proposition, law, alpha=0) if law else None


def upper_quantile(values: Array, weights: Array, tail: float) -> float:
    """Return the least value that a weight of at most `tail` exceeds."""
    return float(values[_place_of_quantile(values, weights, tail)])


def _place_of_quantile(values: Array, weights: Array, tail: float) -> int:
    order = np.argsort(-values)
    skipped = int(np.searchsorted(np.cumsum(weights[order]), tail * (1 + _LEFT_OUT), side="right"))
    return int(order[min(skipped, len(order) - 1)])


def assess_on(proposition: Proposition, quantities: Quantities, alpha: float) -> Finding | None:
    """Test the claim on an exact law or on trials. Return None if they lack one of its inputs."""
    counts = cast(Counts, quantities.trials)
    if (bound := bound_of(proposition.claim, proposition.delta, quantities)) is None:
        return None
    values, bound = paired(proposition.claim, bound, quantities)
    trials = len(values) if counts.rng else None
    return judge(proposition, values, bound, counts.weights, trials, alpha)


def judge(
    proposition: Proposition,
    values: Array,
    bound: Array,
    weights: Array,
    trials: int | None,
    alpha: float,
) -> Finding:
    """Compare weighted values with their bound. `trials` is None for an exact law."""
    if proposition.is_on_mean:
        return _judge_mean(values, bound, weights, trials, alpha)
    allowed, bounds = proposition.allowed, np.broadcast_to(bound, values.shape)
    broken = values > bounds + BOUND_TOLERANCE
    rate = low = suspect_low = min(float(weights @ broken), 1.0)
    if trials and broken.any():
        low = binomial_interval(int(broken.sum()), trials, 2 * alpha).low
        suspect_low = binomial_interval(int(broken.sum()), trials, 2 * _SUSPECT).low
    ratios = values / (np.maximum(bounds, 0) + BOUND_TOLERANCE)
    # If the bound changes with the trial, the outcome at the ratio's quantile stands for all.
    deciding = _place_of_quantile(ratios, weights, allowed)
    return Finding(
        closeness=float(ratios[deciding]),
        bound=float(bounds[deciding]),
        measured=float(values[deciding]),
        method="exact" if trials is None else "trials",
        violation_rate=rate,
        violation_rate_low=low,
        trials=trials,
        is_refutation=low > allowed * (1 + _LEFT_OUT),
        is_suspect=suspect_low > allowed,
    )


def _judge_mean(
    values: Array, bound: Array, weights: Array, trials: int | None, alpha: float
) -> Finding:
    measured = float(weights @ values)
    level = float(weights[weights > 0] @ bound[weights > 0]) if bound.ndim else float(bound)
    closeness = measured / (max(level, 0) + BOUND_TOLERANCE)
    limit = level + BOUND_TOLERANCE + _LEFT_OUT
    if trials is None:
        return Finding(closeness, level, measured, "exact", is_refutation=measured > limit)
    p_value = _p_value(values, limit) if measured > limit else 1.0
    return Finding(
        closeness,
        level,
        measured,
        "trials",
        trials=trials,
        # No test is valid against a bound that changes with the trial and has no known range.
        is_refutation=p_value <= alpha and not bound.ndim,
        is_suspect=p_value <= _SUSPECT,
    )


def _p_value(values: Array, limit: float) -> float:
    """Return an exact p-value for "the mean is at most the limit", for values that are at least 0.

    If that is so, the product of 1 + stake (value / limit - 1) over the trials has a mean of at
    most 1 for each stake in [0, 1], and so has its average over stakes. Markov's inequality does
    the rest.
    """
    if limit <= 0:
        return 0.0
    wealths = np.log1p(_STAKES * (values / limit - 1)).sum(axis=1)
    return math.exp(min(math.log(len(_STAKES)) - special.logsumexp(wealths), 0))
