"""Families of synthetic problems."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from mbr_regret._core.checks import FRACTION, NON_NEGATIVE, POSITIVE, Domain, one_of, whole
from mbr_regret._core.memory import require_memory
from mbr_regret._core.options import check_keys, key
from mbr_regret._core.parallel import serial_blas
from mbr_regret._core.seeds import generator
from mbr_regret._core.types import Array
from mbr_regret.simulate._problem import Problem
from mbr_regret.simulate._utility import MatrixUtility
from mbr_regret.simulate._worlds import _generators as make

_CONCENTRATION = Domain("a number above 0, up to 1e100", lambda x: (x > 0) & (x <= 1e100))


class _Distribution(NamedTuple):
    keys: tuple[str, ...]
    draw: Callable[["World", Generator, Array], Array]  # (world, rng, points)


class _Family(NamedTuple):
    keys: tuple[str, ...]
    draw: Callable[["World", Generator, Array, Array], Array] | None  # (..., points, P_human)
    is_kernel: bool = False


DISTRIBUTIONS = {
    "dirichlet": _Distribution(
        ("concentration",), lambda w, rng, x: rng.dirichlet(np.full(w.size, w.concentration))
    ),
    "zipf": _Distribution(("exponent",), lambda w, rng, x: make.zipf(w.size, w.exponent)),
    "uniform": _Distribution((), lambda w, rng, x: np.full(w.size, 1 / w.size)),
    "multimodal": _Distribution(
        ("modes", "mode_width"), lambda w, rng, x: make.multimodal(rng, x, w.modes, w.mode_width)
    ),
}

# A family draws a utility matrix, or has None and uses the points as embeddings.
FAMILIES = {
    "embedding": _Family(("min_norm",), None),
    "kernel": _Family(
        ("min_norm", "bandwidth"), lambda w, rng, x, p: make.gaussian_kernel(x, w.bandwidth), True
    ),
    "symmetric": _Family(("bonus",), lambda w, rng, x, p: make.symmetric_matrix(rng, p, w.bonus)),
    "asymmetric": _Family(("bonus",), lambda w, rng, x, p: make.asymmetric_matrix(rng, p, w.bonus)),
}


@dataclass(frozen=True)
class World:
    """A recipe for random problems. The default is the paper's embedding world.

    `family` is the key `world` on the command line, and the other fields are `world.size` and so
    on; docs/simulation.md defines them.
    """

    family: str = key("embedding", one_of(FAMILIES), "the kind of utility")
    size: int = key(10_000, whole(1), "number of hypotheses")
    human: str = key("dirichlet", one_of(DISTRIBUTIONS), "P_human: " + ", ".join(DISTRIBUTIONS))
    concentration: float = key(1.0, _CONCENTRATION, "of the Dirichlet; smaller is more uneven")
    exponent: float = key(1.0, NON_NEGATIVE, "of the Zipf law")
    modes: int = key(3, whole(1, 1000), "number of bumps in multimodal")
    mode_width: float = key(0.02, POSITIVE, "share of the hypotheses in a bump")
    min_norm: float | None = key(None, FRACTION, "shortest embedding (1, or 0 when d=1)")
    bandwidth: float = key(0.5, POSITIVE, "of the Gaussian kernel")
    bonus: float = key(0.1, FRACTION, "weight of P_human in a matrix utility")
    seed: int = key(0, whole(0), "seed of the world, its model and a fixed D")

    def __post_init__(self) -> None:
        check_keys(self, "world.")

    def draw(self, d: int = 4, replicate: int = 0) -> Problem:
        """One problem. Its own `p_model` is a second draw from the family of P_human."""
        d, replicate = whole(1)("d", d), whole(0)("replicate", replicate)
        require_memory(self._bytes(d), f"world.size={self.size} with d={d}")

        def rng(use: str) -> Generator:
            return generator(use, self.seed, replicate)

        family, distribution = FAMILIES[self.family], DISTRIBUTIONS[self.human]
        min_norm = float(d > 1) if self.min_norm is None else self.min_norm
        with serial_blas():
            points = make.orthant_points(rng("points"), self.size, d, min_norm)
            p_human = distribution.draw(self, rng("p_human"), points)
            p_model = distribution.draw(self, rng("p_model"), points)
            if family.draw is None:
                return Problem(p_human, embeddings=points, p_model=p_model)
            matrix = family.draw(self, rng("utility"), points, p_human)
        problem = Problem(p_human, utility=matrix, p_model=p_model)
        problem._utility = MatrixUtility(matrix, known_kernel=family.is_kernel)
        return problem

    @property
    def _has_embeddings(self) -> bool:
        return FAMILIES[self.family].draw is None

    def _bytes(self, d: int) -> int:
        return 8 * self.size * (d + 20 + (0 if self._has_embeddings else self.size))

    def _columns(self) -> dict[str, Any]:
        """The keys that have an effect in this world."""
        used = ("size", "human", *DISTRIBUTIONS[self.human].keys, *FAMILIES[self.family].keys)
        return {"world": self.family} | {f"world.{k}": getattr(self, k) for k in (*used, "seed")}
