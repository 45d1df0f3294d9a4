"""Cheap decoders against MBR on the whole matrix: what each costs, and what it loses."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mbr_regret._core import Array, Values, first_best
from mbr_regret._core.checks import NON_NEGATIVE, distinct, whole
from mbr_regret._core.options import Options, from_keys, option, options_of, takes
from mbr_regret._core.seeds import generator
from mbr_regret._core.statistics import Tally, mean_interval
from mbr_regret.pools._pool import Distinct, Pool
from mbr_regret.pools._quality import Metric, estimate, make_metric, resampled_totals
from mbr_regret.pools._samples import as_samples, empty_answers, without_empty
from mbr_regret.pools._scored import Scored, completed, numbered_sources
from mbr_regret.pools._utilities._utility import UtilityLike
from mbr_regret.pools._utilities._vote import vote_of
from mbr_regret.simulate._internal import DECODERS, SHARE, Budgeted

_Choice = tuple[str, float | None]  # a decoder's name and its budget


@dataclass(frozen=True)
class CompareSettings(Options):
    """The options of `compare`."""

    _topic = "Decoder"
    budget: tuple[float, ...] = option(
        (1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2),
        partial(distinct, check=SHARE),
        "the shares of the whole matrix to try",
    )
    target: float = option(0.001, NON_NEGATIVE, "the loss in mean utility that is acceptable")
    repeats: int = option(3, whole(1, 1000), "runs of each random decoder on each source")
    seed: int = option(0, whole(0), "seed of the first run; the others follow it")


@takes(options_of(CompareSettings))
def compare(
    sources: Iterable[Pool | Scored], utility: UtilityLike = "chrf", **options: Any
) -> pd.DataFrame:
    """Run every cheap decoder and baseline at several budgets, against MBR on the whole matrix.

    Each source's whole matrix is computed once, because the loss needs it. `aggregated` and
    `rerank` are included if they apply to every source.

    Args:
        sources: Pools, or matrices from `Scored.from_matrix`. They are read one at a time.
        utility: Scores the pools: a name, a function of two texts, or from `make_utility`.
        {options}

    Returns:
        A row for each `decoder` and `budget`, the cheapest first. The columns `_low` and `_high`
        are 95% intervals over the sources, and are NaN with one source.

        - `call_share`: the calls over those of the whole matrices, with equal texts merged.
        - `loss`, `_low`, `_high`: the best mean utility in the whole matrix, minus the pick's.
        - `meets_target`: whether `loss_high` is at most `target`. MBR itself always does.
        - `quality`, `_low`, `_high`: corpus chrF, or a vote's accuracy, on the sources with human
          references; NaN if there are none.
        - `quality_gain`, `_low`, `_high`: `quality` minus MBR's, paired by source.

    Example:
        >>> table = compare(read_pools(EXAMPLE), budget=0.25, repeats=1)
        >>> table[["decoder", "call_share", "loss"]].values.tolist()[-1]
        ['mbr', 1.0, 0.0]
    """
    settings = from_keys(CompareSettings, options)
    found: dict[_Choice, list[tuple[float, float, Array | None]]] = {}
    for position, source in enumerate(map(completed, numbered_sources(sources, utility))):
        means, pool = as_samples(source).mean_utility(), source.pool
        metric, statistics = (
            make_metric("exact" if vote_of(source.utility) else "chrf", scale=1),
            None,
        )
        if pool is not None and pool.references:
            statistics = metric.statistics(Distinct.of(pool.samples).texts, pool.references, None)
        for choice, picks, calls in _decisions(source, position, settings):
            loss = float(np.maximum(means[first_best(means)] - means[picks], 0).mean())
            own = None if statistics is None else statistics[picks]
            found.setdefault(choice, []).append((calls, loss, own))
    whole_matrix = found["mbr", None]
    quality = partial(_qualities, metric, settings.seed)
    reference, rows = quality([each[2] for each in whole_matrix]), []
    for (name, budget), results in found.items():
        if len(results) == len(whole_matrix):
            spent, losses, counts = zip(*results, strict=True)
            tally, scores = Tally.of(np.array(losses)), quality(counts)
            low, high = mean_interval(tally.mean, tally.standard_error, tally.size)
            row: Values = {"decoder": name, "budget": budget}
            row["call_share"] = sum(spent) / sum(each[0] for each in whole_matrix)
            row |= {"loss": tally.mean, "loss_low": np.maximum(low, 0), "loss_high": high}
            row["meets_target"] = name == "mbr" or high <= settings.target
            gains = estimate("quality_gain", scores - reference)
            rows.append(row | estimate("quality", scores) | gains)
    table = pd.DataFrame(rows).astype({"budget": float})
    return table.sort_values("call_share", kind="stable", ignore_index=True)


def _decisions(
    source: Scored, position: int, settings: CompareSettings
) -> Iterator[tuple[_Choice, list[int], float]]:
    """Yield each choice that applies, with its pick in each run and its mean calls."""
    offered, empty = as_samples(source), empty_answers(source)
    choices: list[_Choice] = [
        (name, budget)
        for name, kind in DECODERS.items()
        if issubclass(kind, Budgeted)
        for budget in settings.budget
    ]
    choices += [("aggregated", None)] * (offered._aggregate is not None)
    choices += [("rerank", None)] * (offered._given_scores is not None)
    for name, budget in [*choices, ("mbr", None)]:
        decoder = DECODERS[name](budget=budget) if budget else DECODERS[name]()
        seeds = range(settings.seed, settings.seed + (settings.repeats if budget else 1))
        runs = [decoder._scored(as_samples(source, seed, position)) for seed in seeds]
        calls = float(np.mean([run.calls for run in runs]))
        yield (name, budget), [first_best(without_empty(r.values, empty)) for r in runs], calls


def _qualities(metric: Metric, seed: int, statistics: Iterable[Array | None]) -> Array:
    """Return the corpus score as a mean over runs, then the same on resamples of the sources."""
    if not (known := [each for each in statistics if each is not None]):
        return np.full(1, np.nan)
    totals = resampled_totals(np.array(known), generator("compare", seed))
    return np.asarray(metric.score(totals).mean(axis=1))
