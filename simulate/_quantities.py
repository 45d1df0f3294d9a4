"""What claims take as inputs and what they bound, measured on an instance's trials."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from mbr_regret.bounds._checks import Array
from mbr_regret.simulate._engine import Engine
from mbr_regret.simulate._machine import blocks, ordered_map
from mbr_regret.simulate._random import Words, signs
from mbr_regret.simulate._sampling import Indices, tally
from mbr_regret.simulate._transport import distance
from mbr_regret.simulate._utility import EmbeddingUtility

# A number; an array with an entry for each of the first trials; or None if it is not defined here.
Quantity = float | Array | None

_RADEMACHER_TRIALS = 200  # each scores all of Y, and only their mean is needed


class Quantities:
    """Each property is named as claims name it, and is computed when one first asks for it."""

    def __init__(self, engine: Engine, picks: Indices, threads: int) -> None:
        self.engine, self.picks, self.threads = engine, picks, threads
        self.instance, self.setting = engine.instance, engine.setting
        self.utility = self.instance.utility
        self.n, self.dataset_size, self.d = (
            self.setting.n,
            self.setting.dataset_size,
            self.setting.d,
        )

    def _per_trial(
        self, measure: Callable[[Words, Indices], Array], trials: int, block: int | None = None
    ) -> Array | None:
        """Replay the first trials through `measure(keys, picks)`."""
        block = block or min(self.engine.model_block, 2**16 // self.n)
        parts = ordered_map(
            lambda part: measure(self.engine.keys(part), self.picks[part]),
            blocks(trials, block),
            self.threads,
        )
        return np.concatenate(list(parts)) if trials else None

    def _distance(self, label: object, pair: Callable[[Array], tuple[Array, Array]]) -> Quantity:
        """WD between the two distributions that `pair` makes of P_model."""
        setting = self.setting
        if setting.wd_trials is not None:

            def solve(keys: Words, _: Indices) -> Array:
                pairs = map(pair, self.engine.models(keys))
                return np.array([distance(self.utility, p, q, setting.cost) for p, q in pairs])

            return self._per_trial(solve, setting.wd_trials, block=1)
        known = self.instance.distances
        name = (label, setting.model, setting.dataset_size, setting.model_error, setting.cost)
        if name not in known:
            p, q = pair(self.instance.p_model)
            known[name] = distance(self.utility, p, q, setting.cost, self.threads)
        return known[name]

    @cached_property
    def wd(self) -> Quantity:
        """WD(P_human, P_model)."""
        return self._distance("human", lambda p: (self.instance.problem.p_human, p))

    @cached_property
    def wd_temperature(self) -> Quantity:
        """WD(P_model, P_model^t)."""
        if self.setting.temperature is None:
            return None
        label = (self.setting.temperature, self.setting.temperature_kind)
        return self._distance(label, lambda p: (p, self.instance.tempered(p)))

    @cached_property
    def alpha_err(self) -> Quantity:
        """As printed: the largest |a(y) - a'(y')| over all pairs y, y' of a trial's references."""
        true, proxy = self.utility, self.instance.decoding_utility
        if proxy is true or not (
            isinstance(true, EmbeddingUtility) and isinstance(proxy, EmbeddingUtility)
        ):
            return None

        def measure(keys: Words, _: Indices) -> Array:
            samples = map(np.unique, self.engine.references(keys))
            return np.array([_farthest(true.embeddings[y], proxy.embeddings[y]) for y in samples])

        return self._per_trial(measure, self.setting.term_trials)

    @cached_property
    def regret(self) -> Array:
        """The regret of the first trials, to go with a bound that changes from trial to trial."""
        return self.instance.regrets[self.picks]

    @cached_property
    def _model_gap(self) -> Array | None:
        """u_m(y*) - u_m(pick)."""
        best = self.instance.best
        if not self.setting.is_fresh:
            values = self.utility.expected(self.instance.p_model)
            return values[best] - values[self.picks] if len(self.picks) else None
        best_row = self.utility.rows(slice(best, best + 1))

        def measure(keys: Words, picks: Indices) -> Array:
            differences = best_row - self.utility.rows(picks)
            gaps: Array = np.einsum("ty,ty->t", differences, self.engine.models(keys))
            return gaps

        return self._per_trial(measure, len(self.picks))

    @cached_property
    def model_term(self) -> Quantity:
        """Delta(u_h, u_m, y*) + Delta(u_m, u_h, pick), which Lemmas 3 and 4 bound."""
        return None if self._model_gap is None else self.regret - self._model_gap

    @cached_property
    def sampling_term(self) -> Quantity:
        """Delta(u_m, u-hat, y*) + Delta(u-hat, u_m, pick), which Lemmas 1 and 2 bound."""

        def measure(keys: Words, picks: Indices) -> Array:
            references, best = self.engine.references(keys), np.full(len(keys), self.instance.best)
            mean = self.utility.sample_mean
            return mean(picks, references) - mean(best, references)

        lead = self._per_trial(measure, len(self.picks))
        return None if lead is None or self._model_gap is None else lead + self._model_gap

    @cached_property
    def rademacher(self) -> Quantity:
        """max over y of |sum_i sign_i u(y, y_i)| / n, whose mean Corollary 4 bounds (Eq. 21)."""

        def measure(keys: Words, _: Indices) -> Array:
            weights = tally(self.engine.references(keys), signs(keys, self.n), len(self.utility))
            largest: Array = np.abs(self.utility.expected(weights)).max(axis=1) / self.n
            return largest

        trials = min(self.setting.term_trials, _RADEMACHER_TRIALS)
        return self._per_trial(measure, trials, max(1, 2**20 // max(len(self.utility), self.n)))


def _farthest(left: Array, right: Array) -> float:
    """The largest distance from a row of `left` to a row of `right`."""
    squares, largest = (right**2).sum(axis=1), 0.0
    for part in blocks(len(left), 2**16 // len(right)):
        scores = left[part] @ (-2 * right.T)
        scores += squares
        partners = right[scores.argmax(axis=1)]
        largest = max(largest, float(np.linalg.norm(left[part] - partners, axis=1).max()))
    return largest
