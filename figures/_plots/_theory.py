"""Figures of verdicts, of ratios of bounds, and of rates."""

import itertools

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mbr_regret._core import InputError
from mbr_regret.figures import _style as style
from mbr_regret.figures._plots._bounds import claim_style


def plot_verdicts(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Plot how close each claim came to failing, as the measured value divided by the bound.

    Each claim has a marker for the worst friendly problem (an ordinary one, not built against the
    claim), and one for the worst problem found, which is a cross if the claim is refuted. Ratios
    are clipped to the range 0.01 to 10.

    Args:
        table: Rows from `verify`. Each claim shows its worst case over the rows given.
        ax: The axes to draw on. The default is pyplot's current axes.

    Returns:
        The axes. The markers are labelled, and the legend is left to you.

    Example:
        >>> from mbr_regret.experiments import verify
        >>> table = verify("lemma2", candidates="all", delta=0.1, effort=0, known=False, trials=100)
        >>> [label.get_text() for label in plot_verdicts(table).get_yticklabels()]
        ['lemma2']
    """
    return _verdicts(table, list(table["claim"].unique()), style.axes(ax))


def _verdicts(rows: pd.DataFrame, claims: list[str], ax: Axes) -> Axes:
    """Draw `plot_verdicts` with a row for each of `claims`, so that panels can share an axis."""
    claims, own = claims[::-1], rows.groupby("claim")
    friendly, worst = (own[c].max().clip(0.01, 10) for c in ("friendly_closeness", "closeness"))
    refuted = (rows["verdict"] == "refuted").groupby(rows["claim"]).any().to_numpy()
    places = np.array([claims.index(name) for name in worst.index])
    ax.hlines(places, friendly.fillna(worst), worst, color="#cccccc")
    ax.plot(friendly, places, "o", color=style.SKY, markersize=4, label="worst friendly problem")
    ax.plot(worst[~refuted], places[~refuted], "o", color=style.BLUE, label="worst problem found")
    ax.plot(worst[refuted], places[refuted], "X", color=style.RED, markersize=8, label="refutation")
    ax.axvline(1, color=style.GREY)
    ax.set(xscale="log", xlim=(0.008, 12))
    ax.set_yticks(range(len(claims)), claims, fontsize=9)
    style.tidy(ax, "measured / bound (clipped to 0.01 to 10)", "")
    return ax


def closeness_figure(table: pd.DataFrame) -> Figure:
    """Return a figure of `plot_verdicts`, with a panel for each candidate set."""
    claims, groups = list(table["claim"].unique()), table.groupby("candidates", sort=False)
    height = 0.19 * len(claims) + 1
    figure, axes = style.panels(1, len(groups), height=height, sharex=True, sharey=True)
    for ax, (candidates, rows) in zip(axes.flat, groups, strict=True):
        _verdicts(rows, claims, ax).set_title(f"candidates = {candidates}")
    style.shared_legend(figure)
    return figure


def plot_ratios(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Plot each upper bound divided by the best known lower bound, against n.

    Claims with equal values share a line. A ratio below 1 means that the upper bound is false.

    Args:
        table: Rows from `tightness` for one delta.
        ax: The axes to draw on. The default is pyplot's current axes.

    Returns:
        The axes. The lines are labelled, and the legend is left to you.

    Example:
        >>> from mbr_regret.experiments import tightness
        >>> plot_ratios(tightness(n=[10, 30], delta=0.1, effort=0)).get_ylabel()
        'upper bound / lower bound'
    """
    if table["delta"].nunique() > 1:
        raise InputError("The table has several values of delta: select rows first.")
    ax = style.axes(ax)
    # Claims with the same formula here would hide one another, so they share a line.
    lines: dict[tuple[float, ...], list[pd.DataFrame]] = {}
    for _, rows in table.groupby("claim", sort=False):
        lines.setdefault(tuple(rows["bound"]), []).append(rows)
    for same in lines.values():
        label = " = ".join(rows["claim"].iloc[0] for rows in same)
        label += " (refuted)" if "refuted" in table and same[-1]["refuted"].any() else ""
        (line,) = ax.plot(same[-1]["n"], same[-1]["ratio"], **claim_style(same[-1]))
        line.set_label(label)
    ax.axhline(1, color=style.GREY, linewidth=0.8)
    _ratio_limits(ax, table)
    ax.set(xscale="log", yscale="log")
    style.tidy(ax, style.axis_name("n"), "upper bound / lower bound")
    return ax


def _ratio_limits(ax: Axes, table: pd.DataFrame) -> None:
    ax.set_xlim(table["n"].min() / 1.5, table["n"].max() * 1.5)
    ax.set_ylim(np.nanmin([*table["ratio"], 1]) / 1.2, np.nanmax([*table["ratio"], 2]) * 1.2)


def ratio_figure(table: pd.DataFrame) -> Figure:
    """Return a figure of `plot_ratios`, with a panel for each delta."""
    count = table["delta"].nunique()
    figure, axes = style.wrapped_panels(count, min(count, 3), width=3.3, sharex=True, sharey=True)
    for ax, (delta, rows) in zip(axes, table.groupby("delta"), strict=True):
        plot_ratios(rows, ax).set_title(f"δ = {delta:g}")
        _ratio_limits(ax, table)
    style.shared_legend(figure, columns=2)
    return figure


def rates_figure(curves: pd.DataFrame) -> Figure:
    """Return a figure of mean regret against n and |D| on log axes, beside the slope -1/2."""
    figure, axes = style.panels(1, 2, height=4.6, sharey=True)
    for ax, (x, group) in zip(axes.flat, curves.groupby("x", sort=False), strict=True):
        looks = zip(itertools.cycle(style.CYCLE), itertools.cycle("osD^vP*"))
        for name, rows in group.groupby("scenario", sort=False):
            (colour, marker), size = next(looks), rows["size"]
            ax.plot(size, rows["regret_mean"], marker + "-", color=colour, markersize=4, label=name)
            style.band(ax, size, rows["regret_mean_min"], rows["regret_mean_max"], colour)
        ends = np.array([group["size"].min(), group["size"].max()])
        ax.plot(ends, ends**-0.5, ":", color=style.GREY, label="slope −1/2")
        ax.set(xscale="log", yscale="log")
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), frameon=False, fontsize=9)
        style.tidy(ax, style.axis_name(str(x)), "mean regret")
    return figure


def decoders_figure(table: pd.DataFrame) -> Figure:
    """Return a figure of the mean regret of MBR and MAP, in utility and in probability."""
    figure, axes = style.panels(1, 2)
    for ax, unit in zip(axes.flat, ("utility", "probability"), strict=True):
        for (law, decoder), rows in table.groupby(["p_human", "decoder"], sort=False):
            colour = style.BLUE if decoder == "mbr" else style.RED
            line = "o-" if law == table["p_human"].iloc[0] else "s--"
            label = f"{str(decoder).upper()}, {law} P_human"
            n, regret = rows["n"], rows[f"{unit}_regret"]
            ax.plot(n, regret, line, color=colour, markersize=4, label=label)
            style.band(ax, n, rows[f"{unit}_low"], rows[f"{unit}_high"], colour)
        ax.set_xscale("log")
        style.value_scale(ax, table[f"{unit}_regret"].to_numpy())
        style.tidy(ax, style.axis_name("n"), f"mean regret in {unit}")
    style.shared_legend(figure, columns=4)
    return figure
