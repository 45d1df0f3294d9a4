"""Plain MBR, and its compiled forms for embeddings and for matrices."""

from dataclasses import dataclass
from functools import partial
from typing import Any, final

import numpy as np

from mbr_regret._core import TIE_TOLERANCE, Array, Indices
from mbr_regret._core.parallel import blocks
from mbr_regret._core.statistics import normalised
from mbr_regret.simulate._decoders import _scoring as scoring
from mbr_regret.simulate._decoders._budget_kernels import mbr_trials
from mbr_regret.simulate._decoders._decoder import Compiled, Decoder, OnCandidates
from mbr_regret.simulate._decoders._samples import Samples
from mbr_regret.simulate._engine._random import Words
from mbr_regret.simulate._utility import EmbeddingUtility, FiniteUtility, MatrixUtility, table_of

_SCORES = 2**20  # in a block
_PRODUCT_SPEED = 40  # entries that BLAS multiplies in the time of one scattered read


@final
@dataclass(frozen=True)
class MBR(Decoder):
    """The candidate with the highest mean utility over the references (Eq. 6)."""

    name, implements, ignores_order = "mbr", "mbr", True

    def scores(self, samples: Samples) -> Array:
        return samples.mean_utility()

    def _count_scores(self, utility: FiniteUtility, all_candidates: bool, counts: Array) -> Array:
        scores = utility.expected(normalised(counts))
        return scores if all_candidates else np.where(counts, scores, -np.inf)

    def _on_candidates(self, utility: FiniteUtility, n: int) -> OnCandidates:
        return partial(mbr_trials, *table_of(utility))

    def _compiled(
        self, utility: FiniteUtility, all_candidates: bool, n: int, typical: Array
    ) -> Compiled:
        block = scoring.block_of_trials(n)
        if not isinstance(utility, EmbeddingUtility):
            return _matrix_decoder(utility, all_candidates, n, typical, block)
        embeddings = scoring.padded(utility.embeddings)
        width = embeddings.shape[1]
        block = min(block, _SCORES // width, max(1, 2**24 // (n * width)))
        if all_candidates:
            return Compiled(_NearestCandidates(embeddings, typical), block)
        return Compiled(lambda refs, keys: scoring.pick_sampled(embeddings, refs, keys), block)


class _NearestCandidates:
    """MBR over all of Y for embeddings, scoring only the candidates that can win.

    Let y0 be the best candidate for the typical mean embedding m0. For a trial's mean m,
    Cauchy-Schwarz lets y reach y0's score only if gap(y) <= |a(y) - a(y0)| |m - m0|. So with
    candidates sorted by the |m - m0| that they need, a prefix holds every winner and every tie.
    """

    def __init__(self, embeddings: Array, typical: Array) -> None:
        self.embeddings = embeddings
        self.centre = typical @ embeddings
        scores = embeddings @ self.centre
        best = embeddings[scores.argmax()]
        parts = blocks(len(embeddings), _SCORES // embeddings.shape[1])
        spread = np.concatenate([np.linalg.norm(embeddings[b] - best, axis=1) for b in parts])
        slack = 2 * TIE_TOLERANCE * (np.linalg.norm(best) + spread.max()) ** 2
        gaps = scores.max() - scores - slack
        needs = np.divide(gaps, spread, out=np.zeros(len(gaps)), where=gaps > 0)
        self.order = np.argsort(needs, kind="stable").astype(np.uint32)
        self.needs = needs[self.order]

    def __call__(self, references: Indices, keys: Words) -> Indices:
        return self.pick(scoring.mean_embeddings(self.embeddings, references), keys)

    def pick(self, means: Array, keys: Words, scores_at_once: int = _SCORES) -> Indices:
        """Return the best of all Y for each trial's mean embedding."""
        error = np.linalg.norm(means - self.centre, axis=1).max()
        names = self.order[: np.searchsorted(self.needs, error, side="right")]
        if 4 * len(names) > len(self.order):  # too many to be worth copying
            names, rivals = np.arange(len(self.order), dtype=np.uint32), self.embeddings
        else:
            rivals = self.embeddings[names]
        parts = blocks(len(keys), max(scores_at_once // len(names), 8))
        return np.concatenate(
            [scoring.pick_best(means[b] @ rivals.T, names, keys[b]) for b in parts]
        )


def _matrix_decoder(
    utility: MatrixUtility, all_candidates: bool, n: int, typical: Array, block: int
) -> Compiled:
    """Score by a matrix product if a trial needs much of the matrix, else entry by entry."""
    matrix, size, symmetric = utility.matrix, len(utility), utility.known_symmetric
    distinct = float((1 - (1 - typical) ** n).sum())
    names = np.arange(size, dtype=np.uint32)

    def by_product(references: Indices, keys: Words) -> Indices:
        counts = scoring.count_references(references, size)
        scores: Any = counts @ matrix.T
        if not all_candidates:
            scores[counts == 0] = -np.inf
        return scoring.pick_best(scores, names, keys)

    def by_entries(references: Indices, keys: Words) -> Indices:
        references = np.sort(references, axis=1) if symmetric else references
        return scoring.pick_from_matrix(matrix, references, keys, all_candidates, symmetric)

    if size**2 < _PRODUCT_SPEED * distinct * (size if all_candidates else distinct):
        return Compiled(by_product, min(block, max(_SCORES // 4 // size, 256)))
    return Compiled(by_entries, min(block, _SCORES // size) if all_candidates else block)
