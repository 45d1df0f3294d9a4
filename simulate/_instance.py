"""A setting made concrete: one draw of the world, with its model and its decoding utility."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.random import Generator

from mbr_regret.bounds._checks import Array
from mbr_regret.bounds._claim import Assumption, dimension_assumptions
from mbr_regret.simulate._generators import perturbed_model, proxy_utility, temper
from mbr_regret.simulate._problem import Problem
from mbr_regret.simulate._random import generator
from mbr_regret.simulate._setting import Setting
from mbr_regret.simulate._utility import EmbeddingUtility, Utility


@dataclass(frozen=True, eq=False)
class Instance:
    """All that stays the same from trial to trial.

    `distances` remembers solved transport problems; instances of one problem may share it.
    """

    setting: Setting
    problem: Problem
    replicate: int = 0
    distances: dict[object, float] = field(default_factory=dict)

    def _generator(self, use: str, *labels: int) -> Generator:
        return generator(use, self.setting.world.seed, self.replicate, *labels)

    @property
    def utility(self) -> Utility:
        """The true utility."""
        return self.problem._utility

    @cached_property
    def decoding_utility(self) -> Utility:
        """The utility that MBR maximises."""
        if self.setting.utility_error is not None:
            return proxy_utility(self._generator("proxy"), self.utility, self.setting.utility_error)
        if self.setting.decoder == "mbr" and self.problem._proxy is not None:
            return self.problem._proxy
        return self.utility

    @cached_property
    def p_model(self) -> Array:
        """P_model before any temperature. With a fresh D, its mean over trials: P_human."""
        setting, p_human = self.setting, self.problem.p_human
        if setting.model == "given" and self.problem.p_model is not None:
            return self.problem.p_model
        if setting.model_error is not None:
            rng = self._generator("perturbation")
            return perturbed_model(rng, p_human, self.utility, setting.model_error)
        if setting.dataset_size is not None and not setting.is_fresh:
            rng, support = self._generator("dataset", setting.dataset_size), p_human > 0
            counts = np.zeros(len(p_human))
            counts[support] = rng.multinomial(setting.dataset_size, p_human[support])
            return counts / setting.dataset_size
        return p_human

    def tempered(self, p: Array) -> Array:
        """The law of the references, given P_model or rows of them."""
        if self.setting.temperature is None or self.setting.temperature_kind is None:
            return p
        return temper(p, self.setting.temperature, self.setting.temperature_kind)

    @cached_property
    def values(self) -> Array:
        """What the decoder aims at: u_h for MBR, P_human for MAP."""
        p_human = self.problem.p_human
        return p_human if self.setting.decoder == "map" else self.utility.expected(p_human)

    @cached_property
    def best(self) -> int:
        """y*; the first, if several are best."""
        return int(self.values.argmax())

    @cached_property
    def regrets(self) -> Array:
        """The regret of picking each hypothesis. Rounding in the values is no regret."""
        gaps = self.values[self.best] - self.values
        return np.where(gaps > 1e-14 * abs(self.values[self.best]), gaps, 0.0)

    @cached_property
    def assumptions(self) -> set[Assumption]:
        """The assumptions that hold here, each checked on the problem itself."""
        setting, utility, proxy = self.setting, self.utility, self.decoding_utility
        if setting.cost == "euclidean":  # |a(y) . (a' - a'')| <= |a' - a''| if |a(y)| <= 1
            smooth = isinstance(utility, EmbeddingUtility) and utility.is_short
        else:
            smooth = setting.cost == "utility" or utility.in_unit_range
        holds = {
            Assumption.UNIT_RANGE: utility.in_unit_range,
            Assumption.INNER_PRODUCT: utility.embeds_in(setting.d),
            Assumption.KERNEL: utility.is_kernel,
            Assumption.SMOOTH: smooth,
            Assumption.EMPIRICAL: setting.dataset_size is not None,
            Assumption.IDENTICAL: setting.dataset_size is None
            and np.array_equal(self.p_model, self.problem.p_human),
            Assumption.UNTEMPERED: setting.temperature is None,
            Assumption.SOFTMAX_TEMPERATURE: setting.temperature_kind == "paper",
            Assumption.TRUE_UTILITY: proxy is utility or setting.utility_error == 0,
            Assumption.PROXY_EMBEDDINGS: isinstance(proxy, EmbeddingUtility) and proxy.is_short,
        }
        return {name for name, met in holds.items() if met} | dimension_assumptions(setting.d)
