"""The trials of one instance. Any block of them can be run, or run again, on any thread."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mbr_regret._core.parallel import blocks, ordered_map
from mbr_regret._core.seeds import derive_key
from mbr_regret._core.types import Array, Indices
from mbr_regret.simulate._decoders._channel import channel_decoder
from mbr_regret.simulate._decoders._mbr import make_decoder
from mbr_regret.simulate._engine import _sampling as sampling
from mbr_regret.simulate._engine._random import Words, words
from mbr_regret.simulate._instance import Instance

_MODEL_ENTRIES = 2**16  # in a block of whole models, so that it stays in cache


class Picks(NamedTuple):
    """How often each hypothesis was picked, and the picks of the first trials in order."""

    counts: NDArray[np.int64]
    first: Indices


class Engine:
    """Draws references and decodes them.

    The key leaves out the decoder, the candidates and the utility's error, so settings that
    differ only in those see the same references and can be compared pair by pair.
    """

    def __init__(self, instance: Instance, stream: str = "trials") -> None:
        setting = self.setting = instance.setting
        self.instance = instance
        seeds = (stream, setting.seed, setting.world.seed, instance.replicate)
        law = (setting.model, setting.n, setting.dataset_size, setting.d, setting.temperature)
        self.key = np.uint64(derive_key(*seeds, *law))
        typical = instance.tempered(instance.p_model)
        self.table = sampling.alias_table(instance.p_model if setting.is_fresh else typical)
        decoding = setting.candidates, instance.decoding_utility, setting.n
        if setting.channel:
            self.decoder = channel_decoder(setting.channel, *decoding)
        else:
            self.decoder = make_decoder(setting.decoder, *decoding, typical)
        self.model_block = max(1, _MODEL_ENTRIES // instance.problem.size)
        self.tempers_each_trial = setting.is_fresh and setting.temperature is not None

    def keys(self, trials: slice) -> Words:
        """The trials' keys."""
        return words(self.key, trials.start, trials.stop)

    def models(self, keys: Words) -> Array:
        """The whole P_model of each trial, before any temperature."""
        p, size = self.instance.p_model, self.setting.dataset_size
        if size is None or not self.setting.is_fresh:
            return np.broadcast_to(p, (len(keys), len(p)))
        return self._datasets(keys, size) / size

    def _datasets(self, keys: Words, size: int) -> Array:
        slots_read = 0 if self.tempers_each_trial else self.setting.n
        return sampling.dataset_counts(self.instance.p_model, self.table, keys, slots_read, size)

    def _tempered_references(self, keys: Words, size: int) -> Indices:
        weights = self._datasets(keys, size)
        tops = weights.max(axis=1, keepdims=True)
        if 4 * tops.max() < weights.shape[1]:  # few counts occur, so temper each of them once
            levels = np.minimum(np.arange(tops.max() + 1), tops)
            sampling.weigh_counts(weights, self.instance.tempered(levels / size))
        else:
            weights = self.instance.tempered(weights / size)
        return sampling.draw_from_rows(weights, keys, self.setting.n)

    def references(self, keys: Words) -> Indices:
        """Each trial's references."""
        size = (self.setting.dataset_size if self.setting.is_fresh else None) or 0
        if not self.tempers_each_trial:
            return sampling.draw(self.table, keys, self.setting.n, size)
        parts = blocks(len(keys), self.model_block)
        return np.concatenate([self._tempered_references(keys[part], size) for part in parts])

    def picks(self, trials: slice) -> Indices:
        """Each trial's pick."""
        keys = self.keys(trials)
        return self.decoder.pick(self.references(keys), keys)

    def run(
        self,
        trials: int,
        threads: int,
        keep: int = 0,
        advance: Callable[[float], None] | None = None,
    ) -> Picks:
        """Run the first `trials` trials in flat memory, keeping the first `keep` picks.

        `advance` is told each further share of the trials that is done.
        """
        block = self.decoder.block
        if self.tempers_each_trial:
            block = min(block, 64 * self.model_block)
        counts, first = np.zeros(self.instance.problem.size, np.int64), np.empty(keep, np.uint32)
        done = 0
        for picks in ordered_map(self.picks, blocks(trials, block), threads):
            np.add.at(counts, picks, 1)
            if done < keep:
                first[done : done + len(picks)] = picks[: keep - done]
            done += len(picks)
            if advance is not None:
                advance(len(picks) / trials)
        return Picks(counts, first)
