"""Which claims apply to a setting, and their bounds beside what they bound, trial by trial."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import cast

import numpy as np

from mbr_regret._core import Array
from mbr_regret.bounds import CLAIMS, Assumption, Claim
from mbr_regret.bounds._internal import PROVED_FAMILIES, numeric_assumptions
from mbr_regret.simulate._evaluation._constants import INPUTS_OF_THE_LAW
from mbr_regret.simulate._evaluation._quantities import Quantities, Quantity, Trials
from mbr_regret.simulate._instance import Instance


def subject(claim: Claim) -> str:
    """Return the quantity whose quantile or mean the claim bounds."""
    return claim.bounded.removeprefix("mean_")


def _input(name: str, delta: float, quantities: Quantities) -> Quantity:
    value = delta if name == "delta" else getattr(quantities, name)
    return value(delta) if callable(value) else value


def _applies(claim: Claim, instance: Instance, delta: float) -> bool:
    """Return whether a claim is about this decoder and this kind of model.

    A proved claim needs all its assumptions. Any other is shown even where the problem fails one,
    but not for a fitted model that does not declare what the claim needs of it.
    """
    setting = instance.setting
    needed = set(claim.assumptions if claim.family in PROVED_FAMILIES else claim.scope)
    if setting.dataset_size is not None and not setting.model.is_empirical:
        needed |= {Assumption.EMPIRICAL, Assumption.FRESH_DATASET} & set(claim.assumptions)
        if setting.is_fresh and not INPUTS_OF_THE_LAW.isdisjoint(claim.inputs):
            return False
    on_delta = {need for need, holds in numeric_assumptions(delta=delta).items() if holds}
    is_about = claim.decoder in (setting.rule, setting.decoder)
    return is_about and instance.assumptions | on_delta >= needed


def bound_of(claim: Claim, delta: float, quantities: Quantities) -> Array | None:
    """Return the claim's bound, as a number or for each trial, or None if it does not apply."""
    if not _applies(claim, quantities.instance, delta):
        return None
    arrays, is_fresh = {}, quantities.setting.is_fresh
    for name in claim.inputs:
        if name == "dataset_size" and name not in claim.required and not is_fresh:
            continue  # a fixed D is one stage
        if (value := _input(name, delta, quantities)) is not None:
            arrays[name] = np.asarray(value, dtype=np.float64)
        elif name in claim.required:
            return None
    if getattr(quantities, subject(claim)) is None:
        return None
    trials = min((len(array) for array in arrays.values() if array.ndim), default=0)
    return np.asarray(claim._evaluate({k: a[:trials] if a.ndim else a for k, a in arrays.items()}))


def paired(claim: Claim, bound: Array, quantities: Quantities) -> tuple[Array, Array]:
    """Return what the claim bounds and its bound, on the trials that have both."""
    values = getattr(quantities, subject(claim))
    return (values[: len(bound)], bound[: len(values)]) if bound.ndim else (values, bound)


def regret_bounds(
    instance: Instance, counts: Sequence[int], delta: float, threads: int
) -> dict[Claim, Array]:
    """Return the bound at each n of every claim on regret that applies. The model has no D."""
    no_trials = cast(Trials, SimpleNamespace(instance=instance, picks=np.zeros(0, np.intp)))
    quantities = Quantities(no_trials, threads).at(counts[0])
    claims = [claim for claim in CLAIMS.values() if subject(claim) == "regret"]
    claims = [claim for claim in claims if bound_of(claim, delta, quantities) is not None]
    inputs = {name: list[Quantity]() for claim in claims for name in claim.inputs}
    for n in counts:
        quantities = quantities if n == quantities.n else quantities.at(n)
        for name, values in inputs.items():
            values.append(_input(name, delta, quantities))
    arrays = {name: np.array(each, float) for name, each in inputs.items() if each[0] is not None}
    bounds = {c: c._evaluate({k: arrays[k] for k in c.inputs if k in arrays}) for c in claims}
    return {claim: np.broadcast_to(bound, len(counts)) for claim, bound in bounds.items()}
