"""The trials of one instance. Any block of them can be run, or run again, on any thread."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from mbr_regret._core import Array, Indices, Integers
from mbr_regret._core.parallel import blocks, ordered_map
from mbr_regret._core.seeds import derive_key
from mbr_regret.simulate._decoders._decoder import OnLaws
from mbr_regret.simulate._decoders._scoring import block_of_trials, count_distinct, pick_best
from mbr_regret.simulate._engine import _sampling as sampling
from mbr_regret.simulate._engine._random import DECODER, Words, word, words
from mbr_regret.simulate._instance import Instance
from mbr_regret.simulate._models._model import FittedModel

_MODEL_ENTRIES = 2**16  # in a block of whole models, so that it stays in cache


class Picks(NamedTuple):
    """How often each hypothesis was picked; the picks and utility calls of the first trials."""

    counts: Integers
    first: Indices
    calls: Array


class Engine:
    """Draws references and decodes them.

    The key leaves out the decoder, the candidates and the utility's error, so settings that
    differ only in those see the same references and can be compared pair by pair.
    """

    def __init__(self, instance: Instance, stream: str = "trials") -> None:
        setting = self.setting = instance.setting
        self.instance = instance
        seeds = (stream, setting.seed, setting.world.seed, instance.replicate)
        temperature = setting.tempered.temperature
        law = (setting.model.name, setting.n, setting.dataset_size, setting.d, temperature)
        self.key = np.uint64(derive_key(*seeds, *law))
        typical = setting.tempered(instance.p_model)
        self.table = sampling.alias_table(instance.p_model if setting.is_fresh else typical)
        utility = instance.decoding_utility
        self.drawn = setting.n + (setting.num_candidates or 0)  # the candidates are drawn last
        self.compiled, self.candidate_table = None, self.table
        if not setting.num_candidates:
            self.compiled = setting.decoder._compiled(
                utility, setting.all_candidates, setting.n, typical
            )
        elif not setting.is_fresh:
            self.candidate_table = sampling.alias_table(setting.candidate_law(instance.p_model))
        self.on_candidates = setting.decoder._on_candidates(utility, setting.n)
        self.model_block = max(1, _MODEL_ENTRIES // instance.problem.size)
        self.reads_dataset = isinstance(setting.model, FittedModel) and setting.model._reads_dataset
        # Whether a trial must build its whole law before it can draw its references.
        self.builds_law = setting.is_fresh and (bool(setting.tempered) or not self.reads_dataset)

    @property
    def block(self) -> int:
        """The number of trials to decode at once."""
        widest = max(self.drawn, self.instance.problem.size * self.setting.all_candidates)
        block = self.compiled.block if self.compiled else min(block_of_trials(widest), 256)
        return min(block, 64 * self.model_block) if self.builds_law else block

    def keys(self, trials: slice) -> Words:
        """Return the trials' keys."""
        return words(self.key, trials.start, trials.stop)

    def models(self, keys: Words) -> Array:
        """Return the whole P_model of each trial, before any temperature."""
        p, size = self.instance.p_model, self.setting.dataset_size
        if size is None or not self.setting.is_fresh:
            return np.broadcast_to(p, (len(keys), len(p)))
        return self.instance.fitted(self._datasets(keys, size))

    def _datasets(self, keys: Words, size: int) -> Array:
        slots_read = 0 if self.builds_law else self.drawn
        return sampling.dataset_counts(self.instance.p_model, self.table, keys, slots_read, size)

    def _references_from_laws(self, keys: Words, size: int) -> Indices:
        weights = self._datasets(keys, size)
        tops = weights.max(axis=1, keepdims=True)
        if (
            self.reads_dataset
            and self.setting.tempered.is_pointwise
            and 4 * tops.max() < weights.shape[1]
        ):
            # Few counts occur, so temper each of them once.
            levels = np.minimum(np.arange(tops.max() + 1), tops)
            sampling.weigh_counts(weights, self.setting.tempered(levels / size))
        else:
            weights = self.setting.tempered(self.instance.fitted(weights))
        return sampling.draw_from_rows(weights, keys, self.setting.n)

    def references(self, keys: Words) -> Indices:
        """Return each trial's references."""
        size = (self.setting.dataset_size if self.setting.is_fresh else None) or 0
        if not self.builds_law:
            return sampling.draw(self.table, keys, self.setting.n, size)
        parts = blocks(len(keys), self.model_block)
        return np.concatenate([self._references_from_laws(keys[part], size) for part in parts])

    def candidates(self, keys: Words, references: Indices) -> Indices:
        """Return each trial's candidates. With `num_candidates` they share only P_model."""
        setting, law = self.setting, self.setting.candidate_law
        if setting.all_candidates:
            return np.tile(np.arange(self.instance.problem.size, dtype=np.uint32), (len(keys), 1))
        if not setting.num_candidates:
            return references
        if setting.is_fresh and (law or self.builds_law):
            parts = (keys[part] for part in blocks(len(keys), self.model_block))
            rows = [sampling.draw_from_rows(law(self.models(k)), k, self.drawn) for k in parts]
            drawn = np.concatenate(rows)
        else:
            size = (setting.dataset_size if setting.is_fresh else None) or 0
            drawn = sampling.draw(self.candidate_table, keys, self.drawn, size)
        return drawn[:, setting.n :].copy()

    def _search(self, scores: OnLaws, keys: Words) -> Indices:
        names = np.arange(self.instance.problem.size, dtype=np.uint32)
        parts = (keys[part] for part in blocks(len(keys), self.model_block))
        return np.concatenate(
            [pick_best(scores(self.setting.tempered(self.models(k))), names, k) for k in parts]
        )

    def decode(self, trials: slice, counted: int = 0) -> tuple[Indices, Array]:
        """Return each trial's pick, and the utility calls of those numbered below `counted`."""
        keys, head = self.keys(trials), slice(max(counted - trials.start, 0))
        if on_laws := self.setting.on_laws:
            return self._search(on_laws, keys), np.zeros(len(keys))[head]
        return self.decode_given(self.references(keys), keys, head)

    def decode_given(
        self, references: Indices, keys: Words, head: slice = slice(0)
    ) -> tuple[Indices, Array]:
        """Return the pick from each row of references, and the utility calls of the `head`."""
        size = self.instance.problem.size
        if self.compiled is None:
            given = self.candidates(keys, references), references, keys
            if self.on_candidates:
                picks, calls = self.on_candidates(*given)
            else:
                picks, calls = np.array(list(map(self._decode_one, *given))).T
            return picks.astype(np.uint32), calls[head]
        distinct = count_distinct(references[head], size) if head.stop else np.zeros(0)
        calls = self.compiled.calls(size if self.setting.all_candidates else distinct, distinct)
        return self.compiled.pick(references, keys), calls

    def _decode_one(
        self, candidates: Indices, references: Indices, key: np.uint64
    ) -> tuple[int, int]:
        """Run the plain definition. Ties are drawn as the compiled forms draw them."""
        own = np.uint64(word(key, DECODER))
        scores = self.instance.decode(
            references, lambda: np.random.default_rng(int(own)), candidates, own
        )
        names = scores.candidates.astype(np.uint32)
        return pick_best(scores.values[None], names, np.array([key]))[0], scores.calls

    def run(
        self,
        trials: int,
        threads: int,
        keep: int = 0,
        advance: Callable[[float], None] | None = None,
    ) -> Picks:
        """Run the first `trials` trials in flat memory, keeping the first `keep` picks and calls.

        `advance` is told each further share of the trials that is done.
        """
        counts, first = np.zeros(self.instance.problem.size, np.int64), np.empty(keep, np.uint32)
        done, calls = 0, np.empty(keep)
        for picks, asked in ordered_map(
            partial(self.decode, counted=keep), blocks(trials, self.block), threads
        ):
            np.add.at(counts, picks, 1)
            if done < keep:
                first[done : done + len(picks)] = picks[: keep - done]
                calls[done : done + len(picks)] = asked
            done += len(picks)
            if advance is not None:
                advance(len(picks) / trials)
        return Picks(counts, first, calls)
