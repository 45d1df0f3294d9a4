"""Figures of verdicts, of ratios of bounds, and of rates."""

import itertools
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mbr_regret._core import InputError
from mbr_regret._core.checks import one_of
from mbr_regret.figures import _style as style
from mbr_regret.figures._names import claim_title
from mbr_regret.figures._plots._bounds import best_of_ours, claim_style, is_unmet, with_own_claims
from mbr_regret.figures._shortage import trials_lacking


def plot_verdicts(
    table: pd.DataFrame, ax: Axes | None = None, *, label: str | None = None, color: Any = None
) -> Axes:
    """Plot how close each claim came to failing, as the measured value divided by the bound.

    Each claim has a marker for the worst friendly problem (an ordinary one, not built against the
    claim), and one for the worst problem found, which is a cross if the claim is refuted. Ratios
    are clipped to the range 0.01 to 10.

    Args:
        table: Rows from `verify`. Each claim shows its worst case over the rows given.
        ax: The axes to draw on. The default is pyplot's current axes.
        label: A name for this run, which then begins each marker's label.
        color: One colour for all markers, so that another run can be drawn on the same axes.

    Returns:
        The axes. The markers are labelled, and the legend is left to you or to `save_figure`.

    Example:
        >>> from mbr_regret.experiments import verify
        >>> table = verify("lemma2", candidates="all", delta=0.1, effort=0, known=False, trials=100)
        >>> [label.get_text() for label in plot_verdicts(table).get_yticklabels()]
        ['Lemma 2']
    """
    ax, run, own = (
        style.axes(ax),
        style.Run(label, color),
        style.table_of(table).groupby("claim", sort=False),
    )
    friendly, worst = (own[c].max().clip(0.01, 10) for c in ("friendly_closeness", "closeness"))
    refuted = own["verdict"].agg(lambda verdicts: "refuted" in set(verdicts)).to_numpy(bool)
    places = style.rows_for(ax, (style.value_text(claim_title(name)) for name in worst.index))
    ax.hlines(places, friendly.fillna(worst), worst, color="#cccccc", linewidth=0.8)
    ring = {"markerfacecolor": "none", "markersize": 6}
    ax.plot(friendly, places, "o", **run.look("Worst friendly problem", style.SKY, **ring))
    ax.plot(worst[~refuted], places[~refuted], "o", **run.look("Worst problem found", style.BLUE))
    ax.plot(worst[refuted], places[refuted], "X", **run.look("Refutation", style.RED, markersize=5))
    for place, (_, rows), ratio in zip(places, own, worst, strict=True):
        if np.isnan(ratio) and (needed := trials_lacking(rows, "claim_trials_needed")):
            text = f"too few trials (needs {needed:,})"
            backing = {"facecolor": "white", "linewidth": 0, "pad": 0}
            ax.text(0.01, place, text, color=style.GREY, size="small", va="center", bbox=backing)
    ax.axvline(1, color=style.GREY, linewidth=0.7, zorder=1)
    ax.set(xscale="log", xlim=(0.007, 14))
    style.tidy(ax, "measured / bound", "")
    return ax


def closeness_figure(table: pd.DataFrame, figure_width: float | None = None) -> Figure:
    """Return a figure of `plot_verdicts`, with a panel for each candidate set."""
    claims, groups = table["claim"].unique(), table.groupby("candidates", sort=False)
    figure, axes = style.panels(1, len(groups), figure_width=figure_width, sharex=True, sharey=True)
    figure.set_figheight(0.125 * len(claims) + 1)
    style.places(axes[0, 0].yaxis, (style.value_text(claim_title(name)) for name in claims))
    for ax, (candidates, rows) in zip(axes.flat, groups, strict=True):
        title = f"candidates:\n{'all of Y' if candidates == 'all' else 'sampled'}"
        limits = len(claims) - 0.3, -0.7
        plot_verdicts(rows, ax).set(title=title, xlabel="measured /\nbound", ylim=limits)
    style.shared_legend(figure)
    return figure


def plot_ratios(
    table: pd.DataFrame,
    ax: Axes | None = None,
    *,
    label: str | None = None,
    color: Any = None,
    bounds: str = "best",
) -> Axes:
    """Plot upper bounds on regret, divided by the best known lower bound, against n.

    Claims with equal values share a line. A ratio below 1 means that the upper bound is false.

    Args:
        table: Rows from `tightness` for one delta.
        ax: The axes to draw on. The default is pyplot's current axes.
        label: A name for this run, which then begins each line's label.
        color: One colour for all lines, so that another run can be drawn on the same axes.
        bounds: `best` or `all`, as in `plot_regret`.

    Returns:
        The axes. The lines are labelled, and the legend is left to you or to `save_figure`.

    Example:
        >>> from mbr_regret.experiments import tightness
        >>> ax = plot_ratios(tightness(n=[10, 30], delta=0.1, effort=0))
        >>> ax.get_legend_handles_labels()[1][-1]
        'Our best bound'
    """
    if style.table_of(table)["delta"].nunique() > 1:
        raise InputError("The table has several values of delta: select rows first.")
    ax, run = style.axes(ax), style.Run(label, color)
    table = with_own_claims(table)
    every = [rows for _, rows in table.groupby("claim", sort=False)]
    is_best = one_of(("best", "all"))("bounds", bounds) == "best"
    lines: dict[tuple[float, ...], list[pd.DataFrame]] = {}
    for rows in best_of_ours(table, "n") if is_best else every:
        lines.setdefault(tuple(rows["ratio"]), []).append(rows)
    for same in lines.values():
        names = (claim_style(rows.assign(unmet=""))["label"] for rows in same)
        name = " = ".join(names) + f" at d = {table['d'].iloc[0]}" * is_unmet(same[-1])
        name += " (refuted)" if "refuted" in table and same[-1]["refuted"].any() else ""
        look = claim_style(same[-1], run) | {"label": run.look(name, None)["label"]}
        ax.plot(same[-1]["n"], same[-1]["ratio"], **look)
    ax.axhline(1, color=style.GREY, linewidth=0.6, zorder=1)
    ax.update_datalim([(table["n"].min(), 1), (table["n"].max(), 2)])  # there may be no ratio
    ax.set(xscale="log", yscale="log")
    style.tidy(ax, style.axis_name("n"), "upper bound / lower bound")
    return ax


def ratio_figure(
    table: pd.DataFrame, figure_width: float | None = None, bounds: str = "best"
) -> Figure:
    """Return a figure of `plot_ratios`, with a panel for each delta."""
    count = table["delta"].nunique()
    shared: dict[str, Any] = {"width": 2.1, "height": 2, "sharey": True}
    figure, axes = style.wrapped_panels(count, min(count, 3), figure_width, **shared)
    for ax, (delta, rows) in zip(axes, table.groupby("delta"), strict=True):
        plot_ratios(rows, ax, bounds=bounds).set_title(f"δ = {delta:g}")
        ax.yaxis.label.set_visible(ax.get_position().x0 == axes[0].get_position().x0)
    style.shared_legend(figure)
    return figure


def rates_figure(curves: pd.DataFrame, figure_width: float | None = None) -> Figure:
    """Return a figure of mean regret against n and |D| on log axes, beside the slope -1/2."""
    figure, axes = style.wrapped_panels(2, 2, figure_width, height=2.5, sharey=True)
    every = zip(itertools.cycle(style.CYCLE), itertools.cycle("osD^vP*X"))
    looks, run = dict(zip(curves["scenario"].unique(), every, strict=False)), style.Run()
    for ax, (x, group) in zip(axes, curves.groupby("x", sort=False), strict=True):
        for name, rows in group.groupby("scenario", sort=False):
            (colour, marker), size = looks[name], rows["size"]
            ax.plot(size, rows["regret_mean"], **run.look(str(name), colour, marker=marker))
            style.band(ax, size, rows["regret_mean_min"], rows["regret_mean_max"], colour)
        ends = np.array([group["size"].min(), group["size"].max()])
        ax.plot(ends, ends**-0.5, ":", **run.look("slope −1/2", style.GREY))
        ax.set(xscale="log", yscale="log")
        style.tidy(ax, style.axis_name(str(x)), "mean regret in utility")
    style.shared_legend(figure)
    return figure


def decoders_figure(table: pd.DataFrame, figure_width: float | None = None) -> Figure:
    """Return a figure of the mean regret of MBR and MAP, in utility and in probability."""
    figure, axes = style.wrapped_panels(2, 2, figure_width)
    for ax, unit in zip(axes, ("utility", "probability"), strict=True):
        groups = table.groupby(["p_human", "decoder"], sort=False)
        looks = (style.BLUE, "o-"), (style.RED, "o-"), (style.SKY, "s--"), (style.ORANGE, "s--")
        for ((law, decoder), rows), (colour, line) in zip(groups, looks, strict=True):
            look = style.Run().look(f"{str(decoder).upper()}, {law} P_human", colour)
            ax.plot(rows["n"], rows[f"{unit}_regret"], line, **look)
            style.band(ax, rows["n"], rows[f"{unit}_low"], rows[f"{unit}_high"], colour)
        ax.set_xscale("log")
        style.value_scale(ax, table[f"{unit}_regret"].to_numpy())
        style.tidy(ax, style.axis_name("n"), f"mean regret in {unit}")
    style.shared_legend(figure)
    return figure
