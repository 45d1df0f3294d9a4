"""Decoders: from a block of trials' references to each trial's pick."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mbr_regret._core.parallel import blocks
from mbr_regret._core.tolerances import TIE_TOLERANCE
from mbr_regret._core.types import Array, Indices
from mbr_regret.simulate._decoders import _scoring as scoring
from mbr_regret.simulate._engine._random import Words
from mbr_regret.simulate._utility import EmbeddingUtility, FiniteUtility

_REFERENCES = 2**18  # in a block: enough to hide Python's overhead, and they stay in cache
_SCORES = 2**20  # in a block
_PRODUCT_SPEED = 40  # entries that BLAS multiplies in the time of one scattered read


class Decoder(NamedTuple):
    """A function of (references, trial keys), and how many trials it likes at a time."""

    pick: Callable[[Indices, Words], Indices]
    block: int


def make_decoder(
    kind: str, candidates: str, utility: FiniteUtility, n: int, typical: Array
) -> Decoder:
    """A setting's decoder. `typical` is roughly the references' law, and affects only speed."""
    block = min(_REFERENCES // n, 2**15)
    if kind == "map":  # an unsampled hypothesis never wins, so the candidate set is immaterial
        return Decoder(lambda refs, keys: scoring.pick_mode(refs, keys, len(utility)), block)
    if not isinstance(utility, EmbeddingUtility):
        return _matrix_decoder(utility.matrix, candidates == "all", n, typical, block)
    embeddings = scoring.padded(utility.embeddings)
    block = min(block, _SCORES // embeddings.shape[1], max(1, 2**24 // (n * embeddings.shape[1])))
    if candidates == "all":
        return Decoder(_NearestCandidates(embeddings, typical), block)
    return Decoder(lambda refs, keys: scoring.pick_sampled(embeddings, refs, keys), block)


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
        means = scoring.mean_embeddings(self.embeddings, references)
        error = np.linalg.norm(means - self.centre, axis=1).max()
        names = self.order[: np.searchsorted(self.needs, error, side="right")]
        if 4 * len(names) > len(self.order):  # too many to be worth copying
            names, rivals = np.arange(len(self.order), dtype=np.uint32), self.embeddings
        else:
            rivals = self.embeddings[names]
        parts = blocks(len(keys), max(_SCORES // len(names), 8))
        return np.concatenate(
            [scoring.pick_best(means[b] @ rivals.T, names, keys[b]) for b in parts]
        )


def _matrix_decoder(matrix: Array, everything: bool, n: int, typical: Array, block: int) -> Decoder:
    """Score by a matrix product if a trial needs much of the matrix, else entry by entry."""
    size = len(matrix)
    distinct = float((1 - (1 - typical) ** n).sum())
    names = np.arange(size, dtype=np.uint32)

    def by_product(references: Indices, keys: Words) -> Indices:
        counts = scoring.count_references(references, size)
        scores: Any = counts @ matrix.T
        if not everything:
            scores[counts == 0] = -np.inf
        return scoring.pick_best(scores, names, keys)

    def by_entries(references: Indices, keys: Words) -> Indices:
        return scoring.pick_from_matrix(matrix, references, keys, everything)

    if size**2 < _PRODUCT_SPEED * distinct * (size if everything else distinct):
        return Decoder(by_product, min(block, max(_SCORES // 4 // size, 256)))
    return Decoder(by_entries, min(block, _SCORES // size) if everything else block)
