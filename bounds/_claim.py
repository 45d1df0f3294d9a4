"""What a claim is: a formula, the quantity it bounds, and the conditions it needs."""

import inspect
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

from numpy.typing import ArrayLike

from mbr_regret._core import Array
from mbr_regret._core.checks import NON_NEGATIVE, one_of
from mbr_regret.bounds._assumptions import Assumption
from mbr_regret.bounds._formula import NamedFormula
from mbr_regret.bounds._inputs import INPUTS, checked_inputs
from mbr_regret.bounds._step import Step, checked_steps

# Each quantity that a claim may bound, and its definition for the help.
BOUNDED = {
    "regret": "the regret of {}",
    "mean_regret": "the mean regret of {}",
    "sampling_term": "{}'s sampling term (u_m - u_n)(y*) + (u_n - u_m)(pick)",
    "model_term": "{}'s model term (u_h - u_m)(y*) + (u_m - u_h)(pick)",
    "mean_rademacher": "the Rademacher complexity E max_y |sum_i sign_i u(y, y_i)| / n",
    "map_utility_term": "u_h(y*) - u_h(MAP pick) - [u_m(MBR pick) - u_m(MAP pick)]",
    "mbr_probability_term": "max P_human - P_human(MBR pick)\n"
    "- [P_model(MAP pick) - P_model(MBR pick)]",
}
_SOURCES = {
    "published": '{} of Ichihara et al., "Theoretical Guarantees for Minimum Bayes\n'
    'Risk Decoding" (arXiv:2502.12685). It is as printed, and may be false: see `verify`.',
    "sound": '"{}" in the proofs of this project, docs/proofs.md.',
    "repair": '"{}" in the proofs of this project, docs/proofs.md.',
    "interpretation": "Our interpretation of {} of arXiv:2502.12685, which does not state it.",
}
PROVED_FAMILIES = ("sound", "repair")  # whose assumptions are complete
# Each line of notation is shown if its pattern occurs in the statement or the bounded quantity.
_NOTATION = {
    r"(?<![A-Za-z])L\b": "L = ln(1/delta).",
    r" s\b": "s = sqrt(1/n + 1/|D|), or 1/sqrt(n) without dataset_size.",
    "theorem|lemma|corollary|kernel_sharp|any_utility": "A claim's name stands for its value.",
    "regret of MBR": "Regret is the best expected utility under P_human minus that of the pick.",
    "regret of MAP": "Regret is the largest probability under P_human minus that of the pick.",
    r"y\*": "y* is the hypothesis with the best expected utility under P_human.",
    "u_[hm]": "u_h and u_m are the expected utility under P_human and under P_model.",
    "u_n": "u_n is the mean utility against the n references.",
}


class _InstanceDoc:
    """A `__doc__` that is the usual docstring on the class, and `_help` on an instance.

    It is lazy, so creating a claim costs nothing more and cannot fail because of its help.
    """

    def __init__(self, of_class: str | None) -> None:
        self.of_class = of_class

    def __get__(self, instance: "Claim | None", owner: type) -> str | None:
        return self.of_class if instance is None else instance._help


@dataclass(frozen=True, repr=False)
class Claim(NamedFormula):
    """An upper bound: a formula, the quantity that it bounds, and the conditions that it needs.

    Call it with its inputs as keywords; arrays broadcast. `help()` on a claim describes that
    claim. Your own goes wherever a built-in one does: `verify`, `simulate`, `tightness` and
    `bound_table`. On a command line it is `file.py:name`.

    Attributes:
        name: Its name in tables.
        formula: A function of arrays that returns the bound. Its arguments must be among the
            inputs of `bound_table`, or `coverage_gap`, `mean_coverage_gap`, `tail_gap`,
            `ranked_gap`, `mean_ranked_gap`, `map_probability` and `pick_utility`. One with a
            default is optional. A value of NaN is an error. The first line of
            its docstring is the claim's `statement`.
        source: Where it is stated.
        family: `published` (as printed in Ichihara et al., arXiv:2502.12685), `sound` (proved in
            this project), `repair` (a published claim, changed so that it is proved),
            `interpretation` (ours, of a remark in the paper), or a name of your own.
        bounded: The quantity that it bounds: `regret`, `mean_regret`, or a term of the paper's
            proofs, which `help()` on the claim defines: `sampling_term`, `model_term`,
            `mean_rademacher`, `map_utility_term` or `mbr_probability_term`.
        decoder: The decoder that it is about: `mbr`, `map`, or for `simulate` a `Decoder` of yours.
        assumptions: The conditions under which it is claimed to hold.
        scope: The assumptions without which it is about another setting altogether.
        failure: Its allowed failure probability as a multiple of delta; 0 if it allows none.
        steps: The `Step`s of its proof in order, which `explain` measures.

    Example:
        >>> mine = Claim("mine", lambda n: 2 / np.sqrt(n), assumptions=(Assumption.KERNEL,))
        >>> mine(n=[4, 100]).tolist()
        [1.0, 0.2]
        >>> mine.unmet([Assumption.KERNEL])
        []
    """

    __doc__ = cast(str, _InstanceDoc(__doc__))

    name: str
    formula: Callable[..., Array]
    source: str = ""
    family: str = "user"
    bounded: str = "regret"
    decoder: Any = "mbr"
    assumptions: tuple[Assumption, ...] = ()
    scope: tuple[Assumption, ...] = ()
    failure: float = 1.0
    steps: tuple[Step, ...] = ()

    def __post_init__(self) -> None:
        self._require_inputs_among(INPUTS)
        one_of(BOUNDED)("bounded", self.bounded)
        if isinstance(self.decoder, str):
            one_of(("mbr", "map"))("decoder", self.decoder)
        NON_NEGATIVE("failure", self.failure)
        object.__setattr__(self, "steps", checked_steps(self.name, self.steps))

    @property
    def statement(self) -> str:
        """The formula as text: the first line of its docstring."""
        return (inspect.getdoc(self.formula) or "").partition("\n")[0]

    @cached_property
    def _help(self) -> str:
        """The text of `help(claim)`. The rest of the formula's docstring ends it."""
        decoder = {"mbr": "MBR", "map": "MAP"}.get(str(self.decoder), self.decoder)
        subject = BOUNDED[self.bounded].format(decoder)
        # In a user's statement, the same letters may mean something else.
        symbols = f"{subject} {self.statement}" if self.family in _SOURCES else subject
        notation = [line for pattern, line in _NOTATION.items() if re.search(pattern, symbols)]
        arguments = [
            f"{p.name}: {INPUTS[p.name].meaning}"
            + ("" if p.default is p.empty else f" (optional, default {p.default})")
            for p in inspect.signature(self.formula).parameters.values()
        ]
        result = ["The bound, in the shape to which the arguments broadcast. Pass them by keyword."]
        if self.failure and not self.bounded.startswith("mean_"):
            multiple = "" if self.failure == 1 else f"{float(self.failure):g} "
            result.append(f"It is claimed to hold with probability at least 1 - {multiple}delta.")
        parts = [
            f"An upper bound on {subject}.",
            _section("Formula", [self.statement] if self.statement else []),
            _section("Notation", notation),
            self.source and "Source: " + _SOURCES.get(self.family, "{}").format(self.source),
            _section("Assumptions", [assumption.value for assumption in self.assumptions]),
            _section("Args", arguments),
            _section("Returns", result),
            (inspect.getdoc(self.formula) or "").partition("\n")[2].strip(),
        ]
        return "\n\n".join(filter(None, parts))

    def __repr__(self) -> str:
        formula = f": {self.statement}" if self.statement else ""
        return f"<{self.family} bound {self.name}({', '.join(self.inputs)}){formula}>"

    def unmet(self, met: Iterable[Assumption]) -> list[Assumption]:
        """Return the claim's assumptions that do not hold, in the claim's order.

        Args:
            met: The assumptions that hold.
        """
        met = set(met)
        return [assumption for assumption in self.assumptions if assumption not in met]

    def __call__(self, **inputs: ArrayLike) -> Array:
        """Check the inputs and return the bound, in the shape to which they broadcast.

        Args:
            inputs: A number or an array for each input. Inputs of other claims are ignored.
        """
        return self._evaluate(self._arguments(inputs))

    def _arguments(self, given: dict[str, ArrayLike]) -> dict[str, Array]:
        """Return the formula's arguments from `given`, as checked arrays."""
        names = [name for name in self.inputs if name in self.required or name in given]
        return checked_inputs(self.name, names, given)


def _section(title: str, lines: list[str]) -> str:
    """Return a section of a docstring, or an empty string if there are no lines."""
    return "\n    ".join([f"{title}:", *lines]) if lines else ""


def claim(
    source: str, *assumptions: Assumption, **attributes: Any
) -> Callable[[Callable[..., Array]], Claim]:
    """Return a decorator that turns a formula into a `Claim` with the same name."""

    def define(formula: Callable[..., Array]) -> Claim:
        return Claim(formula.__name__, formula, source, assumptions=assumptions, **attributes)

    return define
