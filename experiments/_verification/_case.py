"""One problem in one setting, and how a claim fares on it."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.random import Generator

from mbr_regret._core import BOUND_TOLERANCE, Array
from mbr_regret._core.statistics import Tally, binomial_interval, mean_interval
from mbr_regret.bounds import Assumption, Claim
from mbr_regret.bounds._internal import PROVED_FAMILIES
from mbr_regret.simulate import Problem
from mbr_regret.simulate._internal import (
    Counts,
    Instance,
    Quantities,
    Setting,
    TooLargeError,
    bound_of,
    enumerate_counts,
    paired,
    sample_counts,
)

_MOST_ENTRIES = 10**6  # in an exact law
_RANKED = ("ranked_gap", "mean_ranked_gap")
_LEFT_OUT = 1e-9  # relative room for the rounding of exact probabilities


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
    """How a claim fared. `closeness` is measured over bound: above 1, the bound was exceeded."""

    closeness: float
    bound: float
    measured: float
    method: str
    violation_rate: float = math.nan
    violation_rate_low: float = math.nan
    trials: int | None = None
    is_refutation: bool = False


def designs(claim: Claim) -> list[dict[str, Any]]:
    """Return the keys of each model, temperature and repair that a claim applies to.

    They follow from the claim's inputs and assumptions. A claim that says nothing of the model is
    tried with P_model = P_human.
    """
    inputs, required = set(claim.inputs), set(claim.required)
    found: list[dict[str, Any]] = []
    if "dataset_size" not in required:
        found.append({"model": "human"})
        if inputs & {"wd", "model_gap", "mmd", "tv", *_RANKED} or claim.bounded.endswith("_term"):
            found.append({"model": "given"})
    if inputs & {"dataset_size", "tail_gap", *_RANKED}:
        found.append({"model": "empirical"})
    if "wd" in inputs:
        found += [design | {"cost": "utility"} for design in found if design["model"] == "given"]
    if inputs & {"wd_temperature", "temperature_gap"}:
        # Under the discrete cost a WD for every trial is a closed form.
        kinds = ({"temperature_kind": kind, "cost": "discrete"} for kind in ("paper", "power"))
        found = [design | kind for kind in kinds for design in found]
    if Assumption.INDEPENDENT_CANDIDATES in claim.assumptions:
        found = [design | {"num_candidates": count} for design in found for count in (3, 64)]
    if Assumption.REPAIRED in claim.assumptions:
        found = [design | {"repair": "mds"} for design in found]
    return found


def takes_proxy(claim: Claim) -> bool:
    """Return whether the claim is about decoding with a proxy utility."""
    return not {"alpha_err", "embedding_error", "proxy_error"}.isdisjoint(claim.inputs)


def instance_for(proposition: Proposition, case: Case) -> Instance | None:
    """Return the case as an instance, or None if it misses an assumption of the claim."""
    keys = {"decoder": proposition.claim.decoder, "candidates": proposition.candidates, **case.keys}
    instance = Instance(Setting.of(case.problem, **keys), case.problem)
    return None if instance.unmet(proposition.claim, proposition.delta) else instance


def screen(proposition: Proposition, case: Case, trials: int, rng: Generator) -> Finding | None:
    """Return a quick estimate, which serves to choose cases and never decides a verdict."""
    if (instance := instance_for(proposition, case)) is None:
        return None
    return _assess(proposition, Quantities(sample_counts(instance, trials, rng)), alpha=None)


def confirm(
    proposition: Proposition, case: Case, trials: int, rng: Generator, alpha: float
) -> Finding | None:
    """Test the claim on the exact law if it can be listed, else on new trials at level `alpha`."""
    if (instance := instance_for(proposition, case)) is None:
        return None
    if (exact := _exact_law(instance)) and (finding := _assess(proposition, exact, alpha)):
        return finding
    return _assess(proposition, Quantities(sample_counts(instance, trials, rng)), alpha)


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
    return _assess(proposition, law, alpha=0) if law else None


def takes_dataset(claim: Claim) -> bool:
    """Return whether the claim is tried with a fresh D. A proved one is, unless it excludes it."""
    is_designed = any(design["model"] == "empirical" for design in designs(claim))
    return is_designed or claim.family in PROVED_FAMILIES


def _upper_quantile(values: Array, weights: Array, tail: float) -> float:
    order = np.argsort(-values)
    skipped = int(np.searchsorted(np.cumsum(weights[order]), tail * (1 + _LEFT_OUT), side="right"))
    return float(values[order[min(skipped, len(order) - 1)]])


def _assess(
    proposition: Proposition, quantities: Quantities, alpha: float | None
) -> Finding | None:
    counts = cast(Counts, quantities.trials)
    if (bound := bound_of(proposition.claim, proposition.delta, quantities)) is None:
        return None
    values, bound = paired(proposition.claim, bound, quantities)
    return judge(
        proposition, values, bound, counts.weights, len(values) if counts.rng else None, alpha
    )


def judge(
    proposition: Proposition,
    values: Array,
    bound: Array,
    weights: Array,
    trials: int | None,
    alpha: float | None,
) -> Finding:
    """Compare weighted values with their bound. `trials` is None for an exact law."""
    bounds = np.broadcast_to(bound, values.shape)
    method = "exact" if trials is None else "trials"
    if proposition.is_on_mean:
        measured, level = float(weights @ values), float(weights @ bounds)
        least_excess = measured - level - _LEFT_OUT
        if trials and alpha:
            error = Tally.of(values - bounds).standard_error
            least_excess = mean_interval(least_excess, error, trials, 2 * alpha).low
        closeness = measured / (max(level, 0) + BOUND_TOLERANCE)
        return Finding(
            closeness,
            level,
            measured,
            method,
            trials=trials,
            is_refutation=least_excess > BOUND_TOLERANCE,
        )
    allowed, broken = proposition.allowed, values > bounds + BOUND_TOLERANCE
    ratios = values / (np.maximum(bounds, 0) + BOUND_TOLERANCE)
    if alpha is None:  # a cautious quantile, or the search would chase its own lucky trials
        tail = allowed + 1.5 * math.sqrt(allowed * (1 - allowed) / len(values))
        return Finding(_upper_quantile(ratios, weights, tail), math.nan, math.nan, method)
    closeness = _upper_quantile(ratios, weights, allowed)
    rate = min(float(weights @ broken), 1.0)
    low = binomial_interval(int(broken.sum()), trials, 2 * alpha).low if trials else rate
    level = _upper_quantile(bounds, weights, 0.5)
    measured = _upper_quantile(values, weights, allowed)
    return Finding(
        closeness, level, measured, method, rate, low, trials, low > allowed * (1 + _LEFT_OUT)
    )
