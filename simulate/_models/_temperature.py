"""Temperature, which turns any model's P_model into the law of the references."""

from dataclasses import dataclass

import numpy as np

from mbr_regret._core import Array
from mbr_regret._core.checks import POSITIVE, one_of
from mbr_regret._core.options import Options, option
from mbr_regret._core.statistics import normalised


@dataclass(frozen=True)
class Temperature(Options):
    """`paper` is exp(P/t) normalised (Appendix G), and `power` is P^(1/t) normalised."""

    _topic = "Model"
    temperature: float | None = option(None, POSITIVE, "temperature on P_model (off)")
    temperature_kind: str | None = option(
        None, one_of(("paper", "power")), "paper for exp(P/t), or power for P^(1/t) (paper)"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("temperature_kind", (self.temperature_kind or "paper") if self else None)

    def __bool__(self) -> bool:
        return self.temperature is not None

    def __call__(self, p: Array) -> Array:
        """Return the tempered form of a distribution, or of each row of them."""
        if (t := self.temperature) is None:
            return p
        top, is_softmax = p.max(axis=-1, keepdims=True), self.temperature_kind == "paper"
        with np.errstate(over="ignore"):
            return normalised(np.exp((p - top) / t) if is_softmax else (p / top) ** (1 / t))
