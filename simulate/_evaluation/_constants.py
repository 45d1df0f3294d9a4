"""The inputs of bounds that an instance fixes once for all its trials."""

import copy
import math
from functools import cached_property
from typing import Self

import numpy as np

from mbr_regret._core import Array
from mbr_regret._core.parallel import blocks
from mbr_regret.bounds._internal import coverage_gap, mean_coverage_gap, tail_gap, win_chances
from mbr_regret.simulate._evaluation._ranked._ranking import Ranking, RegretTail
from mbr_regret.simulate._instance import Instance
from mbr_regret.simulate._transport._distance import total_variation
from mbr_regret.simulate._utility import EmbeddingUtility, MatrixUtility

_NEGLIGIBLE = 1e-4  # the chance that the ranked bound leaves unexamined, and counts as lost
# These need the mean law of the references, which with a fresh D only an empirical model gives.
INPUTS_OF_THE_LAW = {
    *("model_gap", "mmd", "tv", "p_max", "spread", "variance"),
    *("tail_gap", "coverage_gap", "mean_coverage_gap", "ranked_gap", "mean_ranked_gap"),
}


class Constants:
    """Each attribute is named as in `bounds._inputs`; a method takes delta; None means undefined.

    "The model" is the law of the references: P_model after any temperature, or with a fresh D
    its mean, P_human.
    """

    def __init__(self, instance: Instance, threads: int = 1) -> None:
        self.threads, self._tails = threads, dict[float, RegretTail]()
        self.instance, self.setting, self.utility = instance, instance.setting, instance.utility
        self.n, self.dataset_size = self.setting.n, self.setting.dataset_size
        self.size, self.d = instance.problem.size, self.setting.d
        self._second_stage = (self.dataset_size if self.setting.is_fresh else None) or np.inf
        self._noise = math.sqrt(1 / self.n + 1 / self._second_stage)

    def at(self, n: int) -> Self:
        """Return the same for another n, keeping all that does not depend on n."""
        other = copy.copy(self)
        other.n, other._noise, other._tails = n, math.sqrt(1 / n + 1 / self._second_stage), {}
        for name in ("_win_chances", "mean_coverage_gap", "mean_ranked_gap"):
            vars(other).pop(name, None)
        return other

    @cached_property
    def _law(self) -> Array:
        return self.setting.tempered(self.instance.p_model)

    @cached_property
    def _values(self) -> Array:
        return self.instance.values_under(self._law)

    @cached_property
    def _gaps(self) -> Array:
        return float(self._values.max()) - self._values

    @cached_property
    def model_gap(self) -> float:
        error = self._values - self.instance.values
        return float(error.max() - error[self.instance.best])

    @cached_property
    def mmd(self) -> float:
        difference = self._law - self.instance.problem.p_human
        return math.sqrt(max(float(difference @ self.instance.expected(difference)), 0))

    @cached_property
    def tv(self) -> float:
        return float(total_variation(self._law, self.instance.problem.p_human))

    @cached_property
    def p_max(self) -> float:
        return float(self._law.max())

    @cached_property
    def spread(self) -> float:
        centre = self._law @ self._values  # the mean embedding's squared length
        variance = self._law @ self.utility.diagonal - centre
        radius = min((self.utility.diagonal - 2 * self._values + centre).max(), 1)
        return math.sqrt(max(float(variance * radius), 0))

    @cached_property
    def _differences(self) -> tuple[Array, Array]:
        return self.utility.differences_from(int(self._values.argmax()), self._law)

    @cached_property
    def variance(self) -> float:
        return float(self._differences[0].max())

    @cached_property
    def _win_chances(self) -> Array:
        return win_chances(self._gaps, *self._differences, self.n, self._second_stage)

    def tail_gap(self, delta: float) -> float:
        return tail_gap(self._gaps, self._win_chances, delta)

    def coverage_gap(self, delta: float) -> float:
        return coverage_gap(self._gaps, self._law, self._noise, delta)

    @property
    def num_candidates(self) -> int | None:
        return self.setting.num_candidates

    def candidate_gap(self, delta: float) -> float | None:
        count, reshaped = self.num_candidates, self.setting.candidate_law
        if count is None or (reshaped and self.setting.is_fresh):  # its mean law is unknown
            return None
        noise = math.sqrt(1 / count + 1 / self._second_stage)
        return coverage_gap(self._gaps, reshaped(self.instance.p_model), noise, delta)

    @cached_property
    def mean_coverage_gap(self) -> float:
        return mean_coverage_gap(self._gaps, self._law, self._noise)

    def _tail(self, tiny: float) -> RegretTail:
        """Return the ranked bound, leaving a chance of `tiny` unexamined."""
        if tiny not in self._tails:
            is_map = self.setting.rule == "map"
            facts = None if is_map else self.utility, self._law, self._values, self.instance.regrets
            rankings = self.instance.shared.rankings
            ranking = rankings.get(lambda: Ranking(*facts), self._law, kind=is_map)
            m = (self.dataset_size if self.setting.is_fresh else None) or 0
            self._tails[tiny] = ranking.tail(self.n, m, tiny, self.threads)
        return self._tails[tiny]

    def ranked_gap(self, delta: float) -> float:
        return self._tail(min(_NEGLIGIBLE, delta / 100)).quantile(delta)

    @cached_property
    def mean_ranked_gap(self) -> float:
        return self._tail(_NEGLIGIBLE).mean()

    @property
    def _true_and_proxy(self) -> tuple[Array, Array] | None:
        """The true embeddings and those that the decoder sees, if there is such a proxy."""
        true, proxy = self.utility, self.instance.decoding_utility
        if isinstance(true, EmbeddingUtility) and isinstance(proxy, EmbeddingUtility):
            return None if proxy is true else (true.embeddings, proxy.embeddings)
        return None

    @cached_property
    def embedding_error(self) -> float | None:
        if (pair := self._true_and_proxy) is None:
            return None
        moves = (pair[0][b] - pair[1][b] for b in blocks(self.size, 4096))
        return max(float(np.linalg.norm(move, axis=1).max()) for move in moves)

    @cached_property
    def proxy_error(self) -> float | None:
        true, proxy = self.utility, self.instance.decoding_utility
        if proxy is true or not isinstance(true, MatrixUtility):
            return None
        return max(
            float(np.abs(true.rows(b) - proxy.rows(b)).max()) for b in blocks(self.size, 256)
        )
