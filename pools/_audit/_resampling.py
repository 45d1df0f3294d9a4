"""A pool as P_model: the engine's problem for it, and how far resampling it can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mbr_regret._core import Array, InputError, Positions
from mbr_regret._core.checks import distinct, whole
from mbr_regret._core.parallel import serial_blas
from mbr_regret._core.seeds import generator
from mbr_regret.pools._range import Range
from mbr_regret.pools._samples import as_samples
from mbr_regret.pools._scored import Relation, Scored
from mbr_regret.simulate import Decoder, Problem, Samples
from mbr_regret.simulate._internal import DECODERS, MBR, Engine, Instance, Scores, Setting

TRUSTED_SHARE = 8  # n is trusted up to the pool's size over this; docs/audit.md has the measurement


def as_problem(matrix: Array, p_true: Array, seed: int, p_model: Array | None = None) -> Problem:
    """A square problem whose candidates are just the rows, and whose references the columns.

    Added rows repeat real ones, so y* stays the best row. Added columns have probability 0.
    """
    size = max(matrix.shape)
    rows, columns = (np.arange(size) % length for length in matrix.shape)

    def padded(p: Array) -> Array:
        return np.pad(p / p.sum(), (0, size - len(p)))

    model = None if p_model is None else padded(p_model)
    return Problem(padded(p_true), utility=matrix[np.ix_(rows, columns)], p_model=model, seed=seed)


@dataclass(frozen=True, eq=False)
class _OnPool(Decoder):
    """Shows a decoder the engine's draws from `as_problem` as `decode` would show them.

    That is with the pool's own numbers and units, and without the rows that were added.
    """

    decoder: Decoder
    whole: Samples
    all_candidates: Positions | None
    implements: str | None

    def scores(self, samples: Samples) -> Array:
        return self._scored(samples).values

    def _scored(self, samples: Samples) -> Scores:
        drawn = self.whole.distinct_references[samples.references]
        candidates = drawn if self.all_candidates is None else self.all_candidates
        return self.decoder._scored(
            Samples(candidates, drawn, self.whole.utility, lambda: samples.rng)
        )


def for_engine(decoder: Decoder, source: Scored, all_candidates: bool, span: Range) -> Decoder:
    """Return the decoder for the engine to run on `as_problem` of the source's rescaled matrix.

    Repeated rows and a shift of the utility do not change MBR's picks, so it stays compiled. So
    does any built-in decoder where neither can occur.
    """
    if isinstance(decoder, MBR) or (
        decoder.name in DECODERS and not all_candidates and not span.low
    ):
        return decoder
    return _OnPool(
        decoder, as_samples(source), source.rows if all_candidates else None, decoder.implements
    )


def pick_shares(problem: Problem, **settings: Any) -> Array:
    """How often each hypothesis is picked, when the references are drawn from `p_human`."""
    setting = Setting.of(problem, model="human", **settings)
    return Engine(Instance(setting, problem)).run(setting.trials, 1).counts / setting.trials


def resampling_bias(
    scored: Scored,
    sizes: Sequence[int],
    n: Sequence[int],
    *,
    repeats: int = 200,
    trials: int = 500,
    seed: int = 0,
) -> pd.DataFrame:
    """The mean regret that parts of a pool predict, against that of the whole pool.

    Each of `repeats` parts of each size is drawn without replacement, and resampled `trials` times.

    Returns:
        A row for each size and each n up to it: `predicted` with `predicted_se`, `whole`, their
        `ratio`, and `ratio_p10` and `ratio_p90`, between which a single part's ratio mostly lies.
    """
    if scored.relation is not Relation.SAME:
        raise InputError("resampling_bias needs a pool whose candidates are its references.")
    sizes = distinct("sizes", sizes, whole(1, len(scored.rows)))
    counts, repeats = distinct("n", n, whole(1)), whole(2)("repeats", repeats)

    def regrets(members: Any, label: int, most: int, runs: int) -> list[float]:
        kept, weights = np.unique(members, return_counts=True)
        matrix = scored.matrix[np.ix_(kept, kept)]
        problem = as_problem(matrix, weights.astype(np.float64), label)
        values = matrix @ problem.p_human
        shares = (pick_shares(problem, n=k, trials=runs, seed=seed) for k in counts if k <= most)
        return [float(share @ (values.max() - values)) for share in shares]

    rows = []
    with serial_blas():
        within = [k for k in counts if k <= max(sizes)]
        truth = dict(zip(within, regrets(scored.rows, 0, max(sizes), 40 * trials), strict=True))
        for size in sizes:
            rng = generator("parts", seed, size)
            parts = (rng.choice(scored.rows, size, replace=False) for _ in range(repeats))
            found = np.array([regrets(part, i, size, trials) for i, part in enumerate(parts, 1)])
            for k, column in zip((k for k in counts if k <= size), found.T, strict=True):
                ratios = column / (truth[k] or np.nan)
                rows.append(
                    {"size": size, "n": k, "predicted": column.mean(), "whole": truth[k]}
                    | {"predicted_se": column.std(ddof=1) / repeats**0.5, "ratio": ratios.mean()}
                    | {"ratio_p10": np.quantile(ratios, 0.1), "ratio_p90": np.quantile(ratios, 0.9)}
                )
    return pd.DataFrame(rows)
