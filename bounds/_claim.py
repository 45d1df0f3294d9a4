"""What a claim is: a formula, the quantity it bounds, and the conditions it needs."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mbr_regret.bounds._checks import (
    COUNT,
    NON_NEGATIVE,
    PROBABILITY,
    Array,
    Domain,
    InputError,
    known_keys,
    whole,
)


class Assumption(Enum):
    """A condition on a problem or on how it is decoded. Each value completes "It needs ..."."""

    UNIT_RANGE = "a utility in [0, 1]"
    INNER_PRODUCT = "an inner product in d dimensions (Assumption 1)"
    KERNEL = "a positive semidefinite utility (Assumption 2)"
    SMOOTH = "a cost that dominates the utility (Assumption 3)"
    EMPIRICAL = "an empirical P_model (Assumption 4)"
    IDENTICAL = "P_model = P_human"
    HIGH_D = "d >= 4"
    LOW_D = "d < 4"
    UNTEMPERED = "references drawn without temperature"
    SOFTMAX_TEMPERATURE = "the paper's kind of temperature"
    TRUE_UTILITY = "decoding with the true utility"
    PROXY_EMBEDDINGS = "proxy embeddings of length at most 1"


def dimension_assumptions(d: int) -> set[Assumption]:
    """The conditions on d that this d meets."""
    return {Assumption.HIGH_D if d >= 4 else Assumption.LOW_D}


@dataclass(frozen=True)
class Input:
    """A quantity that formulas take, under the name of their argument."""

    domain: Domain
    meaning: str


INPUTS = {
    "n": Input(COUNT, "number of references"),
    "dataset_size": Input(COUNT, "|D|, the draws behind an empirical P_model"),
    "d": Input(whole(1), "dimension of the embeddings"),
    "delta": Input(PROBABILITY, "allowed failure probability"),
    "wd": Input(NON_NEGATIVE, "WD(P_human, P_model)"),
    "wd_temperature": Input(NON_NEGATIVE, "WD(P_model, P_model with temperature)"),
    "alpha_err": Input(NON_NEGATIVE, "the embedding error of Corollary 2"),
}


@dataclass(frozen=True)
class Claim:
    """An upper bound. Call it with its inputs as keywords; arrays broadcast.

    Attributes:
        name: Its name in tables.
        formula: The bound. Its arguments name its inputs.
        source: Where it is stated.
        family: `published` (as printed), `sound` (proved in this project's docs), or your own.
        bounded: The quantity it bounds.
        decoder: The decoder it speaks of, `mbr` or `map`.
        assumptions: What it needs in order to apply.
        scope: The assumptions without which it is about another setting altogether.
        failure: Its allowed failure probability as a multiple of delta; 0 if it allows none.
    """

    name: str
    formula: Callable[..., Array]
    source: str = ""
    family: str = "user"
    bounded: str = "regret"
    decoder: str = "mbr"
    assumptions: tuple[Assumption, ...] = ()
    scope: tuple[Assumption, ...] = ()
    failure: float = 1.0

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """The names of the inputs."""
        return tuple(inspect.signature(self.formula).parameters)

    @property
    def statement(self) -> str:
        """The formula as text: the first line of its docstring."""
        return (inspect.getdoc(self.formula) or "").partition("\n")[0]

    def unmet(self, met: Iterable[Assumption]) -> list[Assumption]:
        """Its assumptions that are not among `met`."""
        met = set(met)
        return [assumption for assumption in self.assumptions if assumption not in met]

    def __call__(self, **inputs: ArrayLike) -> Array:
        return self.formula(**checked_inputs(self.name, self.inputs, inputs))


def checked_inputs(user: str, names: Iterable[str], given: Mapping[str, Any]) -> dict[str, Array]:
    """The named inputs as arrays that broadcast. Known inputs that are not needed are ignored."""
    known_keys(given, INPUTS)
    if missing := [name for name in names if name not in given]:
        raise InputError(f"{user} needs {' and '.join(missing)}.")
    arrays = {name: INPUTS[name].domain.array(name, given[name]) for name in names}
    try:
        np.broadcast_shapes(*(array.shape for array in arrays.values()))
    except ValueError:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise InputError(f"The inputs of {user} have mismatched shapes: {shapes}.") from None
    return arrays


def claim(
    source: str, *assumptions: Assumption, **attributes: Any
) -> Callable[[Callable[..., Array]], Claim]:
    """Turn a formula into a `Claim` with the same name."""

    def define(formula: Callable[..., Array]) -> Claim:
        return Claim(formula.__name__, formula, source, assumptions=assumptions, **attributes)

    return define
