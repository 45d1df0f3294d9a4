"""Regret against n on real pools, and the n that reaches a target."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mbr_regret._core import BOUND_TOLERANCE, Values
from mbr_regret._core.options import from_keys, options_of, takes
from mbr_regret._core.parallel import ordered_map, serial_blas, thread_count
from mbr_regret._core.statistics import Interval, Tally, across_sources, mean_interval, pooled_mean
from mbr_regret.pools._audit._budget import held_out_columns, source_columns, stopping_table
from mbr_regret.pools._audit._human import HumanView
from mbr_regret.pools._audit._source import (
    EVIDENCE,
    AuditSettings,
    SourceAudit,
    audit_source,
    default_counts,
    require_audit_memory,
)
from mbr_regret.pools._input_warnings import InputWarnings, matrix_facts
from mbr_regret.pools._pool import Distinct, Pool
from mbr_regret.pools._quality import Metric
from mbr_regret.pools._resuming import Keep
from mbr_regret.pools._scored import Scored, completed, mirrored, numbered_sources
from mbr_regret.pools._utilities._utility import UtilityLike
from mbr_regret.simulate._internal import MBR

_FEWEST_IN_TAIL = 10  # trials expected above a quantile
_LARGE = 1000  # distinct samples, above which the threads share a source, to save memory


@dataclass(frozen=True)
class Audit:
    """The result of `audit`. Regrets and bounds are in the utility's units.

    Attributes:
        table: A row for each n, over all sources.

            - `n`, and `trusted`: whether n is at most an eighth of every pool's size. Beyond
              that, resampling understates regret.
            - `regret_mean`, `regret_quantile`: the mean and the 1 - delta quantile of regret, for
              a random source and draw. `regret_mean_se` is the mean's Monte Carlo error.
            - `regret_mean_low`, `regret_mean_high`, `regret_quantile_low`, `regret_quantile_high`:
              95% intervals over sources, or for a single source, of the Monte Carlo error.
            - `utility_calls`: the mean number of distinct pairs that a trial's decoder asked for.
            - A column named after each claim that applies to every source: its `bound` below.
            - `delta`, `target`, `decoder`: the settings, with the decoder by name.
            - `n_needed_mean`, `n_needed_quantile`: `n_needed` of those two regrets, or NA.
            - `heldout_utility`: the expected utility of decoding with n samples, estimated
              without bias from each pool's other samples. It is NaN unless n is below every pool's
              size. `heldout_loss` is how far it falls short of `whole_pool`'s. Both have `_low`
              and `_high` as above, and `n_needed_heldout` is `n_needed` of `heldout_loss_high`.

            Sources with human references add these, with the references as P_human.

            - `human_regret_mean`, `human_regret_quantile`, with `_se`, `_low` and `_high` as
              above: regret against the sample that the references favour most.
            - `human_regret_map`, `human_regret_logprob`: that mean regret for the most frequent
              of the n samples, and for the one with the highest log-probability, if known.
            - `gain_over_map`, `gain_over_logprob`: those minus `human_regret_mean`, with `_low`
              and `_high` if there are several sources.
            - `quality`, `metric`: the corpus score of the held-out trials' picks taken together,
              and its name. chrF and BLEU run from 0 to 100, and accuracy from 0 to 1.
              `quality_loss` is `whole_pool`'s minus it. `_low` and `_high` are from a bootstrap
              over sources.
        sources: A row for each source and n: `id`, the regrets and bounds of `table`,
            `heldout_utility` and `quality`.
        pools: A row for each source. U is its matrix of distinct texts, with `range` as [0, 1].

            - `id`, `n_needed_mean`, `n_needed_quantile`: as in `sources`.
            - `pool_size`, `distinct`: the samples to draw from, with and without duplicates.
            - `trusted_n`, `candidates`, `d`: the largest trusted n, the candidate set, and the
              dimension used in the published bounds.
            - `utility_min`, `utility_max`, `in_range`: the values seen, and whether `range` holds.
            - `asymmetry`, `symmetric`: the largest entry of |U - U'|, and whether it is 0.
            - `smallest_eigenvalue`, `semidefinite`, `rank`: of (U + U') / 2, to within 1e-6. If
              the candidates are not the references, the only property of U given is its `rank`.
            - `effective_dimension`: (sum of eigenvalues)^2 / (sum of their squares), over the
              positive ones of that matrix once it is centred and weighted by the pool.
            - `references`, `human_floor`: the number of human references, and the regret against
              them of decoding with the whole pool.
            - `wd`, `mmd`: the Wasserstein distance and the MMD between the human references and
              the pool. `mmd` is NaN if the symmetrised utility is not a kernel.
        bounds: A row for each n and claim. It is empty if the utility leaves `range`.

            - `against`, `n`, `claim`: regret is against the `model` or the `human` references.
            - `family`, `bounded`: `published` or `sound`; `regret` or `mean_regret`.
            - `bound`: over sources, the largest bound on `regret`, or the mean one on
              `mean_regret`. `bound_median` is the median.
            - `tightness`: the median over sources of bound / measured regret; NaN if infinite.
            - `violation_rate_max`: the largest share of a source's trials that exceed the bound;
              NaN for `mean_regret`.
            - `sources`, `assumptions_met`, `vacuous`: how many sources have the bound, meet its
              assumptions, and have a bound that no pick could exceed.
            - `unmet`: the longest list of unmet assumptions among the sources.
        settings: The options, with `n` and `target` filled in.
        notes: Warnings about the input and the settings.
        whole_pool: Plain MBR with each whole pool: its `quality`, its `heldout_utility` with one
            sample left out, and the `doubling_gain` of that over half the pool, each with `_low`
            and `_high`. With accuracy, `any_right` is the share of sources with a right sample.
        stopping: A row for each `price` of `decode_adaptively`, drawing from each pool up to the
            largest n. It is empty unless the decoder is plain MBR on its sampled candidates.

            - `mean_n`, `regret_mean`, `quality`: with `_low` and `_high` over sources.
            - `fixed_n`, `saving`: the fixed n of equal regret, and that over `mean_n`, with
              `saving_low` and `saving_high`. They are interpolated between the n tried.
            - `recommended`: true for the highest price whose `regret_mean_high` meets the target.

    Example:
        >>> result = audit([Pool(["a cat"] * 12 + ["a dog"] * 4)], n=[1, 64], trials=200)
        >>> result.pools[["pool_size", "distinct", "trusted_n"]]
           pool_size  distinct  trusted_n
        0         16         2          2
        >>> result.table["trusted"].tolist()
        [True, False]
    """

    table: pd.DataFrame
    sources: pd.DataFrame
    pools: pd.DataFrame
    bounds: pd.DataFrame
    settings: AuditSettings
    notes: list[str]
    whole_pool: dict[str, float] = field(default_factory=dict)
    stopping: pd.DataFrame = field(default_factory=pd.DataFrame)

    def n_needed(self, column: str = "regret_mean") -> int | None:
        """Return the number of samples that reaches the target.

        Args:
            column: A column of `table`, such as `regret_mean` or `heldout_loss_high`.

        Returns:
            The least n tried from which the column stays at or below the target, or None.
        """
        return _n_needed(self.table[column], self.settings)


@takes(options_of(AuditSettings))
def audit(
    sources: Iterable[Pool | Scored],
    utility: UtilityLike = "chrf",
    *,
    threads: int | None = None,
    **settings: Any,
) -> Audit:
    """Measure regret against the number of samples n, with each pool in place of the model.

    A trial draws n samples from the pool with replacement, and decodes, with ties broken at random.
    Its regret is max_h u(h) - u(pick), where u(h) is h's mean utility over the whole pool. If the
    candidates are not the references, they stay fixed and only the references are drawn. Where a
    source has human references, regret is also measured against them.

    Resampling understates regret as n nears the pool's size. So other trials draw n samples without
    replacement, and score the pick against the rest of the pool and against the human references.

    `decoder` and the keys of the channel decoder are as in `decode`. Each pool's whole matrix is
    computed, whatever the decoder asks for, because regret needs it.

    Args:
        sources: Pools, or matrices from `Scored.from_matrix`. They are read one at a time.
        utility: Scores the pools: a name, a function of two texts, or from `make_utility`.
        threads: The default is all cores, and only `mbr` uses more than one. The numbers do not
            depend on it.
        {options}

    Returns:
        An `Audit`. Its `table` has a row for each `n`, with `regret_mean`, `regret_quantile`,
        `heldout_utility`, `quality`, their intervals and the bounds. `help(Audit)` defines every
        column of that table and of the others.

    Example:
        >>> pool = Pool(["a cat"] * 12 + ["a dog"] * 4)
        >>> result = audit([pool], n=[1, 64], target=0.01, trials=200)
        >>> result.table[["n", "decoder", "utility_calls"]]
            n decoder  utility_calls
        0   1     mbr            1.0
        1  64     mbr            4.0
        >>> result.n_needed()
        64
    """
    resolved = from_keys(AuditSettings, settings)
    return audit_resumably(sources, utility, resolved, thread_count(threads), Keep())


def audit_resumably(
    sources: Iterable[Pool | Scored],
    utility: UtilityLike,
    given: AuditSettings,
    threads: int,
    keep: Keep,
) -> Audit:
    """Do the work of `audit`, with each source's result passing through `keep`."""
    stream = numbered_sources(sources, utility, **given.utility_options(utility))
    first, warnings = next(stream), InputWarnings()
    metric = given.metric(first.utility)
    counts = given.n or default_counts(len(first.columns))
    resolved, side = replace(given, n=counts), int(max(first.rows.max(), first.columns.max())) + 1
    threads = threads if isinstance(resolved.decoder, MBR) else 1  # may not be thread-safe
    inner, threads = (threads, 1) if side > _LARGE else (1, threads)

    def prepared() -> Iterator[tuple[object, Callable[[], Values]]]:
        """Yield each source's name and its work. Utilities run here, on the caller's thread."""
        for position, source in enumerate(itertools.chain([first], stream)):
            if (stored := keep.stored(name := ["source", position])) is not None:
                warnings.see(source, stored["matrix"])
                yield name, stored.copy
                continue
            require_audit_memory(source)
            scored = completed(source)
            scored = mirrored(scored, resolved.range) if resolved.lower_is_better else scored
            warnings.see(source, facts := matrix_facts(scored))
            view = statistics = None
            if (pool := scored.pool) and pool.references:
                texts = Distinct.of(pool.samples).texts
                statistics = metric.statistics(texts, pool.references, pool.source)
                if scored.utility:
                    view = HumanView(scored, pool, scored.utility, resolved.range, position)
            yield (
                name,
                partial(work, facts, partial(audit_source, scored, view, statistics, position)),
            )

    def work(facts: Values, measure: Callable[[AuditSettings, int], SourceAudit]) -> Values:
        return {"matrix": facts, "audit": measure(resolved, inner).record()}

    with serial_blas():
        records = ordered_map(lambda job: keep(*job), prepared(), threads)
        found = [SourceAudit.of(record["audit"]) for record in records]
    notes = warnings.notes(resolved.range, resolved.lower_is_better)
    if first.pool and first.pool.references and not first.utility:
        notes.append(
            "There is no regret against the human references: a given matrix cannot score them."
        )
    evidence = pd.DataFrame([row for source in found for row in source.evidence], columns=EVIDENCE)
    extremes = min(s.extremes[0] for s in found), max(s.extremes[1] for s in found)
    extremes = resolved.range.as_given(*extremes, resolved.lower_is_better)
    if not resolved.range.holds(*extremes):
        notes.append(f"No bounds are shown, because {resolved.range.request(*extremes)}.")
        evidence = evidence.iloc[:0]
    each, pools = _per_source(found, evidence, metric, resolved)
    notes += _weak_settings(resolved, extremes)
    if given.n is None and (largest := pools["pool_size"].max()) > max(counts):
        notes.append(f"n stops at the first pool's size. Give n to go on to {largest:,}.")
    bounds = _bound_summary(evidence)
    curve = _curve(found, resolved)
    everywhere = bounds[(bounds["against"] == "model") & (bounds["sources"] == len(found))]
    table = pd.DataFrame(curve).join(_by_claim(everywhere, ["n"]), on="n")
    table["delta"], table["target"] = resolved.delta, resolved.target
    table["decoder"] = resolved.decoder.name
    for name, needed in _counts_needed(curve, resolved).items():
        table[name] = pd.array([needed] * len(table), "Int64")
    held_out, whole_pool = held_out_columns(found, metric, resolved)
    needed = _n_needed(held_out["heldout_loss_high"], resolved)
    table = table.join(held_out).assign(n_needed_heldout=pd.array([needed] * len(table), "Int64"))
    stopping = stopping_table(found, metric, resolved)
    return Audit(table, each, pools, bounds, resolved, notes, whole_pool, stopping)


def _weak_settings(settings: AuditSettings, extremes: tuple[float, float]) -> Iterator[str]:
    """Yield a warning for a target that any pick reaches, and for too few trials."""
    least, greatest = extremes
    if 0 < greatest - least <= (settings.target or 0):
        yield (
            f"Any pick reaches target={settings.target:g}, because the utility runs only from "
            f"{least:.3g} to {greatest:.3g}. On a scale of 0 to 1, one point is target=0.01."
        )
    if settings.delta * settings.trials < _FEWEST_IN_TAIL * (1 - BOUND_TOLERANCE):
        yield (
            f"{settings.trials:,} trials are too few for a source's quantile at "
            f"delta={settings.delta:g}, which they may understate. That needs "
            f"trials={_FEWEST_IN_TAIL / settings.delta:.6g} or more."
        )


def _n_needed(regrets: Iterable[float], settings: AuditSettings) -> int | None:
    """Return the least n from which the regrets, one for each n, stay at or below the target."""
    needed = None
    for n, regret in zip(settings.n or (), regrets, strict=True):
        if not math.isnan(regret):
            needed = (needed or n) if regret <= (settings.target or 0) else None
    return needed


def _by_claim(evidence: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Return a column of bounds for each claim, in the claims' order, indexed by `keys`."""
    wide = evidence.pivot(index=keys, columns="claim", values="bound")
    return wide.reindex(columns=evidence["claim"].unique()).rename_axis(columns=None)


def _counts_needed(curve: list[Values], settings: AuditSettings) -> Values:
    """Return the columns `n_needed_mean` and `n_needed_quantile` for a table of regret by n."""
    return {
        f"n_needed_{name}": _n_needed([row[f"regret_{name}"] for row in curve], settings)
        for name in ("mean", "quantile")
    }


def _curve(found: Sequence[SourceAudit], settings: AuditSettings) -> list[Values]:
    """Return a row of regrets for each n, over these sources."""
    trusted = min(source.facts["trusted_n"] for source in found)
    return [
        {"n": n, "trusted": n <= trusted} | _overall(found, place, settings)
        for place, n in enumerate(settings.n or ())
    ]


def _per_source(
    found: Sequence[SourceAudit], evidence: pd.DataFrame, metric: Metric, settings: AuditSettings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the tables `sources` and `pools` of an `Audit`."""
    rows, pools = [], []
    for position, source in enumerate(found):
        curve, name = _curve([source], settings), source.facts["id"]
        needed = _counts_needed(curve, settings)
        for column, values in source_columns(source, metric, settings).items():
            curve = [row | {column: value} for row, value in zip(curve, values, strict=True)]
        rows += [{"position": position, "id": name, **row, **needed} for row in curve]
        pools.append({"id": name, **needed, **source.facts})
    whole = dict.fromkeys(needed, "Int64")
    bounds = _by_claim(evidence[evidence["against"] == "model"], ["position", "n"])
    each = pd.DataFrame(rows).astype(whole).join(bounds, on=["position", "n"])
    return each.drop(columns="position"), pd.DataFrame(pools).astype(whole)


def _overall(found: Sequence[SourceAudit], place: int, settings: AuditSettings) -> Values:
    """Return the columns for the n at this place in `settings.n`, over these sources."""
    row = _summary("regret", [source.regrets["model"][place] for source in found], settings.delta)
    row["utility_calls"] = float(np.mean([source.calls[place] for source in found]))
    if not (judged := [source for source in found if "human" in source.regrets]):
        return row
    tallies = [source.regrets["human"][place] for source in judged]
    row |= _summary("human_regret", tallies, settings.delta)
    for name in ("map", "logprob"):
        theirs = np.array([source.baselines[name][place] for source in judged])
        if not np.isnan(theirs).any():
            gains = theirs - [tally.mean for tally in tallies]
            row |= {f"human_regret_{name}": theirs.mean(), f"gain_over_{name}": gains.mean()}
            if len(gains) > 1:
                low, high = across_sources(gains)
                row |= {f"gain_over_{name}_low": low, f"gain_over_{name}_high": high}
    return row


def _summary(name: str, tallies: Sequence[Tally], delta: float) -> Values:
    """Return the mean and the quantile of regret on a random source, with 95% intervals.

    With several sources the intervals are for the population that they came from: Student's for
    the mean and Woodruff's for the quantile. With one, they show the Monte Carlo error alone.
    """
    means = [tally.mean for tally in tallies]
    mean, error = pooled_mean(means, [tally.standard_error for tally in tallies])
    pooled = Tally.merge(tallies)
    quantile = pooled.upper_quantile(delta)
    if len(tallies) == 1:
        band = mean_interval(mean, error, pooled.size)
        ends = pooled.upper_quantile_interval(delta, Interval(0.0, math.nan))
    else:
        band = across_sources(means)
        # Regret has atoms, so take the wider of the intervals for P(> quantile) and P(>= quantile).
        levels = (quantile, math.nextafter(quantile, -math.inf))
        rates = (across_sources([t.count_above(x) / t.size for t in tallies]) for x in levels)
        margin = max(high - low for low, high in rates) / 2
        ends = Interval(*map(pooled.upper_quantile, (delta + margin, max(delta - margin, 0))))
    return {
        f"{name}_mean": mean,
        f"{name}_mean_se": error,
        f"{name}_mean_low": max(band.low, 0.0),
        f"{name}_mean_high": band.high,
        f"{name}_quantile": quantile,
        f"{name}_quantile_low": ends.low,
        f"{name}_quantile_high": ends.high,
    }


def _bound_summary(evidence: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each n and claim, over the sources that the claim applies to.

    `bound` holds for a random one of them: the mean of bounds on a mean, and the largest of bounds
    on a quantile. `tightness` compares each source's bound with that source's regret.
    """
    measured = evidence["measured"]
    rows = evidence.assign(
        ratio=evidence["bound"] / measured.where(measured > BOUND_TOLERANCE, 0.0),
        met=evidence["unmet"] == "",
    )
    summary = rows.groupby(["against", "n", "claim", "family", "bounded"], sort=False).agg(
        bound=("bound", "max"),
        mean=("bound", "mean"),
        bound_median=("bound", "median"),
        tightness=("ratio", "median"),
        violation_rate_max=("violation_rate", "max"),
        sources=("met", "size"),
        assumptions_met=("met", "sum"),
        vacuous=("vacuous", "sum"),
        unmet=("unmet", lambda texts: max(texts, key=len)),
    )
    summary = summary.reset_index()
    summary["bound"] = summary["bound"].where(summary["bounded"] == "regret", summary.pop("mean"))
    summary["tightness"] = summary["tightness"].replace(math.inf, math.nan)
    return summary
