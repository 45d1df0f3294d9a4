"""An audit's tables of regrets and bounds, for each source and over all of them."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from mbr_regret._core import BOUND_TOLERANCE, Values
from mbr_regret._core.statistics import (
    Interval,
    Tally,
    interval_of_mean,
    mean_interval,
    pooled_mean,
)
from mbr_regret.pools._audit._gains import source_columns
from mbr_regret.pools._audit._result import least_n
from mbr_regret.pools._audit._settings import AuditSettings
from mbr_regret.pools._audit._source import SourceAudit
from mbr_regret.pools._quality import Metric


def by_claim(evidence: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Return a column of bounds for each claim, in the claims' order, indexed by `keys`."""
    wide = evidence.pivot(index=keys, columns="claim", values="bound")
    return wide.reindex(columns=evidence["claim"].unique()).rename_axis(columns=None)


def counts_needed(curve: list[Values], settings: AuditSettings) -> Values:
    """Return the columns `n_needed_mean` and `n_needed_quantile` for a table of regret by n."""
    return {
        f"n_needed_{name}": least_n([row[f"regret_{name}"] for row in curve], settings)
        for name in ("mean", "quantile")
    }


def regret_curve(found: Sequence[SourceAudit], settings: AuditSettings) -> list[Values]:
    """Return a row of regrets for each n, over these sources."""
    trusted = min(source.facts["trusted_n"] for source in found)
    return [
        {"n": n, "trusted": n <= trusted} | _overall(found, place, settings)
        for place, n in enumerate(settings.n or ())
    ]


def per_source(
    found: Sequence[SourceAudit], evidence: pd.DataFrame, metric: Metric, settings: AuditSettings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the tables `sources` and `pools` of an `Audit`."""
    rows, pools = [], []
    for position, source in enumerate(found):
        curve, name = regret_curve([source], settings), source.facts["id"]
        needed = counts_needed(curve, settings)
        for column, values in source_columns(source, metric, settings).items():
            curve = [row | {column: value} for row, value in zip(curve, values, strict=True)]
        rows += [{"position": position, "id": name, **row, **needed} for row in curve]
        pools.append({"id": name, **needed, **source.facts})
    whole = dict.fromkeys(needed, "Int64")
    bounds = by_claim(evidence[evidence["against"] == "model"], ["position", "n"])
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
                low, high = interval_of_mean(gains)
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
        band = interval_of_mean(means)
        # Regret has atoms, so take the wider of the intervals for P(> quantile) and P(>= quantile).
        levels = (quantile, math.nextafter(quantile, -math.inf))
        rates = (interval_of_mean([t.count_above(x) / t.size for t in tallies]) for x in levels)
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


def bound_summary(evidence: pd.DataFrame) -> pd.DataFrame:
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
