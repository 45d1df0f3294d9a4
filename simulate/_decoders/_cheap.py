"""Decoders that approximate MBR with fewer utility calls, and the baselines that they must beat."""

from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, final

import numpy as np

from mbr_regret._core import Array, InputError, Positions
from mbr_regret._core.checks import PROBABILITY, whole
from mbr_regret._core.options import option
from mbr_regret._core.seeds import generator
from mbr_regret.simulate._decoders import _budget_kernels as kernels
from mbr_regret.simulate._decoders._decoder import Compiled, Decoder, OnCandidates
from mbr_regret.simulate._decoders._mbr import MBR
from mbr_regret.simulate._decoders._samples import Samples
from mbr_regret.simulate._models._temperature import SHARE
from mbr_regret.simulate._tree import Tree
from mbr_regret.simulate._utility import FiniteUtility, table_of

_RESAMPLES = 8 * kernels.CHUNK


@dataclass(frozen=True)
class Budgeted(Decoder):
    """A decoder that asks for at most a share of the distinct pairs."""

    _usual_budget = 0.125
    budget: float = option(
        None, SHARE, "share of the whole matrix that a cheap decoder may ask for (1/8; pruned: 1)"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("budget", self.budget or self._usual_budget)

    def _allowed(self, samples: Samples) -> int:
        return kernels.allowance(self.budget, *samples._asked().shape)


def _view(samples: Samples) -> kernels.View:
    table = np.nan_to_num(samples._asked())
    rows, columns = (np.arange(length, dtype=np.uint32) for length in table.shape)
    return table, True, rows, columns


@dataclass(frozen=True)
class _Race(Budgeted):
    def _settings(self, n: int) -> tuple[float, kernels.Resamples, int]:
        return self.budget, np.empty((0, 0), np.float32), 0

    def scores(self, samples: Samples) -> Array:
        draws = samples._locate(1, samples.references)
        given = samples.candidate_counts, draws, samples._key, self._settings(len(draws))
        while True:  # each run gets a round further, and names the block that it lacks
            known = ~np.isnan(samples._asked())
            scores, _, rows, columns = kernels.race(_view(samples), *given, known)
            if not len(rows):
                return np.where(scores > kernels.RULED_OUT, scores, -np.inf)
            samples.utility(samples.candidates[rows], samples.distinct_references[columns])

    def _on_candidates(self, utility: FiniteUtility, n: int) -> OnCandidates:
        return partial(kernels.race_trials, *table_of(utility), self._settings(n))


@final
@dataclass(frozen=True)
class Halving(_Race):
    """Sequential halving (Jinnai and Ariu, arXiv:2401.02749).

    Each round spends an even share of the calls left on new references, and keeps the better half.
    """

    name = "halving"


@lru_cache(maxsize=4)
def resamples(n: int) -> kernels.Resamples:
    """Return bootstrap counts with a column for each resample. Those of t draws are rows t to 2t.

    Every decision uses the same ones, on its own random order of the references.
    """
    counts, size = np.zeros((2 * n, _RESAMPLES), np.float32), kernels.FIRST_REFERENCES
    while size < n:
        rng, uniform = generator("resamples", size), np.full(size, 1 / size)
        counts[size : 2 * size] = rng.multinomial(size, uniform, _RESAMPLES).T
        size *= 2
    return counts


@final
@dataclass(frozen=True)
class Pruned(_Race):
    """Confidence-based pruning (Cheng and Vlachos, arXiv:2311.14919).

    Each round doubles the references, and drops the candidates that rarely reach the leader in
    bootstrap resamples. Where the budget cannot pay for a round, the lowest means go too.
    """

    name, _usual_budget = "pruned", 1.0
    confidence: float = option(0.99, PROBABILITY, "confidence at which decoder=pruned drops one")

    def _settings(self, n: int) -> tuple[float, kernels.Resamples, int]:
        return self.budget, resamples(n), int((1 - self.confidence) * _RESAMPLES + 1e-9)


@final
@dataclass(frozen=True)
class LowRank(Budgeted):
    """Low-rank completion of entries chosen at random (Trabelsi et al., arXiv:2406.02832)."""

    name = "low_rank"
    rank: int = option(8, whole(1, 256), "rank of decoder=low_rank's completion")

    def scores(self, samples: Samples) -> Array:
        height, width = samples._asked().shape
        mask = kernels.observed(height, width, self.budget, samples._key)
        # Rows that shared their columns would make larger batches, but complete much worse.
        for candidate, columns in zip(samples.candidates, mask, strict=True):
            samples.utility([candidate], samples.distinct_references[columns])
        weights = samples.reference_counts
        return kernels.completed_means(_view(samples), mask, weights, self.rank, samples._key)

    def _on_candidates(self, utility: FiniteUtility, n: int) -> OnCandidates:
        return partial(kernels.low_rank_trials, *table_of(utility), (self.budget, self.rank))


def _distinct_so_far(drawn: Positions) -> Any:
    """Return the number of distinct hypotheses among the first 1, 2, ... draws."""
    return np.bincount(np.unique(drawn, return_index=True)[1], minlength=len(drawn)).cumsum()


@final
@dataclass(frozen=True)
class FewerReferences(Budgeted):
    """MBR with every candidate, and as many random references as the budget pays for."""

    name = "fewer_references"

    def scores(self, samples: Samples) -> Array:
        drawn = samples.rng.permutation(samples.references)
        kept = drawn[len(samples.candidates) * _distinct_so_far(drawn) <= self._allowed(samples)]
        if not len(kept):
            return samples.candidate_counts
        return np.asarray(samples.utility(samples.candidates, kept).mean(axis=1))


@final
@dataclass(frozen=True)
class FewerSamples(Budgeted):
    """MBR on the same random share of the candidates and of the references."""

    name = "fewer_samples"

    def scores(self, samples: Samples) -> Array:
        drawn = samples.rng.permutation(samples.references)
        rivals = np.repeat(samples.candidates, samples.candidate_counts.astype(np.intp))
        are_same = np.array_equal(np.sort(rivals), np.sort(drawn))
        rivals = drawn if are_same else samples.rng.permutation(rivals)
        steps = max(len(rivals), len(drawn))
        tops, sides = (np.arange(steps) * len(each) // steps for each in (rivals, drawn))
        calls = _distinct_so_far(rivals)[tops] * _distinct_so_far(drawn)[sides]
        last = int((calls <= self._allowed(samples)).sum()) - 1
        if last < 0:
            return np.where(samples.candidates == rivals[0], 0.0, -np.inf)
        kept = np.isin(samples.candidates, rivals[: tops[last] + 1])
        scores = np.full(len(kept), -np.inf)
        scores[kept] = samples.utility(samples.candidates[kept], drawn[: sides[last] + 1]).mean(1)
        return scores


_NO_AGGREGATE = (
    "decoder=aggregated needs a world with embeddings in simulate, or texts with utility=chrf in "
    "decode or compare."
)
_NO_SCORES = "decoder=rerank needs pools with a score for each sample, in decode or compare."


@final
@dataclass(frozen=True)
class Aggregated(Decoder):
    """Reference aggregation (Vamvas and Sennrich, arXiv:2402.04251), at one call a candidate."""

    name, ignores_order = "aggregated", True

    def scores(self, samples: Samples) -> Array:
        if samples._aggregate is None:
            raise InputError(_NO_AGGREGATE)
        samples._other_calls = len(samples.candidates)
        return samples._aggregate()

    def _require_world(self, has_embeddings: bool, tree: Tree | None) -> None:
        if not has_embeddings:
            raise InputError(_NO_AGGREGATE)

    def _compiled(
        self, utility: FiniteUtility, all_candidates: bool, n: int, typical: Array
    ) -> Compiled:
        exact = MBR()._compiled(utility, all_candidates, n, typical)
        return exact._replace(calls=lambda candidates, references: candidates + 0 * references)


@final
@dataclass(frozen=True)
class Rerank(Decoder):
    """The candidate with the highest of the pool's own scores. It needs no utility."""

    name, ignores_order = "rerank", True

    def scores(self, samples: Samples) -> Array:
        if samples._given_scores is None:
            raise InputError(_NO_SCORES)
        return samples._given_scores

    def _require_world(self, has_embeddings: bool, tree: Tree | None) -> None:
        raise InputError(_NO_SCORES)
