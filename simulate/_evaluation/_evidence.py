"""Running one replicate's trials, and comparing each claim with them."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from mbr_regret._core import BOUND_TOLERANCE, Array
from mbr_regret._core.statistics import Tally
from mbr_regret.bounds import Claim
from mbr_regret.simulate._engine._engine import Engine
from mbr_regret.simulate._engine._replay import Replay
from mbr_regret.simulate._evaluation._comparison import bound_of, paired, subject
from mbr_regret.simulate._evaluation._quantities import Quantities
from mbr_regret.simulate._instance import Instance


@dataclass(frozen=True)
class Evidence:
    """What the trials say about one claim at one delta.

    A bound on a mean has `excess` (measured minus bound, averaged) with its standard error.
    Any other has `violations` and the probability that it allows them.
    """

    claim: str
    family: str
    bounded: str
    delta: float
    bound: float
    measured: float
    trials: int
    unmet: list[str]
    over_dataset: bool
    per_trial: bool
    allowed: float | None = None
    violations: int | None = None
    excess: float | None = None
    excess_se: float | None = None


@dataclass(frozen=True)
class Outcome:
    """One replicate of one setting. `utility_calls` is the mean over the first `term_trials`.

    `tried` names the claims that were considered, whether or not they applied.
    """

    regret: Tally
    max_regret: float
    distances: dict[str, float]
    evidence: list[Evidence]
    utility_calls: float | None
    tried: list[str]


def measure(
    instance: Instance,
    claims: Sequence[Claim],
    deltas: Sequence[float],
    threads: int,
    advance: Callable[[float], None] | None = None,
    regret: Tally | None = None,
) -> Outcome:
    """Run the trials once, and try on them every claim that applies to the setting.

    Given the `regret` of an earlier run, only the first trials are repeated, for the other terms.
    """
    setting, engine = instance.setting, Engine(instance)
    keep = max(setting.term_trials, setting.wd_trials or 0)
    picks = engine.run(keep if regret else setting.trials, threads, keep, advance)
    regret = regret or Tally.of(instance.regrets, picks.counts)
    quantities = Quantities(Replay(engine, picks.first), threads)
    evidence, used = [], set()
    for delta, claim in itertools.product(deltas, claims):
        if (bound := bound_of(claim, delta, quantities)) is not None:
            evidence.append(_try(claim, delta, bound, quantities, regret))
            used |= set(claim.inputs)
    distances: dict[str, float] = {
        name: float(np.median(getattr(quantities, name)))
        for name in ("wd", "wd_temperature")
        if name in used
    }
    calls = float(picks.calls[: setting.term_trials].mean()) if setting.term_trials else None
    return Outcome(
        regret,
        float(instance.regrets.max()),
        distances,
        evidence,
        calls,
        [claim.name for claim in claims],
    )


def _try(
    claim: Claim, delta: float, bound: Array, quantities: Quantities, regret: Tally
) -> Evidence:
    if subject(claim) == "regret" and bound.ndim == 0:
        sample, excess = regret, Tally(regret.values - bound, regret.counts)
    else:
        values, bound = paired(claim, bound, quantities)
        sample, excess = Tally.of(values), Tally.of(values - bound)
    on_mean = claim.bounded.startswith("mean_")
    allowed = min(claim.failure * delta, 1.0)
    return Evidence(
        claim=claim.name,
        family=claim.family,
        bounded=claim.bounded,
        delta=delta,
        bound=float(np.median(bound)),
        measured=sample.mean if on_mean else sample.upper_quantile(allowed),
        trials=sample.size,
        unmet=[assumption.value for assumption in quantities.instance.unmet(claim, delta)],
        over_dataset="dataset_size" in claim.required,
        per_trial=bound.ndim > 0,
        allowed=None if on_mean else allowed,
        violations=None if on_mean else excess.count_above(BOUND_TOLERANCE),
        excess=excess.mean if on_mean else None,
        excess_se=excess.standard_error if on_mean else None,
    )
