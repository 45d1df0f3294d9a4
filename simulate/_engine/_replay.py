"""The engine's first trials, drawn again for the quantities that need more than the pick."""

from collections.abc import Callable

import numpy as np

from mbr_regret._core import Array, Indices
from mbr_regret._core.parallel import blocks
from mbr_regret.simulate._decoders._scoring import count_references, pick_mode
from mbr_regret.simulate._engine._engine import Engine
from mbr_regret.simulate._engine._random import SECOND_DECODER, Words, signs
from mbr_regret.simulate._engine._sampling import tally

_SIGNED_TRIALS = 200  # each scores all of Y, and only their mean is needed


class Replay:
    """`Trials` from an engine, given the picks of its first trials."""

    def __init__(self, engine: Engine, picks: Indices) -> None:
        self.engine, self.instance, self.picks = engine, engine.instance, picks
        self.n, self.size = engine.setting.n, engine.instance.problem.size
        self.solved = min(engine.setting.wd_trials or 0, len(picks))
        self.signed = min(_SIGNED_TRIALS, len(picks))

    def _each(self, part: slice, measure: Callable[[Indices, Words], Array | Indices]) -> Array:
        keys = self.engine.keys(part)
        few = (keys[block] for block in blocks(len(keys), 2**17 // self.n))
        return np.concatenate([measure(self.engine.references(k), k) for k in few])

    def models(self, part: slice) -> Array:
        return self.engine.models(self.engine.keys(part))

    def frequencies(self, part: slice) -> Array:
        counts = self._each(part, lambda references, _: count_references(references, self.size))
        counts /= self.n
        return counts

    def signed_frequencies(self, part: slice) -> Array:
        return self._each(part, lambda refs, k: tally(refs, signs(k, self.n), self.size)) / self.n

    def map_picks(self, part: slice) -> Array:
        return self._each(part, lambda refs, k: pick_mode(refs, k ^ SECOND_DECODER, self.size))
