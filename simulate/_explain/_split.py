"""Running the trials of `simulate`, and splitting each one's regret in three."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from mbr_regret._core import Array, Indices
from mbr_regret._core.parallel import blocks, ordered_map
from mbr_regret._core.statistics import Tally
from mbr_regret.simulate._engine._engine import Engine
from mbr_regret.simulate._explain._model_view import ModelView
from mbr_regret.simulate._explain._records import PARTS, Mean


class Split(NamedTuple):
    """The regret of all trials, its parts by name, and the picks of the first trials."""

    regret: Tally
    parts: dict[str, Mean]
    first_picks: Indices


def _choices(engine: Engine, view: ModelView, trials: slice) -> Indices:
    """Return y_m, y_c and the pick, as three rows with a column for each trial."""
    keys, setting = engine.keys(trials), engine.setting
    choices = np.empty((3, len(keys)), np.uint32)
    candidates = None
    if setting.on_laws:  # it searches the law itself, so all of Y is open to it
        choices[2], _ = engine.decode(trials)
    else:
        references = engine.references(keys)
        choices[2], _ = engine.decode_given(references, keys)
        if not setting.all_candidates:
            candidates = engine.candidates(keys, references)
    for part in blocks(len(keys), view.block):
        listed = None if candidates is None else candidates[part]
        choices[:2, part] = view.favourites(keys[part], listed)
    return choices


def _parts(regrets: Array) -> Array:
    """Return the three parts, given the regrets of y_m, y_c and the pick along the first axis."""
    return np.diff(regrets, axis=0, prepend=0.0)


def split_regret(
    engine: Engine,
    view: ModelView,
    keep: int,
    threads: int,
    advance: Callable[[float], None] | None = None,
) -> Split:
    """Run all the trials in flat memory, and keep the first `keep` picks."""
    regrets, trials = engine.instance.regrets, engine.setting.trials
    counts, first_picks = np.zeros((3, len(regrets)), np.int64), np.empty(keep, np.uint32)
    # Squares are taken about the first trial's parts, so that a constant part has no variance.
    origin, squares, done = np.zeros(3), np.zeros(3), 0
    run = partial(_choices, engine, view)
    for choices in ordered_map(run, blocks(trials, engine.block), threads):
        parts = _parts(regrets[choices])
        if not done:
            origin = parts[:, 0].copy()
        squares += ((parts - origin[:, None]) ** 2).sum(axis=1)
        for totals, chosen in zip(counts, choices, strict=True):
            np.add.at(totals, chosen, 1)
        if done < keep:
            first_picks[done : done + choices.shape[1]] = choices[2, : keep - done]
        done += choices.shape[1]
        if advance is not None:
            advance(choices.shape[1] / trials)

    tallies = [Tally.of(regrets, totals) for totals in counts]
    means = _parts(np.array([tally.mean for tally in tallies]))
    errors = np.full(3, math.nan)
    if trials > 1:
        variances = (squares - trials * (means - origin) ** 2).clip(0) / (trials - 1)
        errors = np.sqrt(variances / trials)
    estimates = map(Mean, means.tolist(), errors.tolist())
    return Split(tallies[2], dict(zip(PARTS, estimates, strict=True)), first_picks)
