"""The models that the key `model` names."""

from dataclasses import dataclass
from typing import cast

import numpy as np
from numpy.random import Generator

from mbr_regret._core import Array, InputError
from mbr_regret._core.checks import FRACTION
from mbr_regret._core.options import by_name, option
from mbr_regret._core.statistics import normalised
from mbr_regret.simulate._models._model import FittedModel, Model
from mbr_regret.simulate._problem import Problem


@dataclass(frozen=True)
class Human(Model):
    """P_model is P_human."""

    name = "human"

    def distribution(self, problem: Problem, rng: Generator) -> Array:
        return problem.p_human


@dataclass(frozen=True)
class Given(Model):
    """The problem's own `p_model`."""

    name = "given"

    def distribution(self, problem: Problem, rng: Generator) -> Array:
        self._require_usable(problem)
        return cast(Array, problem.p_model)

    def _require_usable(self, problem: Problem) -> None:
        if problem.p_model is None:
            raise InputError("model=given needs p_model, and this problem has none.")


@dataclass(frozen=True)
class Perturbed(Model):
    """A model at total variation exactly `model_error` from P_human, biased as the utility sees it.

    The mass least similar to a random hypothesis is dropped, and goes in proportion to the
    hypotheses that lost none.
    """

    name, _stream = "perturbed", "perturbation"
    model_error: float = option(0.1, FRACTION, "total variation of model=perturbed")

    def distribution(self, problem: Problem, rng: Generator) -> Array:
        p, error = problem.p_human, self.model_error
        if not len(anchors := np.flatnonzero(p <= 1 - error)):
            raise InputError(
                f"model_error={error} is not allowed: no distribution is further than "
                f"{1 - p.min():.6g} from this P_human."
            )
        anchor = rng.choice(anchors, 1)
        order = np.argsort(problem._utility.rows(anchor)[0], kind="stable")
        order, lost = order[order != anchor], np.zeros(len(p))
        lost[order] = np.clip(error - (np.cumsum(p[order]) - p[order]), 0, p[order])
        share = np.where(lost == 0, p, 0)
        if not share.any():
            share[anchor] = 1
        return normalised(p - lost + error * normalised(share))


@dataclass(frozen=True)
class Empirical(FittedModel):
    """The frequencies in a D that is drawn anew in each trial (Theorem 2)."""

    name, is_empirical, _reads_dataset = "empirical", True, True

    def fit(self, problem: Problem, counts: Array) -> Array:
        return normalised(counts)

    def _fit_rows(self, problem: Problem, counts: Array, dataset_size: int) -> Array:
        return counts / dataset_size


@dataclass(frozen=True)
class EmpiricalFixed(Empirical):
    """The frequencies in one D for each replicate (Theorem 1)."""

    name, is_fresh = "empirical_fixed", False


MODELS = by_name(Human, Given, Perturbed, Empirical, EmpiricalFixed)
