"""One source's human references as P_human, with its pool as P_model."""

import numpy as np

from mbr_regret._core import Array
from mbr_regret.pools._audit._geometry import mmd
from mbr_regret.pools._audit._resampling import as_problem
from mbr_regret.pools._pool import Distinct, Pool
from mbr_regret.pools._range import Range
from mbr_regret.pools._scored import Scored, informative_logprobs, model_references, text_logprobs
from mbr_regret.pools._utilities._utility import Utility
from mbr_regret.simulate import wasserstein


class HumanView:
    """The problem that has a source's human references as P_human, and its pool as P_model.

    Regret is against the pool's best member under the references, on a scale of 0 to 1; `gaps`
    holds each candidate's. A reference is never a candidate, because it would match itself.
    """

    def __init__(
        self, scored: Scored, pool: Pool, utility: Utility, span: Range, seed: int
    ) -> None:
        candidates, drawn = Distinct.of(pool.samples).texts, Distinct.of(model_references(pool))
        known, self.references = len(drawn.texts), len(pool.references)
        texts, places = Distinct.of([*drawn.texts, *pool.references])
        p_human = np.bincount(places[known:], minlength=len(texts)) / len(pool.references)
        p_model = np.bincount(drawn.places, minlength=len(texts)) / len(drawn.places)

        def against(hypotheses: list[str], references: list[str]) -> Array:
            if not (hypotheses and references):
                return np.empty((len(hypotheses), len(references)))
            return utility(hypotheses, references, pool.source)

        raw = np.hstack([scored.matrix, against(candidates, texts[known:])])
        self.extremes, matrix = (float(raw.min()), float(raw.max())), span.rescaled(raw)
        values = matrix @ p_human
        self.gaps: Array = values.max() - values
        self.problem = as_problem(matrix, p_human, seed, p_model)
        top = raw if candidates == drawn.texts else against(drawn.texts, texts)
        self.everyone = span.rescaled(np.vstack([top, against(texts[known:], texts)]))
        self.laws = p_human, p_model
        self.rows, self.logprobs = scored.rows, None
        if informative_logprobs(pool) is not None:
            logprobs, places = text_logprobs(pool)
            self.logprobs = logprobs[places]

    def distances(self) -> tuple[float, float]:
        """Return the WD and the MMD between the references and the pool."""
        assert self.problem.p_model is not None
        wd = wasserstein(self.problem, self.problem.p_human, self.problem.p_model, cost="utility")
        return wd, mmd(self.everyone, *self.laws)

    def logprob_regret(self, n: int) -> float:
        """Return the exact mean regret of the most probable of n samples. Ties go to the first."""
        if self.logprobs is None:
            return np.nan
        levels = np.unique(self.logprobs, return_inverse=True)[1]
        sizes = np.bincount(levels)
        chances = np.diff((np.cumsum(sizes) / len(levels)) ** n, prepend=0)
        return float(chances @ (np.bincount(levels, self.gaps[self.rows]) / sizes))
