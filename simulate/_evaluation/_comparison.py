"""A claim's two sides, trial by trial."""

import numpy as np

from mbr_regret._core.types import Array
from mbr_regret.bounds import Claim
from mbr_regret.simulate._evaluation._quantities import Quantities, Quantity


def subject(claim: Claim) -> str:
    """The quantity whose quantile or mean the claim bounds."""
    return claim.bounded.removeprefix("mean_")


def _input(name: str, delta: float, quantities: Quantities) -> Quantity:
    value = delta if name == "delta" else getattr(quantities, name)
    return value(delta) if callable(value) else value


def bound_of(claim: Claim, delta: float, quantities: Quantities) -> Array | None:
    """The claim's bound, as a number or for each trial; None if it does not speak of the setting.

    A published claim speaks even where its assumptions fail. A sound one does not.
    """
    setting, met = quantities.setting, quantities.instance.assumptions
    needed = claim.assumptions if claim.family == "sound" else claim.scope
    if claim.decoder != setting.decoder or not met.issuperset(needed):
        return None
    arrays = {}
    for name in claim.inputs:
        if name == "dataset_size" and name not in claim.required and not setting.is_fresh:
            continue  # a fixed D is one stage
        if (value := _input(name, delta, quantities)) is not None:
            arrays[name] = np.asarray(value, dtype=np.float64)
        elif name in claim.required:
            return None
    if getattr(quantities, subject(claim)) is None:
        return None
    trials = min((len(array) for array in arrays.values() if array.ndim), default=0)
    return np.asarray(claim.formula(**{k: a[:trials] if a.ndim else a for k, a in arrays.items()}))


def paired(claim: Claim, bound: Array, quantities: Quantities) -> tuple[Array, Array]:
    """What the claim bounds and its bound, on the trials that have both."""
    values = getattr(quantities, subject(claim))
    return (values[: len(bound)], bound[: len(values)]) if bound.ndim else (values, bound)
