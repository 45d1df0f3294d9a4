"""A setting made concrete: one draw of the world, with its model and its decoding utility."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.random import Generator

from mbr_regret._core.seeds import generator
from mbr_regret._core.types import Array
from mbr_regret.bounds import Assumption, Claim
from mbr_regret.bounds._internal import numeric_assumptions
from mbr_regret.simulate._problem import Problem
from mbr_regret.simulate._repair import repair_utility
from mbr_regret.simulate._setting import Setting
from mbr_regret.simulate._utility import EmbeddingUtility, FiniteUtility, MatrixUtility
from mbr_regret.simulate._worlds._generators import perturbed_model, proxy_utility, temper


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
    def utility(self) -> FiniteUtility:
        """The true utility."""
        return self.problem._utility

    @cached_property
    def decoding_utility(self) -> FiniteUtility:
        """The utility that MBR maximises."""
        setting, utility = self.setting, self.utility
        if setting.utility_error is not None:
            utility = proxy_utility(self._generator("proxy"), utility, setting.utility_error)
        elif setting.decoder != "map" and self.problem._proxy is not None:
            utility = self.problem._proxy
        if setting.repair and isinstance(utility, MatrixUtility) and not utility.is_kernel:
            return MatrixUtility(repair_utility(utility.matrix), known_kernel=True)
        return utility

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

    def values_under(self, p: Array) -> Array:
        """What the decoder aims at if references follow p: expected utility, or p for MAP."""
        return p if self.setting.decoder == "map" else self.utility.expected(p)

    @cached_property
    def values(self) -> Array:
        """u_h for MBR, P_human for MAP."""
        return self.values_under(self.problem.p_human)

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
        centred = np.array_equal(self.p_model, self.problem.p_human)
        unbiased = centred and setting.temperature is None
        has_proxy = bool(setting.utility_error) or (
            setting.utility_error is None
            and setting.decoder != "map"
            and self.problem._proxy is not None
        )
        changed_by_repair = setting.repair is not None and proxy is not utility
        holds = {
            Assumption.UNIT_RANGE: utility.in_unit_range,
            Assumption.INNER_PRODUCT: utility.embeds_in(setting.d),
            Assumption.KERNEL: utility.is_kernel,
            Assumption.SMOOTH: smooth,
            Assumption.EMPIRICAL: setting.dataset_size is not None,
            Assumption.IDENTICAL: centred and setting.dataset_size is None,
            Assumption.UNBIASED: unbiased,
            Assumption.MISMATCHED: not unbiased and not setting.is_fresh,
            Assumption.KNOWN_LAW: unbiased or not setting.is_fresh,
            Assumption.ONE_STAGE: not setting.is_fresh,
            Assumption.FRESH_DATASET: setting.is_fresh,
            Assumption.ALL_CANDIDATES: setting.candidates == "all",
            Assumption.SAMPLED_CANDIDATES: setting.candidates == "sampled",
            Assumption.REPAIRED: setting.repair is not None and not has_proxy,
            Assumption.UNTEMPERED: setting.temperature is None,
            Assumption.SOFTMAX_TEMPERATURE: setting.temperature_kind == "paper",
            Assumption.TRUE_UTILITY: not (has_proxy or changed_by_repair),
            Assumption.PROXY_EMBEDDINGS: isinstance(proxy, EmbeddingUtility) and proxy.is_short,
            **numeric_assumptions(d=setting.d),
        }
        return {name for name, met in holds.items() if met}

    def unmet(self, claim: Claim, delta: float) -> list[Assumption]:
        """The claim's assumptions that do not hold here."""
        on_delta = {name for name, met in numeric_assumptions(delta=delta).items() if met}
        return claim.unmet(self.assumptions | on_delta)
