"""What claims bound, and the inputs of theirs that change from trial to trial."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from mbr_regret._core import Array
from mbr_regret._core.parallel import blocks, ordered_map
from mbr_regret.simulate._evaluation._constants import Constants
from mbr_regret.simulate._instance import Instance
from mbr_regret.simulate._transport._distance import distance, total_variation

# A number; an array with an entry for each of the first trials; or None if it is not defined here.
Quantity = float | Array | None


class Trials(Protocol):
    """Trials that can be looked at again. Methods give a row for each trial in `part`."""

    instance: Instance
    picks: NDArray[Any]
    solved: int  # how many of them get a WD, if D is fresh
    signed: int  # how many of them get random signs

    def models(self, part: slice) -> Array: ...
    def frequencies(self, part: slice) -> Array: ...
    def signed_frequencies(self, part: slice) -> Array: ...
    def map_picks(self, part: slice) -> NDArray[Any]: ...


class Quantities(Constants):
    """Each attribute is named as claims name it, and is computed when one first asks for it."""

    def __init__(self, trials: Trials, threads: int = 1) -> None:
        super().__init__(trials.instance, threads)
        self.trials, self.picks = trials, trials.picks

    def _per_trial(
        self, measure: Callable[[slice], Array], count: int | None = None, block: int | None = None
    ) -> Array | None:
        count = len(self.picks) if count is None else count
        parts = blocks(count, block or 2**19 // self.size)
        return np.concatenate(list(ordered_map(measure, parts, self.threads))) if count else None

    def _distance(self, pair: Callable[[Array], tuple[Array, Array]]) -> Quantity:
        """Return WD between the two distributions that `pair` makes of P_model."""
        setting = self.setting
        if not setting.is_fresh:
            laws = pair(self.instance.p_model)
            compute = partial(distance, self.utility, *laws, setting.cost, self.threads)
            return self.instance.shared.distances.get(compute, *laws, kind=setting.cost)
        if setting.cost == "discrete":
            return self._per_trial(
                lambda part: total_variation(*pair(self.trials.models(part))), self.trials.solved
            )

        def solve(part: slice) -> Array:
            return np.array(
                [distance(self.utility, *pair(self.trials.models(part)[0]), setting.cost)]
            )

        return self._per_trial(solve, self.trials.solved, block=1)

    @cached_property
    def wd(self) -> Quantity:
        """WD(P_human, P_model)."""
        return self._distance(lambda p: (self.instance.problem.p_human, p))

    @cached_property
    def wd_temperature(self) -> Quantity:
        """WD(P_model, P_model^t)."""
        tempered = self.setting.tempered
        return self._distance(lambda p: (p, tempered(p))) if tempered else None

    @cached_property
    def temperature_gap(self) -> Quantity:
        """The most that the temperature raises a hypothesis's expected utility against y*'s."""

        def measure(part: slice) -> Array:
            models = self.trials.models(part)
            error = self.utility.expected(self.setting.tempered(models) - models)
            gaps: Array = error.max(axis=1) - error[:, self.instance.best]
            return gaps

        return self._per_trial(measure) if self.setting.tempered else None

    @cached_property
    def alpha_err(self) -> Quantity:
        """As printed: the largest |a(y) - a'(y')| over all pairs y, y' of a trial's references."""
        if (pair := self._true_and_proxy) is None:
            return None

        def measure(part: slice) -> Array:
            drawn = self.trials.frequencies(part) > 0
            names = np.packbits(drawn, axis=1)  # trials that drew the same hypotheses share a value
            _, first, places = np.unique(names.view(f"V{names.shape[1]}").ravel(), True, True)
            values = [_farthest(pair[0][y], pair[1][y]) for y in drawn[first]]
            errors: Array = np.array(values)[places]
            return errors

        return self._per_trial(measure)

    @cached_property
    def regret(self) -> Array:
        """The regret of each trial."""
        return self.instance.regrets.take(self.picks)

    def _lead(self, picks: NDArray[Any], weights: Callable[[slice], Array]) -> Any:
        """Return how far each pick is ahead of y*, over references with each trial's weights."""
        best = self.instance.best
        return self._per_trial(lambda part: self.utility.lead(picks[part], best, weights(part)))

    def _model_lead(self, picks: NDArray[Any]) -> Any:
        """Return u_m(pick) - u_m(y*)."""
        if self.setting.is_fresh:
            return self._lead(picks, self.trials.models)
        values = self.instance.values_under(self.instance.p_model)
        return values[picks] - values[self.instance.best]

    @cached_property
    def _pick_lead(self) -> Any:
        return self._model_lead(self.picks)

    @cached_property
    def _map_picks(self) -> Any:
        return self._per_trial(self.trials.map_picks)

    @cached_property
    def model_term(self) -> Quantity:
        """Delta(u_h, u_m, y*) + Delta(u_m, u_h, pick), which Lemmas 3 and 4 bound."""
        return self.regret + self._pick_lead if len(self.picks) else None

    @cached_property
    def sampling_term(self) -> Quantity:
        """Delta(u_m, u-hat, y*) + Delta(u-hat, u_m, pick), which Lemmas 1 and 2 bound."""
        lead = self._lead(self.picks, self.trials.frequencies)
        return None if lead is None else lead - self._pick_lead

    @cached_property
    def map_utility_term(self) -> Quantity:
        """u_h(y*) - u_h(MAP pick) - (u_m(MBR pick) - u_m(MAP pick)), from Observation 1."""
        if (other := self._map_picks) is None:
            return None
        term: Array = self.instance.regrets[other] - (self._pick_lead - self._model_lead(other))
        return term

    @cached_property
    def mbr_probability_term(self) -> Quantity:
        """max P_human - P_human(MBR pick) - (P_model(MAP pick) - P_model(MBR pick))."""
        p_human = self.instance.problem.p_human

        def measure(part: slice) -> Array:
            models, picks = self.trials.models(part), self.picks[part]
            rows = np.arange(len(models))
            ahead = models[rows, other[part]] - models[rows, picks]
            term: Array = p_human.max() - p_human[picks] - ahead
            return term

        other = self._map_picks
        return self._per_trial(measure)

    @cached_property
    def map_probability(self) -> Quantity:
        """P_human(MAP pick)."""
        return None if self._map_picks is None else self.instance.problem.p_human[self._map_picks]

    @cached_property
    def pick_utility(self) -> Quantity:
        """u_h(MBR pick)."""
        return self.instance.values[self.picks] if len(self.picks) else None

    @cached_property
    def rademacher(self) -> Quantity:
        """max over y of |sum_i sign_i u(y, y_i)| / n, whose mean Corollary 4 bounds (Eq. 21)."""

        def measure(part: slice) -> Array:
            sums = self.utility.expected(self.trials.signed_frequencies(part))
            largest: Array = np.abs(sums).max(axis=1)
            return largest

        return self._per_trial(measure, self.trials.signed)


def _farthest(left: Array, right: Array) -> float:
    """Return the largest distance from a row of `left` to a row of `right`."""
    squares, largest = (right**2).sum(axis=1), 0.0
    for part in blocks(len(left), 2**16 // len(right)):
        scores = left[part] @ (-2 * right.T)
        scores += squares
        partners = right[scores.argmax(axis=1)]
        largest = max(largest, float(np.linalg.norm(left[part] - partners, axis=1).max()))
    return largest
