"""What a claim is: a formula, the quantity it bounds, and the conditions it needs."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from numpy.typing import ArrayLike

from mbr_regret._core import Array
from mbr_regret._core.checks import NON_NEGATIVE, known_keys, one_of
from mbr_regret.bounds._assumptions import Assumption
from mbr_regret.bounds._inputs import INPUTS, checked_inputs

BOUNDED = (
    *("regret", "mean_regret", "sampling_term", "model_term", "mean_rademacher"),
    *("map_utility_term", "mbr_probability_term"),
)


@dataclass(frozen=True, repr=False)
class Claim:
    """An upper bound. Call it with its inputs as keywords; arrays broadcast.

    Attributes:
        name: Its name in tables.
        formula: The bound. Its arguments name its inputs; one with a default may be left out.
        source: Where it is stated.
        family: `published` (as printed), `sound` (proved in this project's docs), or your own.
        bounded: The quantity it bounds.
        decoder: The decoder that it is about: `mbr`, `map`, or for `simulate` a `Decoder` of yours.
        assumptions: What it needs in order to apply.
        scope: The assumptions without which it is about another setting altogether.
        failure: Its allowed failure probability as a multiple of delta; 0 if it allows none.
    """

    name: str
    formula: Callable[..., Array]
    source: str = ""
    family: str = "user"
    bounded: str = "regret"
    decoder: Any = "mbr"
    assumptions: tuple[Assumption, ...] = ()
    scope: tuple[Assumption, ...] = ()
    failure: float = 1.0

    def __post_init__(self) -> None:
        known_keys(self.inputs, INPUTS)
        one_of(BOUNDED)("bounded", self.bounded)
        if isinstance(self.decoder, str):
            one_of(("mbr", "map"))("decoder", self.decoder)
        NON_NEGATIVE("failure", self.failure)

    @cached_property
    def required(self) -> tuple[str, ...]:
        """The inputs that cannot be left out."""
        parameters = inspect.signature(self.formula).parameters.values()
        return tuple(p.name for p in parameters if p.default is p.empty)

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """The names of the inputs."""
        return tuple(inspect.signature(self.formula).parameters)

    @property
    def statement(self) -> str:
        """The formula as text: the first line of its docstring."""
        return (inspect.getdoc(self.formula) or "").partition("\n")[0]

    def __repr__(self) -> str:
        formula = f": {self.statement}" if self.statement else ""
        return f"<{self.family} bound {self.name}({', '.join(self.inputs)}){formula}>"

    def unmet(self, met: Iterable[Assumption]) -> list[Assumption]:
        """Its assumptions that are not among `met`."""
        met = set(met)
        return [assumption for assumption in self.assumptions if assumption not in met]

    def __call__(self, **inputs: ArrayLike) -> Array:
        return self.formula(**self._arguments(inputs))

    def _arguments(self, given: dict[str, ArrayLike]) -> dict[str, Array]:
        names = [name for name in self.inputs if name in self.required or name in given]
        return checked_inputs(self.name, names, given)


def claim(
    source: str, *assumptions: Assumption, **attributes: Any
) -> Callable[[Callable[..., Array]], Claim]:
    """Turn a formula into a `Claim` with the same name."""

    def define(formula: Callable[..., Array]) -> Claim:
        return Claim(formula.__name__, formula, source, assumptions=assumptions, **attributes)

    return define
