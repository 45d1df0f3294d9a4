"""Measuring each step of a claim's proof on one replicate's trials."""

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mbr_regret._core import BOUND_TOLERANCE, TIE_TOLERANCE, Array, InputError
from mbr_regret._core.statistics import Interval, Tally, trials_needed
from mbr_regret.bounds import Claim, Step
from mbr_regret.bounds._internal import TERMS, Side
from mbr_regret.simulate._evaluation._comparison import bound_of
from mbr_regret.simulate._evaluation._quantities import Quantities, Quantity
from mbr_regret.simulate._explain._records import MeasuredStep
from mbr_regret.simulate._explain._terms import Terms

_LAST = Step("bound")  # the only step of a claim that lists none
_SOLVED = {"wd", "wd_temperature"}  # with a fresh D, only the first `wd_trials` have these


class _Sample(NamedTuple):
    """A side's values: one number, one for each of the first trials, or None if it has none.

    `tally` holds those that count for its quantile, and `trials_key` sets how many there are.
    """

    values: Array | None
    tally: Tally | None
    trials_key: str


class Walker:
    """Walks proofs on the trials that gave `regret`."""

    def __init__(self, regret: Tally, quantities: Quantities, terms: Terms) -> None:
        self.regret, self.quantities, self.terms = regret, quantities, terms
        self.setting = quantities.setting
        # A decoder may pick a hypothesis that only ties with the best, which fails no step.
        scale = float(np.abs(quantities.instance.values).max())
        self.tolerance = BOUND_TOLERANCE + TIE_TOLERANCE * scale

    def walk(self, claim: Claim, delta: float) -> list[MeasuredStep] | None:
        """Return what the claim bounds and then each step, or None if it does not apply here."""
        bound = bound_of(claim, delta, self.quantities)
        if bound is None:
            return None
        steps = [Step(claim.bounded, reason="What the claim bounds."), *(claim.steps or [_LAST])]
        samples = [self._subject(claim)]
        for step in steps[1:]:
            side = step._side()
            if side is None:
                samples.append(self._sample(bound, claim.inputs))
            else:
                samples.append(self._sample(self._evaluate(side, delta), side.inputs))
        failures = [(math.nan, 0), *itertools.starmap(self._failures, itertools.pairwise(samples))]
        return [
            self._measured(step, sample, delta, *failure)
            for step, sample, failure in zip(steps, samples, failures, strict=True)
        ]

    def _subject(self, claim: Claim) -> _Sample:
        values = getattr(self.quantities, claim.bounded)
        if claim.bounded == "regret":
            return _Sample(values, self.regret, "trials")
        return self._sample(values, ())

    def _sample(self, values: Array | None, inputs: tuple[str, ...]) -> _Sample:
        is_solved = self.setting.is_fresh and not _SOLVED.isdisjoint(inputs)
        key = "wd_trials" if is_solved else "term_trials"
        if values is None:  # either the key is 0, or no number of trials would define the side
            return _Sample(None, None, "" if getattr(self.setting, key) else key)
        return _Sample(values, Tally.of(values) if values.ndim else None, key)

    def _input(self, name: str, delta: float) -> Quantity:
        if name == "delta":
            return delta
        if name in TERMS:
            return self.terms.get(name)
        value: Quantity | Callable[[float], Quantity] = getattr(self.quantities, name)
        return value(delta) if callable(value) else value

    def _evaluate(self, side: Side, delta: float) -> Array | None:
        """Return the side's value, with its inputs read as a claim's are."""
        arguments = {}
        for name in side.inputs:
            is_optional = name not in side.required
            if name == "dataset_size" and is_optional and not self.setting.is_fresh:
                continue  # a fixed D is one stage
            if (value := self._input(name, delta)) is not None:
                arguments[name] = np.asarray(value, np.float64)
            elif not is_optional:
                return None
        trials = min((len(array) for array in arguments.values() if array.ndim), default=None)
        arguments = {k: a[:trials].copy() if a.ndim else a for k, a in arguments.items()}
        values = np.asarray(side._evaluate(arguments), np.float64)
        if values.shape not in ((), (trials,)):
            raise InputError(f"The formula of {side.name} must give one number for each trial.")
        return values

    def _failures(self, left: _Sample, right: _Sample) -> tuple[float, int]:
        """Return the share of trials in which left exceeds right, and how many trials show it."""
        if left.values is None or right.values is None:
            return math.nan, 0
        ceiling = right.values + self.tolerance
        if right.tally is None:
            if left.tally is None:
                return float(left.values > ceiling), 0
            return left.tally.count_above(float(ceiling)) / left.tally.size, left.tally.size
        floor = left.values
        if floor.ndim:
            floor, ceiling = floor[: len(ceiling)], ceiling[: len(floor)]
        return float(np.mean(floor > ceiling)), len(ceiling)

    def _measured(
        self, step: Step, sample: _Sample, delta: float, failure_rate: float, compared: int
    ) -> MeasuredStep:
        value = low = high = math.nan
        trials: int | None = 0
        if (tally := sample.tally) is not None:
            support = Interval(math.nan, math.nan)
            if tally is self.regret:
                support = Interval(0.0, float(self.quantities.instance.regrets.max()))
            trials = tally.size
            low, high = tally.upper_quantile_interval(delta, support)
            if trials >= trials_needed(delta):
                value = tally.upper_quantile(delta)
        elif sample.values is not None:
            value = low = high = float(sample.values)
            trials = None
        return MeasuredStep(
            name=step.name,
            reason=step.reason,
            value=value,
            low=low,
            high=high,
            trials=trials,
            failure_rate=failure_rate,
            compared=compared,
            trials_key=sample.trials_key,
        )
