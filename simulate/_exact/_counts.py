"""Trials as counts of each hypothesis: all that can occur with their probabilities, or a sample.

For problems with few hypotheses. The cost of a trial does not depend on n.
"""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mbr_regret._core import Array, InputError, Integers, Mask, tied
from mbr_regret._core.statistics import normalised
from mbr_regret.bounds._internal import binomial_window
from mbr_regret.simulate._decoders._decoder import Decoder
from mbr_regret.simulate._decoders._mbr import MBR
from mbr_regret.simulate._instance import Instance

_MOST_SEQUENCES = 10**5  # that a decoder's plain definition is run on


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


def _pick_chances(instance: Instance, counts: Integers) -> Array:
    """Return, for each row of reference counts, the chance that each hypothesis is picked."""
    setting, utility = instance.setting, instance.decoding_utility
    scores = setting.decoder._count_scores(utility, setting.all_candidates, counts.astype(float))
    return (
        _plain_chances(instance, counts)
        if scores is None
        else normalised(tied(scores).astype(float))
    )


def _chances_apart(instance: Instance, counts: Integers, candidates: Integers) -> Array:
    """Return `_pick_chances` where each row has its own counts of candidates."""
    decoder = instance.setting.decoder
    if isinstance(decoder, MBR):
        scores = decoder._count_scores(instance.decoding_utility, True, counts.astype(float))
        return normalised(tied(np.where(candidates, scores, -np.inf)).astype(float))
    if not decoder.ignores_order or len(counts) > _MOST_SEQUENCES:
        raise TooLargeError(" With num_candidates, the decoder must set ignores_order.")
    chances, names = np.zeros(counts.shape), np.arange(counts.shape[1])
    for row, drawn, rivals in zip(chances, counts, candidates, strict=True):
        found = instance.decode(
            names.repeat(drawn), partial(_refuse, decoder), names.repeat(rivals)
        )
        row[found.candidates] = tied(found.values)
    return normalised(chances)


def _refuse(decoder: Decoder) -> Generator:
    raise InputError(f"decoder={decoder.name} is random, so its picks cannot be enumerated.")


def _plain_chances(instance: Instance, counts: Integers) -> Array:
    """Run the decoder's plain definition on each way to draw the references.

    Given the counts, every order is equally likely, so the orders are averaged.
    """
    decoder, n = instance.setting.decoder, instance.setting.n
    rows, places = np.unique(counts, axis=0, return_inverse=True)
    support, row_of = np.flatnonzero(rows.any(axis=0)), {r.tobytes(): i for i, r in enumerate(rows)}
    draws: Iterable[Any] = (np.repeat(support, row[support]) for row in rows)
    if not decoder.ignores_order:
        if max(n, len(support) ** min(n, 64)) > _MOST_SEQUENCES:
            raise TooLargeError(" If the decoder ignores the references' order, set ignores_order.")
        draws = map(np.array, itertools.product(support, repeat=n))

    chances = np.zeros(rows.shape)
    for references in draws:
        if (
            row := row_of.get(np.bincount(references, minlength=rows.shape[1]).tobytes())
        ) is not None:
            scores = instance.decode(references, partial(_refuse, decoder))
            chances[row, scores.candidates] += normalised(tied(scores.values).astype(float))
    return normalised(chances)[places.ravel()]


def sample_counts(instance: Instance, trials: int, rng: Generator) -> Counts:
    """Draw independent trials with NumPy's multinomial, which shares no code with the engine."""
    setting, p = instance.setting, instance.p_model
    models = np.broadcast_to(p, (trials, len(p)))
    if setting.is_fresh and setting.dataset_size:
        models = instance.fitted(_multinomial(rng, setting.dataset_size, models))
    counts = _multinomial(rng, setting.n, setting.tempered(models))
    if count := setting.num_candidates:
        candidates = _multinomial(rng, count, setting.candidate_law(models))
        chances = _chances_apart(instance, counts, candidates)
    else:
        chances = _pick_chances(instance, counts)
    picks, modes = (
        (ties + ties * rng.random(counts.shape)).argmax(axis=1)
        for ties in (chances > 0, _modes(counts))
    )
    return Counts(instance, np.full(trials, 1 / trials), picks, modes, counts, models, rng)


def _multinomial(rng: Generator, total: int, p: Array) -> Integers:
    """Draw counts for each row of p, and move any that rounding gave to an impossible last one."""
    counts = rng.multinomial(total, p)
    stray = np.flatnonzero((p[:, -1] == 0) & (counts[:, -1] > 0))
    counts[stray, p[stray].argmax(axis=1)] += counts[stray, -1]
    counts[stray, -1] = 0
    return counts


def enumerate_counts(instance: Instance, limit: int) -> Counts:
    """List every outcome but binomial tails below 2e-15, or raise past `limit` entries."""
    setting = instance.setting
    models, weights, most = instance.p_model[None], np.ones(1), limit // instance.problem.size
    if setting.is_fresh and setting.dataset_size:
        _, datasets, weights = _multinomial_law(setting.dataset_size, models, most)
        models = instance.fitted(datasets)
    model, counts, chances = _multinomial_law(setting.n, setting.tempered(models), most)
    weights = weights[model] * chances
    if on_laws := setting.on_laws:
        winners = normalised(tied(on_laws(setting.tempered(models))).astype(float))[model]
    elif count := setting.num_candidates:
        laws = setting.candidate_law(models)[model]
        parent, candidates, chances = _multinomial_law(count, laws, most)
        model, counts, weights = model[parent], counts[parent], weights[parent] * chances
        winners = _chances_apart(instance, counts, candidates)
    else:
        winners = _pick_chances(instance, counts)
    if np.count_nonzero(winners) > 4 * most:
        raise TooLargeError
    rows, picks = np.nonzero(winners)
    tied_modes = _modes(counts)
    split, modes = np.nonzero(tied_modes[rows])
    rows, picks = rows[split], picks[split]
    weights = (weights / tied_modes.sum(axis=1))[rows] * winners[rows, picks]
    return Counts(instance, weights, picks, modes, counts[rows], models[model[rows]])


def _multinomial_law(total: int, p: Array, most: int) -> tuple[Integers, Integers, Array]:
    """Return each multinomial outcome's row of p, its counts and its probability."""
    from scipy import stats

    source, chances = np.arange(len(p)), np.ones(len(p))
    counts, left = np.zeros(p.shape, np.int64), np.full(len(p), total)
    remaining = np.cumsum(p[:, ::-1], axis=1)[:, ::-1]
    for y in np.flatnonzero(p.any(axis=0)):
        share = (p[:, y] / np.where(remaining[:, y] > 0, remaining[:, y], 1))[source]
        share[share < 1e-290] = 0  # SciPy's pmf overflows near the smallest float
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
