"""A decoder's picks on one source, from the first n draws of each trial."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import numpy as np
from numpy.random import Generator

from mbr_regret._core import Array, Indices, Integers, Positions
from mbr_regret._core.parallel import blocks
from mbr_regret.pools._audit._prefixes import Prefixes
from mbr_regret.pools._samples import empty_answers
from mbr_regret.pools._scored import Relation, Scored
from mbr_regret.simulate import Problem
from mbr_regret.simulate._internal import MBR, Engine, Instance, Setting, Words

_MOST_DRAWS = 2**22  # held at one time
_MOST_WORK = 4 * 10**8  # additions for a source, beyond which `affordable` gives fewer trials
_FEWEST_TRIALS = 100


def affordable(trials: int, work: int) -> int:
    """Return the trials to run, given the additions that each one takes."""
    return min(trials, max(_MOST_WORK // work, _FEWEST_TRIALS))


def random_keys(rng: Generator, trials: int) -> Words:
    """Return a key for each trial, which breaks its ties and seeds a random decoder."""
    return rng.integers(2**64, size=trials, dtype=np.uint64)


class Resampled(NamedTuple):
    """For each n, how often each candidate was picked or was the mode, and the mean calls."""

    picks: Integers
    modes: Integers
    calls: Array


@dataclass(frozen=True)
class Decider:
    """Decodes draws from a source. `setting` has its problem, its candidates and the decoder."""

    source: Scored
    setting: Setting

    @property
    def is_plain(self) -> bool:
        return isinstance(self.setting.decoder, MBR)

    @property
    def start(self) -> Array:
        """What is added to each candidate's total, so that an empty answer loses a tie at 0."""
        return np.where(empty_answers(self.source), -1.0, 0.0)

    def mbr(self, draws: Indices, counts: Sequence[int], keys: Words) -> tuple[Positions, Prefixes]:
        """Return plain MBR's row for each trial and each of these rising n, and the draws cut."""
        matrix, sampled = self.source.matrix, not self.setting.all_candidates
        prefixes = Prefixes.of(draws, counts, matrix.shape[1], keys)
        return prefixes.mbr_picks(matrix, self.start, sampled), prefixes

    def picks(self, draws: Indices, counts: Sequence[int], keys: Words) -> tuple[Positions, Array]:
        """Return the decoder's row and its utility calls, for each trial and n."""
        height = len(self.source.matrix)
        if self.is_plain:
            picks, prefixes = self.mbr(draws, counts, keys)
            rows = height if self.setting.all_candidates else prefixes.distinct
            return picks, np.asarray(rows * prefixes.distinct, float)
        picks, calls = (
            np.empty((len(keys), len(counts)), np.intp),
            np.empty((len(keys), len(counts))),
        )
        for place, n in enumerate(counts):
            setting = replace(self.setting, n=n)
            engine = Engine(Instance(setting, cast(Problem, setting.world)))
            for part in blocks(len(keys), engine.compiled.block if engine.compiled else 256):
                found = engine.decode_given(draws[part, :n].copy(), keys[part], slice(len(keys)))
                picks[part, place], calls[part, place] = found
        return picks % height, calls  # the problem may repeat rows

    def resampled(self, counts: Sequence[int], rng: Generator, with_modes: bool) -> Resampled:
        """Run the trials that draw from the pool with replacement. All n share their draws."""
        source, trials, most = self.source, self.setting.trials, max(counts)
        shape, places = (len(counts), len(source.matrix)), np.arange(len(counts))
        found = Resampled(
            np.zeros(shape, np.int64), np.zeros(shape, np.int64), np.zeros(len(counts))
        )
        for part in blocks(trials, _MOST_DRAWS // max(most, *source.matrix.shape)):
            keys = random_keys(rng, part.stop - part.start)
            draws = rng.choice(source.columns.astype(np.uint32), (len(keys), most))
            picks, calls = self.picks(draws, counts, keys)
            np.add.at(found.picks, (places, picks), 1)
            found.calls[:] += calls.sum(axis=0) / trials
            if with_modes:
                if source.relation is not Relation.SAME:
                    draws = rng.choice(source.rows.astype(np.uint32), draws.shape)
                np.add.at(
                    found.modes, (places, Prefixes.of(draws, counts, shape[1], keys).modes), 1
                )
        return found
