"""Temperature and truncation, which turn any model's P_model into the law of its samples."""

from dataclasses import dataclass

import numpy as np

from mbr_regret._core import Array
from mbr_regret._core.checks import FRACTION, POSITIVE, Domain, one_of, whole
from mbr_regret._core.compiled import compiled
from mbr_regret._core.options import Options, option
from mbr_regret._core.statistics import normalised
from mbr_regret.simulate._tree import Tree, conditional

SHARE = Domain("a number above 0, up to 1", lambda x: (x > 0) & (x <= 1))
_REACHED = 1 - 1e-12  # a probability that misses a threshold by rounding reaches it


@dataclass(frozen=True)
class Temperature(Options):
    """A temperature, then top-k, nucleus and epsilon truncation, each on the result of the last.

    `paper` is exp(P/t) normalised (Appendix G), and `power` is P^(1/t) normalised. With a `tree`
    all of them act on each token. It is false if it leaves every law as it is.
    """

    _topic = "Model"
    temperature: float | None = option(None, POSITIVE, "temperature on P_model (off)")
    temperature_kind: str | None = option(
        None,
        one_of(("paper", "power")),
        "paper for exp(P/t), or power for P^(1/t) (paper; power for sequences)",
    )
    top_k: int | None = option(None, whole(1), "keep the k most probable outcomes (off)")
    top_p: float | None = option(
        None, SHARE, "keep the fewest most probable outcomes whose mass reaches p (off)"
    )
    epsilon: float | None = option(
        None, FRACTION, "drop the outcomes less probable than this, but never the mode (off)"
    )
    tree: Tree | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        kind = self.temperature_kind or "paper"
        self._set("temperature_kind", None if self.temperature is None else kind)

    @property
    def truncates(self) -> bool:
        return bool(self.top_k or self.epsilon or (self.top_p or 1) < 1)

    @property
    def is_pointwise(self) -> bool:
        """Whether a hypothesis's weight depends on its own probability alone."""
        return not self.truncates and self.tree is None

    def __bool__(self) -> bool:
        return self.temperature is not None or self.truncates

    def __call__(self, p: Array) -> Array:
        """Return the law of the samples for a P_model, or for each row of them."""
        if self.tree is None or not self:
            return self._reshaped(p)
        return self.tree.law(self._reshaped(conditional(self.tree.steps(p)))).reshape(p.shape)

    def _reshaped(self, p: Array) -> Array:
        if (t := self.temperature) is not None:
            top, is_softmax = p.max(axis=-1, keepdims=True), self.temperature_kind == "paper"
            with np.errstate(over="ignore"):
                p = normalised(np.exp((p - top) / t) if is_softmax else (p / top) ** (1 / t))
        if self.top_k or (self.top_p or 1) < 1:
            p = _most_probable(p, self.top_k, self.top_p or 1)
        if self.epsilon:
            p = _at_least(p.reshape(-1, p.shape[-1]).copy(), self.epsilon).reshape(p.shape)
        return p


def _most_probable(p: Array, top_k: int | None, top_p: float) -> Array:
    """Apply top-k and then nucleus truncation. Of equally probable outcomes the first are kept."""
    order = np.argsort(-p, axis=-1, kind="stable")[..., :top_k]
    kept = normalised(np.take_along_axis(p, order, axis=-1))
    if top_p < 1:
        kept[np.cumsum(kept, axis=-1) - kept >= top_p * _REACHED] = 0
    out = np.zeros(p.shape)
    np.put_along_axis(out, order, normalised(kept), axis=-1)
    return out


@compiled
def _at_least(p: Array, epsilon: float) -> Array:
    for t in range(len(p)):
        top = total = 0.0
        for y in range(p.shape[1]):
            top = max(top, p[t, y])
        for y in range(p.shape[1]):
            p[t, y] *= p[t, y] >= min(epsilon, top) * _REACHED
            total += p[t, y]
        for y in range(p.shape[1]):
            p[t, y] /= total
    return p
