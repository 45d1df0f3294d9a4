"""Marks on single points: too few trials behind a value, or a bound outside its assumptions."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from mbr_regret._core.statistics import trials_needed
from mbr_regret.figures import _style as style

_OF_THE_QUANTILE = ["regret_quantile", "regret_quantile_min", "regret_quantile_max"]


def with_trials_needed(table: pd.DataFrame) -> pd.DataFrame:
    """Return a simulation's table with the columns on too few trials, as floats.

    A table from an earlier release lacks them, and has values that its trials cannot support.
    Those are emptied, as in today's tables.
    """
    if "quantile_trials_needed" in table:
        return table.astype({"quantile_trials_needed": float, "claim_trials_needed": float})

    replicates = 1 if "replicate" in table else table["replicates"]
    all_trials = table["trials"] * replicates
    for_quantile = table["delta"].map(lambda rate: float(trials_needed(rate)))
    for_claim = table["allowed_rate"].astype(float).map(trials_needed, na_action="ignore")
    claim_trials = table["claim_trials"].astype(float)
    is_pooled = (claim_trials == all_trials) & (table["measured"] == table["regret_quantile"])
    behind_measured = claim_trials.where(is_pooled, claim_trials / replicates)

    table = table.assign(
        quantile_trials_needed=for_quantile.where(all_trials < for_quantile),
        claim_trials_needed=for_claim.where(behind_measured < for_claim).astype(float),
    )
    table.loc[table["trials"] < for_quantile, _OF_THE_QUANTILE[1:]] = np.nan
    table.loc[table["quantile_trials_needed"].notna(), _OF_THE_QUANTILE] = np.nan
    table.loc[table["claim_trials_needed"].notna(), ["measured", "tightness"]] = np.nan
    return table


def too_few_label(delta: float, needed: float) -> str:
    """Return the legend's entry for a quantile that has too few trials."""
    return f"Too few trials: δ = {delta:g} needs {needed:,.0f}"


def mark_too_few(ax: Axes, x: Any, low: Any, high: Any, look: dict[str, Any]) -> None:
    """Draw, in place of each quantile that has too few trials, the range in which it lies."""
    gaps = np.full(len(x), np.nan)
    across = np.column_stack([x, x, gaps]).ravel()
    upward = np.column_stack([low, high, gaps]).ravel()
    # At this zorder, `tidy` does not take the bars for a curve.
    bars: dict[str, Any] = {"linestyle": ":", "marker": "_", "markersize": 6, "zorder": 1}
    ax.plot(across, upward, **look | bars)


def mark_missing(ax: Axes, places: Any, look: dict[str, Any], axis: str = "x") -> None:
    """Put a cross on an axis, at each of its places that has no value."""
    crosses: dict[str, Any] = {
        "linestyle": "none",
        "marker": "x",
        "markersize": 4.5,
        "clip_on": False,
    }
    edge = np.zeros(len(places))
    if axis == "x":
        ax.plot(places, edge, transform=ax.get_xaxis_transform(), zorder=4, **look | crosses)
    else:
        ax.plot(edge, places, transform=ax.get_yaxis_transform(), zorder=4, **look | crosses)


def unmet_rows(rows: pd.DataFrame) -> "pd.Series[bool]":
    """Return whether an assumption fails in each row. A table read from CSV has NaN for none."""
    return rows["unmet"].notna() & (rows["unmet"] != "")


def mark_unmet(ax: Axes, x: Any, y: Any, run: style.Run) -> None:
    """Put a ring round each of these points of a bound, at which an assumption fails."""
    if np.isfinite(np.asarray(y, dtype=float)).any():
        look = run.look("Assumptions unmet at this point", "#000000", markersize=8.5, zorder=4)
        ax.plot(x, y, "o", markerfacecolor="none", markeredgewidth=0.6, clip_on=False, **look)
