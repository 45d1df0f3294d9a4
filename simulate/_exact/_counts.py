"""Trials as counts of each hypothesis: all that can occur with their probabilities, or a sample.

For problems with few hypotheses. The cost of a trial does not depend on n.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mbr_regret._core.tolerances import tied
from mbr_regret._core.types import Array, Integers, Mask
from mbr_regret.bounds._internal import binomial_window
from mbr_regret.simulate._decoders._channel import channel_scores
from mbr_regret.simulate._instance import Instance


class TooLargeError(Exception):
    """There are more outcomes than may be listed."""


@dataclass(eq=False)
class Counts:
    """`Trials` with a weight each. `rng` is None if they are enumerated."""

    instance: Instance
    weights: Array
    picks: NDArray[Any]
    modes: NDArray[Any]
    counts: Integers
    p_models: Array
    rng: Generator | None = None

    def __post_init__(self) -> None:
        self.solved, self.signed = len(self.picks), len(self.picks) if self.rng else 0

    def models(self, part: slice) -> Array:
        return self.p_models[part]

    def frequencies(self, part: slice) -> Array:
        return self.counts[part] / self.instance.setting.n

    def signed_frequencies(self, part: slice) -> Array:
        assert self.rng is not None
        positive: Array = self.rng.binomial(self.counts[part], 0.5) / self.instance.setting.n
        return 2 * positive - self.frequencies(part)

    def map_picks(self, part: slice) -> NDArray[Any]:
        return self.modes[part]


def _modes(counts: Integers) -> Mask:
    return tied(counts.astype(np.float64))


def _winners(instance: Instance, counts: Integers) -> Mask:
    """For each row of counts, the hypotheses that tie for the decoder's pick."""
    if instance.setting.decoder == "map":
        return _modes(counts)
    if channel := instance.setting.channel:
        utility, candidates = instance.decoding_utility, instance.setting.candidates
        return tied(channel_scores(channel, utility, counts.astype(np.float64), candidates))
    scores = instance.decoding_utility.expected(counts / instance.setting.n)
    return tied(
        scores if instance.setting.candidates == "all" else np.where(counts, scores, -np.inf)
    )


def sample_counts(instance: Instance, trials: int, rng: Generator) -> Counts:
    """Independent trials from NumPy's multinomial, which shares no sampler with the engine."""
    setting, p = instance.setting, instance.p_model
    models = np.broadcast_to(p, (trials, len(p)))
    if setting.is_fresh and setting.dataset_size:
        models = _multinomial(rng, setting.dataset_size, models) / setting.dataset_size
    counts = _multinomial(rng, setting.n, instance.tempered(models))
    picks, modes = (
        (ties + ties * rng.random(counts.shape)).argmax(axis=1)
        for ties in (_winners(instance, counts), _modes(counts))
    )
    return Counts(instance, np.full(trials, 1 / trials), picks, modes, counts, models, rng)


def _multinomial(rng: Generator, total: int, p: Array) -> Integers:
    """NumPy gives what rounding leaves over to the last category, which must not be impossible."""
    counts = rng.multinomial(total, p)
    stray = np.flatnonzero((p[:, -1] == 0) & (counts[:, -1] > 0))
    counts[stray, p[stray].argmax(axis=1)] += counts[stray, -1]
    counts[stray, -1] = 0
    return counts


def enumerate_counts(instance: Instance, limit: int) -> Counts:
    """Every outcome, but for binomial tails below 2e-15, unless there are over `limit` entries."""
    setting = instance.setting
    models, weights, most = instance.p_model[None], np.ones(1), limit // instance.problem.size
    if setting.is_fresh and setting.dataset_size:
        _, datasets, weights = _multinomial_law(setting.dataset_size, models, most)
        models = datasets / setting.dataset_size
    model, counts, chances = _multinomial_law(setting.n, instance.tempered(models), most)
    weights = weights[model] * chances
    winners = _winners(instance, counts)
    if winners.sum() > 4 * most:
        raise TooLargeError
    rows, picks = np.nonzero(winners)
    tied_modes = _modes(counts)
    split, modes = np.nonzero(tied_modes[rows])
    rows, picks = rows[split], picks[split]
    weights = (weights / winners.sum(axis=1) / tied_modes.sum(axis=1))[rows]
    return Counts(instance, weights, picks, modes, counts[rows], models[model[rows]])


def _multinomial_law(total: int, p: Array, most: int) -> tuple[Integers, Integers, Array]:
    """For rows of probabilities: each outcome's row, counts and chance, one binomial at a time."""
    from scipy import stats

    source, chances = np.arange(len(p)), np.ones(len(p))
    counts, left = np.zeros(p.shape, np.int64), np.full(len(p), total)
    remaining = np.cumsum(p[:, ::-1], axis=1)[:, ::-1]
    for y in np.flatnonzero(p.any(axis=0)):
        share = (p[:, y] / np.where(remaining[:, y] > 0, remaining[:, y], 1))[source]
        first, last = binomial_window(left, share)
        widths = last - first + 1
        if widths.sum() > most:
            raise TooLargeError
        parent = np.repeat(np.arange(len(source)), widths)
        drawn = np.arange(len(parent)) - (np.cumsum(widths) - widths - first)[parent]
        chances = chances[parent] * stats.binom.pmf(drawn, left[parent], share[parent])
        source, counts, left = source[parent], counts[parent], left[parent] - drawn
        counts[:, y] = drawn
    return source, counts, chances
