"""Plots of a simulation's table on one pair of axes."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from mbr_regret._core import InputError
from mbr_regret._core.checks import known_keys
from mbr_regret.figures import _style as style
from mbr_regret.figures._plots._bounds import claim_style as claim_style


def _positions(ax: Axes, table: pd.DataFrame, x: str) -> pd.DataFrame:
    """Set the scale of the x axis, and return the table with its positions in a column `_x`."""
    known_keys([x], list(table.columns))
    values = table[x]
    if pd.api.types.is_numeric_dtype(values) and values.notna().all():
        if values.min() > 0 and values.max() >= 10 * values.min():
            ax.set_xscale("log")
        return table.assign(_x=values.astype(float)).sort_values("_x", kind="stable")
    places, names = pd.factorize(values.astype(object).fillna("none"))
    ax.set_xticks(range(len(names)), [style.value_text(name)[-18:] for name in names])
    return table.assign(_x=places)


def _regret_claims(table: pd.DataFrame, x: str) -> list[pd.DataFrame]:
    """Return the rows of each claim on regret or mean regret, checking that only `x` varies."""
    if table.duplicated([x, "claim"]).any():
        raise InputError(f"The table varies in more than {x}: select rows first.")
    rows = table[table["bounded"].isin(["regret", "mean_regret"])]
    if (rows["family"] == "published").any():  # a repair would lie on the claim that it repairs
        rows = rows[rows["family"] != "repair"]
    return [group for _, group in rows.groupby("claim", sort=False)]


def plot_regret(table: pd.DataFrame, x: str, ax: Axes | None = None) -> Axes:
    """Plot the mean regret, its (1 - delta) quantile and the bounds against one setting.

    Bands span the replicates; with one replicate they are 95% Monte Carlo intervals. A dotted
    line is the regret of the worst hypothesis, above which a bound is vacuous.

    Args:
        table: Rows from `simulate` or `reproduce`, in which only `x` and the claim vary.
        x: The column for the horizontal axis, such as `n`.
        ax: The axes to draw on. The default is pyplot's current axes.

    Returns:
        The axes. The lines are labelled, and the legend is left to you.

    Example:
        >>> from mbr_regret.simulate import World, simulate
        >>> table = simulate(World(size=20), n=[2, 8], trials=50)
        >>> plot_regret(table, "n").get_legend_handles_labels()[1][-2:]
        ['regret, (1 − δ) quantile', 'regret, mean']
    """
    ax = style.axes(ax)
    table = _positions(ax, table, x)
    for rows in _regret_claims(table, x):
        look = claim_style(rows)
        # The quantile pools the redraws, so only the largest of their bounds is a bound on it.
        ax.plot(rows["_x"], rows["bound_max"], **look)
        style.band(ax, rows["_x"], rows["bound_min"], rows["bound_max"], look["color"])
    points = table.drop_duplicates("_x")
    at, mean, quantile = points["_x"], points["regret_mean"], points["regret_quantile"]
    if (points["replicates"] > 1).all():
        mean_band = points["regret_mean_min"], points["regret_mean_max"]
        quantile_band = points["regret_quantile_min"], points["regret_quantile_max"]
    else:
        margin = 1.96 * points["regret_mean_se"]
        mean_band = (mean - margin).clip(lower=0), mean + margin
        quantile_band = points["regret_quantile_low"], points["regret_quantile_high"]
    ax.plot(at, points["max_regret"], ":", color=style.GREY, label="regret of the worst output")
    ax.plot(at, quantile, "o-", color=style.BLUE, markersize=4, label="regret, (1 − δ) quantile")
    ax.plot(at, mean, "s-", color=style.SKY, markersize=4, label="regret, mean")
    style.band(ax, at, *quantile_band, style.BLUE)
    style.band(ax, at, *mean_band, style.SKY)
    style.value_scale(ax, np.concatenate([mean, quantile]))
    style.tidy(ax, style.axis_name(x), "regret")
    return ax


def plot_tightness(table: pd.DataFrame, x: str, ax: Axes | None = None) -> Axes:
    """Plot each bound on regret, divided by the measured value that it bounds, against one setting.

    A ratio of 1 is exactly tight.

    Args:
        table: Rows from `simulate` or `reproduce`, in which only `x` and the claim vary.
        x: The column for the horizontal axis, such as `n`.
        ax: The axes to draw on. The default is pyplot's current axes.

    Returns:
        The axes. The lines are labelled, and the legend is left to you.

    Example:
        >>> from mbr_regret.simulate import World, simulate
        >>> table = simulate(World(size=20), n=[2, 8], trials=50)
        >>> "theorem2" in plot_tightness(table, "n").get_legend_handles_labels()[1]
        True
    """
    ax = style.axes(ax)
    for rows in _regret_claims(_positions(ax, table, x), x):
        ax.plot(rows["_x"], rows["tightness"], **claim_style(rows))
    ax.axhline(1, color=style.GREY, linewidth=0.8)
    ax.set_yscale("log")
    style.tidy(ax, style.axis_name(x), "bound / measured")
    return ax


def plot_tightness_map(
    table: pd.DataFrame,
    x: str,
    y: str,
    ax: Axes | None = None,
    *,
    scale_from: pd.DataFrame | None = None,
) -> Axes:
    """Draw a heat map of one claim's bound divided by the measured value, over two settings.

    Args:
        table: One claim's rows from `simulate`, in which only `x` and `y` vary.
        x: The column for the horizontal axis.
        y: The column for the vertical axis.
        ax: The axes to draw on. The default is pyplot's current axes.
        scale_from: The table whose column `tightness` the colours span, so that several maps can
            share a scale. The default is `table`.

    Returns:
        The axes. The colour scale is logarithmic, and a map of up to 150 cells shows their values.

    Example:
        >>> from mbr_regret.simulate import World, simulate
        >>> table = simulate(World(size=20), n=[2, 4, 8], dataset_size=[5, 50], trials=50)
        >>> ax = plot_tightness_map(table.query("claim == 'theorem2'"), "n", "dataset_size")
        >>> ax.images[0].get_array().shape
        (2, 3)
    """
    known_keys([x, y], list(table.columns))
    if table["claim"].nunique() != 1 or table.duplicated([x, y]).any():
        raise InputError(f"A heat map needs one claim, varying in {x} and {y} alone.")
    ax = style.axes(ax)
    cells = table.pivot(index=y, columns=x, values="tightness")
    values = cells.to_numpy(dtype=float)
    known = (table if scale_from is None else scale_from).query("tightness > 0")["tightness"]
    scale = LogNorm(known.min() / 1.05, known.max() * 1.05) if len(known) else LogNorm(1, 10)
    ax.imshow(values, norm=scale, cmap="cividis", origin="lower", aspect="auto")
    for (row, column), value in np.ndenumerate(values):
        text = "n/a" if np.isnan(value) else f"{value:.0f}" if value >= 100 else f"{value:.3g}"
        colour = "white" if value > 0 and scale(value) < 0.55 else "black"
        if values.size <= 150:
            ax.text(column, row, text, ha="center", va="center", color=colour, fontsize=8)
    ax.set_xticks(range(values.shape[1]), map(style.value_text, cells.columns), fontsize=8)
    ax.set_yticks(range(values.shape[0]), map(style.value_text, cells.index), fontsize=8)
    ax.set(xlabel=style.axis_name(x), ylabel=style.axis_name(y))
    return ax


def plot_claims(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Plot each bound beside the measured value that it bounds, with a row for each claim.

    Args:
        table: Rows from `simulate` for one setting and one delta.
        ax: The axes to draw on. The default is pyplot's current axes.

    Returns:
        The axes. The markers are labelled, and the legend is left to you.

    Example:
        >>> from mbr_regret.simulate import World, simulate
        >>> table = simulate(World(size=20), n=8, trials=50)
        >>> plot_claims(table).get_legend_handles_labels()[1]
        ['measured', 'published', 'repair', 'sound']
    """
    if table["claim"].dropna().duplicated().any():
        raise InputError("The table has several settings or values of delta: select rows first.")
    ax, rows = style.axes(ax), table.dropna(subset="claim").iloc[::-1]
    places, measured = np.arange(len(rows)), rows["measured"].clip(lower=0).to_numpy()
    ax.hlines(places, measured, rows["bound"], color="#bbbbbb")
    ax.plot(measured, places, "o", color=style.BLUE, label="measured")
    for family, colour in style.FAMILY_COLOURS.items():
        if (chosen := (rows["family"] == family).to_numpy()).any():
            ax.plot(rows["bound"][chosen], places[chosen], "D", color=colour, label=family)
    ax.set_yticks(places, rows["claim"])
    style.value_scale(ax, np.concatenate([measured, rows["bound"]]), "x")
    style.tidy(ax, "value", "")
    return ax
