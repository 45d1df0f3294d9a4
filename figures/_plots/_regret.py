"""Plots of a simulation's regret and bounds against one setting."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from mbr_regret._core import Array, InputError
from mbr_regret._core.checks import known_keys, one_of
from mbr_regret.bounds import CLAIMS
from mbr_regret.figures import _style as style
from mbr_regret.figures._plots._bounds import (
    best_of_ours,
    draw_bound,
    failure_multiples,
    with_own_claims,
)
from mbr_regret.figures._plots._marks import (
    mark_missing,
    mark_too_few,
    too_few_label,
    with_trials_needed,
)

_MIXED_UNITS = "regret in utility\n(MAP: in probability)"


def positions(ax: Axes, table: pd.DataFrame, x: str) -> pd.DataFrame:
    """Set the scale of the x axis, and return the table with its positions in a column `_x`."""
    known_keys([x], list(table.columns))
    repeats = table.duplicated([x, *table.columns.intersection(["claim"])]).any()
    mixes_deltas = "delta" in table and table.groupby(x, dropna=False)["delta"].nunique().max() > 1
    if repeats or mixes_deltas:
        raise InputError(f"The table varies in more than {x}: select rows first.")
    values = table[x]
    if pd.api.types.is_numeric_dtype(values) and values.notna().all():
        if values.min() <= 0:
            ax.set_xscale("linear")
        elif values.max() >= 10 * values.min() and ax.dataLim.x0 > 0:  # of any earlier run
            ax.set_xscale("log")
        table = table.assign(_x=values.astype(float))
        return table.sort_values("_x", kind="stable", ignore_index=True)
    names = values.astype(object).fillna("none").map(style.value_text)
    table = table.assign(_x=style.places(ax.xaxis, names))
    in_full = ax.xaxis.get_major_formatter()
    ax.xaxis.set_major_formatter(lambda place, _: in_full(place)[-18:])
    if len("".join(set(names))) > 30:
        for text in ax.get_xticklabels():
            text.set(rotation=30, ha="right", rotation_mode="anchor")
    return table.sort_values("_x", kind="stable", ignore_index=True)


def _bound_lines(
    table: pd.DataFrame, is_drawn: "pd.Series[bool]", bounds: str
) -> list[pd.DataFrame]:
    """Return the rows of each line, for the bounds among the chosen rows."""
    rows = with_own_claims(table)[is_drawn]
    if (rows["family"] == "published").any():  # a repair would lie on the claim that it repairs
        rows = rows[rows["family"] != "repair"]
    if one_of(("best", "all", "none"))("bounds", bounds) == "best":
        return best_of_ours(rows, "_x", "bound_max")
    return [line for _, line in rows.groupby("claim", sort=False) if bounds == "all"]


def _regret_name(table: pd.DataFrame, x: str, earlier: str = "") -> str:
    """Return the label of an axis of regret, with its unit. `earlier` is the label that it has."""
    about_map = table["claim"].isin([c.name for c in CLAIMS.values() if c.decoder == "map"])
    about_map |= table.get("decoder", "") == "map"
    in_probability = about_map.groupby(table[x], dropna=False).any()
    names = {f"regret in {'probability' if each else 'utility'}" for each in in_probability}
    names |= {earlier} & {"regret in probability", "regret in utility", _MIXED_UNITS}
    return names.pop() if len(names) == 1 else _MIXED_UNITS


def plot_regret(
    table: pd.DataFrame,
    x: str,
    ax: Axes | None = None,
    *,
    label: str | None = None,
    color: Any = None,
    bounds: str = "best",
    statistic: str = "both",
) -> Axes:
    """Plot the (1 - delta) quantile of regret or its mean, and their bounds, against one setting.

    Regret pools the replicates, and its bands span them. With one replicate, or too few trials in
    each, they are 95% Monte Carlo intervals. A bound is its largest value over the replicates. A
    wide pale line is the regret of the worst hypothesis, above which a bound is vacuous. A ring
    marks a point outside the bound's assumptions. A quantile with too few trials is replaced by a
    bar over its 95% interval.

    A claim whose `failure` is not 1 bounds another quantile, and is left out. To draw it with that
    quantile, pass its rows alone.

    Args:
        table: Rows from `simulate` or `reproduce`, in which only `x` and the claim vary.
        x: The column for the horizontal axis, such as `n`.
        ax: The axes to draw on. The default is pyplot's current axes.
        label: A name for this run, which then begins each line's label.
        color: One colour for all lines, so that another run can be drawn on the same axes.
        bounds: `best` draws the paper's bounds and, at each point, the least of our sound ones,
            which holds at the same delta. `all` draws each of ours too, and `none` no bound.
        statistic: `quantile` or `mean` draws that curve with the bounds on it, and nothing else.
            `both` adds the mean to the plot of the quantile, without the bounds on the mean.

    Returns:
        The axes. The lines are labelled, and the legend is left to you or to `save_figure`.

    Example:
        >>> from mbr_regret.simulate import World, simulate
        >>> for size, color in ((20, "black"), (40, "red")):
        ...     table = simulate(World(size=size), n=[2, 8], trials=50)
        ...     ax = plot_regret(table, "n", label=f"|Y| = {size}", color=color, bounds="none")
        >>> ax.get_legend_handles_labels()[1][1::2]
        ['|Y| = 20: Mean regret', '|Y| = 40: Mean regret']
    """
    one_of(("both", "quantile", "mean"))("statistic", statistic)
    ax, run = style.axes(ax), style.Run(label, color)
    table = positions(ax, with_trials_needed(style.table_of(table)), x)
    points = table.drop_duplicates("_x")
    multiples = failure_multiples(table)
    multiple = multiples.max() if multiples.nunique() == 1 else 1.0

    shown = []
    if statistic != "mean" and multiple == 1:
        shown.append(_draw_quantile(ax, points, run))
    elif statistic != "mean":
        shown.append(_draw_other_quantile(ax, table[multiples.notna()], multiple, run))
    if statistic != "quantile":
        shown.append(_draw_mean(ax, points, run))

    is_drawn = table["bounded"] == "mean_regret" if statistic == "mean" else multiples == multiple
    for rows in _bound_lines(table, is_drawn, bounds):
        # Regret pools the redraws, so only the largest of their bounds is a bound on it.
        shown.append(rows["bound_max"].to_numpy(dtype=float))
        draw_bound(ax, rows, table["_x"], "bound_max", run)
    if bounds != "none":
        worst = run.look("Worst regret", style.GREY, linewidth=3.5, alpha=0.25, zorder=1)
        ax.plot(points["_x"], points["max_regret"], **worst)
    style.value_scale(ax, np.concatenate(shown))
    style.tidy(ax, style.axis_name(x), _regret_name(table, x, ax.get_ylabel()))
    return ax


def _draw_mean(ax: Axes, points: pd.DataFrame, run: style.Run) -> Array:
    """Draw the mean regret with its band, and return the values that the scale must show."""
    mean = points["regret_mean"]
    look = run.look("Mean regret", style.SKY, marker="s", dashes=(5, 1))
    ax.plot(points["_x"], mean, **look)
    if (points["replicates"] > 1).all():
        low, high = points["regret_mean_min"], points["regret_mean_max"]
    else:
        margin = 1.96 * points["regret_mean_se"]
        low, high = (mean - margin).clip(lower=0), mean + margin
    style.band(ax, points["_x"], low, high, look["color"])
    return np.concatenate([mean, low])


def _draw_quantile(ax: Axes, points: pd.DataFrame, run: style.Run) -> Array:
    """Draw the (1 - delta) quantile, and return the values that the scale must show."""
    quantile = points["regret_quantile"]
    look = run.look("(1 − δ) quantile", style.BLUE, marker="o")
    ax.plot(points["_x"], quantile, **look)
    has_range = (points["replicates"] > 1) & points["regret_quantile_min"].notna()
    if has_range[quantile.notna()].all():
        low, high = points["regret_quantile_min"], points["regret_quantile_max"]
    else:
        low, high = points["regret_quantile_low"], points["regret_quantile_high"]
    style.band(ax, points["_x"], low.where(quantile.notna()), high, look["color"])

    short = points.dropna(subset="quantile_trials_needed")
    if len(short):
        name = _too_few_name(short, "quantile_trials_needed")
        ends = short["regret_quantile_low"], short["regret_quantile_high"]
        mark_too_few(ax, short["_x"], *ends, run.look(f"{name} (95% range)", style.BLUE))
    return np.concatenate([quantile, low, short["regret_quantile_low"]])


def _draw_other_quantile(ax: Axes, rows: pd.DataFrame, multiple: float, run: style.Run) -> Array:
    """Draw the quantile that claims with this multiple of delta bound, and return its values."""
    points = rows.loc[rows.groupby("_x")["claim_trials"].idxmax()]
    name = f"(1 − {multiple:g}δ) quantile" if multiple else "Largest regret in the trials"
    ax.plot(points["_x"], points["measured"], **run.look(name, style.BLUE, marker="p"))
    short = points.dropna(subset="claim_trials_needed")
    if len(short):
        name = _too_few_name(short, "claim_trials_needed")
        mark_missing(ax, short["_x"], run.look(name, style.BLUE))
    return points["measured"].to_numpy(dtype=float)


def _too_few_name(short: pd.DataFrame, column: str) -> str:
    """Return the legend's entry for these points, which names the one that needs most trials."""
    neediest = short.iloc[short[column].to_numpy().argmax()]
    return too_few_label(neediest["delta"], neediest[column])


def plot_tightness(
    table: pd.DataFrame,
    x: str,
    ax: Axes | None = None,
    *,
    label: str | None = None,
    color: Any = None,
    bounds: str = "best",
) -> Axes:
    """Plot each bound on regret, divided by the measured value that it bounds, against one setting.

    A ratio of 1 is exactly tight. A bound on the mean is divided by the mean, and any other by its
    quantile. A ring marks a point outside the bound's assumptions. A point with too few trials has
    no ratio, and a cross on the lower edge.

    Args:
        table: Rows from `simulate` or `reproduce`, in which only `x` and the claim vary.
        x: The column for the horizontal axis, such as `n`.
        ax: The axes to draw on. The default is pyplot's current axes.
        label: A name for this run, which then begins each line's label.
        color: One colour for all lines, so that another run can be drawn on the same axes.
        bounds: `best` or `all`, as in `plot_regret`.

    Returns:
        The axes. The lines are labelled, and the legend is left to you or to `save_figure`.

    Example:
        >>> from mbr_regret.simulate import World, simulate
        >>> table = simulate(World(size=20), n=[2, 8], trials=50)
        >>> "Theorem 2" in plot_tightness(table, "n").get_legend_handles_labels()[1]
        True
    """
    ax, run = style.axes(ax), style.Run(label, color)
    table = positions(ax, with_trials_needed(style.table_of(table)), x)
    lines = _bound_lines(table, table["bounded"].isin(["regret", "mean_regret"]), bounds)
    for rows in lines:
        draw_bound(ax, rows, table["_x"], "tightness", run)
    short = pd.concat(lines or [table[:0]]).dropna(subset="claim_trials_needed")
    if len(short):
        name = _too_few_name(short, "claim_trials_needed")
        mark_missing(ax, short["_x"].unique(), run.look(f"{name} (no ratio)", style.GREY))

    ax.axhline(1, color=style.GREY, linewidth=0.6, zorder=1)
    ax.update_datalim([(table["_x"].min(), 1), (table["_x"].max(), 2)])  # there may be no ratio
    ax.set_yscale("log")
    style.tidy(ax, style.axis_name(x), "bound / measured regret")
    return ax
