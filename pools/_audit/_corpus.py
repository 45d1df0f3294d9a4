"""Regret against n on real pools, and the n that reaches a target."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mbr_regret._core import BOUND_TOLERANCE, Values
from mbr_regret._core.memory import memory_limit
from mbr_regret._core.options import from_keys, options_of, takes
from mbr_regret._core.parallel import ordered_map, serial_blas, thread_count
from mbr_regret._core.statistics import Interval, Tally, mean_interval, pooled_mean
from mbr_regret.pools._audit._human import HumanView
from mbr_regret.pools._audit._source import AuditSettings, SourceAudit, audit_source, default_counts
from mbr_regret.pools._input_warnings import InputWarnings
from mbr_regret.pools._pool import Pool
from mbr_regret.pools._scored import Scored, completed, numbered_sources
from mbr_regret.pools._utilities._utility import UtilityLike
from mbr_regret.simulate._internal import MBR

_FEWEST_IN_TAIL = 10  # trials expected above a quantile
_THREAD_BYTES = 200  # for each entry of a matrix: a thread's copies, and the sources queued for it


@dataclass(frozen=True)
class Audit:
    """What `audit` found. docs/audit.md describes the columns.

    Attributes:
        table: A row for each n, over all sources.
        sources: The same for each source.
        pools: A row for each source: the n that it needs, its assumptions and its distances.
        bounds: A row for each n and claim: how far the bound is from the measured regret.
        settings: As resolved.
        notes: Warnings about the input.
    """

    table: pd.DataFrame
    sources: pd.DataFrame
    pools: pd.DataFrame
    bounds: pd.DataFrame
    settings: AuditSettings
    notes: list[str]

    def n_needed(self, column: str = "regret_mean") -> int | None:
        """The least n tried from which this column of `table` stays at or below the target."""
        return _n_needed(self.table[column], self.settings)


@takes(options_of(AuditSettings))
def audit(
    sources: Iterable[Pool | Scored],
    utility: UtilityLike = "chrf",
    *,
    threads: int | None = None,
    **settings: Any,
) -> Audit:
    """Take each pool as P_model, and measure the regret of MBR with n samples drawn from it.

    Args:
        sources: Pools, or matrices from `Scored.from_matrix`. They are read one at a time.
        utility: Scores the pools: a name, a function of two texts, or from `make_utility`.
        threads: The default is all cores. The numbers do not depend on it.
        {options}
    """
    resolved, warnings = from_keys(AuditSettings, settings), InputWarnings()
    threads = thread_count(threads)
    stream = map(completed, numbered_sources(sources, utility))
    first = next(stream)
    counts = resolved.n or default_counts(len(first.columns))
    resolved = replace(resolved, n=counts)
    threads = max(1, min(threads, memory_limit() // (_THREAD_BYTES * max(first.matrix.shape) ** 2)))
    threads = threads if isinstance(resolved.decoder, MBR) else 1  # others may call the user's code

    def prepared() -> Iterator[tuple[Scored, HumanView | None, int]]:
        """Utilities run here, on the caller's thread alone."""
        for position, scored in enumerate(itertools.chain([first], stream)):
            warnings.see(scored)
            view = None
            if scored.pool and scored.pool.references and scored.utility:
                view = HumanView(scored, scored.pool, scored.utility, resolved.range, position)
            yield scored, view, position

    with serial_blas():
        found = list(ordered_map(lambda job: audit_source(*job, resolved), prepared(), threads))
    notes = warnings.notes(resolved.range)
    if first.pool and first.pool.references and not first.utility:
        notes.append("The human references were not used: a precomputed matrix cannot score them.")
    tables = [table for source in found for table in source.evidence]
    evidence = pd.concat([table for table in tables if len(table)] or tables)
    extremes = min(s.extremes[0] for s in found), max(s.extremes[1] for s in found)
    if not resolved.range.holds(*extremes):
        notes.append(f"No bounds are shown, because {resolved.range.request(*extremes)}.")
        evidence = evidence.iloc[:0]
    each, pools = _per_source(found, evidence, resolved)
    notes += _weak_settings(resolved, extremes)
    if settings.get("n") is None and (largest := pools["pool_size"].max()) > max(counts):
        notes.append(f"n stops at the first pool's size. Give n to go on to {largest:,}.")
    bounds = _bound_summary(evidence)
    curve = _curve(found, resolved)
    everywhere = bounds[(bounds["against"] == "model") & (bounds["sources"] == len(found))]
    table = pd.DataFrame(curve).join(_by_claim(everywhere, ["n"]), on="n")
    table["delta"], table["target"] = resolved.delta, resolved.target
    table["decoder"] = resolved.decoder.name
    for name, needed in _counts_needed(curve, resolved).items():
        table[name] = pd.array([needed] * len(table), "Int64")
    return Audit(table, each, pools, bounds, resolved, notes)


def _weak_settings(settings: AuditSettings, extremes: tuple[float, float]) -> Iterator[str]:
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
    needed = None
    for n, regret in zip(settings.n or (), regrets, strict=True):
        needed = (needed or n) if regret <= (settings.target or 0) else None
    return needed


def _by_claim(evidence: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """A column of bounds for each claim, in the order of the claims."""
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
    found: Sequence[SourceAudit], evidence: pd.DataFrame, settings: AuditSettings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the tables `sources` and `pools` of an `Audit`."""
    rows, pools = [], []
    for position, source in enumerate(found):
        curve, name = _curve([source], settings), source.facts["id"]
        needed = _counts_needed(curve, settings)
        rows += [{"position": position, "id": name, **row, **needed} for row in curve]
        pools.append({"id": name, **needed, **source.facts})
    whole = dict.fromkeys(needed, "Int64")
    bounds = _by_claim(evidence[evidence["against"] == "model"], ["position", "n"])
    each = pd.DataFrame(rows).astype(whole).join(bounds, on=["position", "n"])
    return each.drop(columns="position"), pd.DataFrame(pools).astype(whole)


def _overall(found: Sequence[SourceAudit], place: int, settings: AuditSettings) -> Values:
    """The columns of one n, over these sources."""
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
                low, high = _across_sources(gains)
                row |= {f"gain_over_{name}_low": low, f"gain_over_{name}_high": high}
    return row


def _across_sources(values: Any) -> Interval:
    error = float(np.std(values, ddof=1)) / math.sqrt(len(values))
    return mean_interval(float(np.mean(values)), error, len(values))


def _summary(name: str, tallies: Sequence[Tally], delta: float) -> Values:
    """The regret on a random source, with 95% intervals.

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
        band = _across_sources(means)
        # Regret has atoms, so take the wider of the intervals for P(> quantile) and P(>= quantile).
        levels = (quantile, math.nextafter(quantile, -math.inf))
        rates = (_across_sources([t.count_above(x) / t.size for t in tallies]) for x in levels)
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
    """Each claim over the sources of which it speaks.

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
