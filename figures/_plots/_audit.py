"""Plots of an audit's tables."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from mbr_regret.figures import _style as style
from mbr_regret.figures._plots._regret import claim_style
from mbr_regret.pools import Audit

_BASELINES = {
    "human_regret_map": ("MAP: the most frequent sample", style.RED),
    "human_regret_logprob": ("MAP: the highest log-probability", style.ORANGE),
}


def decoder_label(name: str) -> str:
    """Return a decoder's name as it stands in a sentence or a legend."""
    return name.upper() if name in ("mbr", "map") else f"decoder={name}"


def _n_axis(table: pd.DataFrame, ax: Axes, ylabel: str) -> None:
    """Set up a log axis of n, shaded where resampling understates regret."""
    n = table["n"]
    ax.set_xscale("log", base=2)
    ticks = [k for k in n if len(n) <= 9 or k & (k - 1) == 0] or list(n[:: len(n) // 8])
    ax.set_xticks(ticks, [str(k) for k in ticks])
    ax.xaxis.set_minor_locator(NullLocator())
    ax.set_xlim(n.min() / 1.15, n.max() * 1.15)
    if not table["trusted"].all():
        start = n[table["trusted"]].max() if table["trusted"].any() else n.min() / 1.15
        label = "the pool is too small for this n"
        ax.axvspan(start, n.max() * 1.15, color="#000000", alpha=0.06, linewidth=0, label=label)
    style.tidy(ax, "samples n", ylabel)


def _curve(table: pd.DataFrame, ax: Axes, column: str, label: str, colour: str) -> None:
    """Plot a column against n, with its interval if the table has one."""
    ax.plot(table["n"], table[column], "o-", color=colour, markersize=3.5, label=label)
    if f"{column}_low" in table:
        style.band(ax, table["n"], table[f"{column}_low"], table[f"{column}_high"], colour)


def plot_audit(
    table: pd.DataFrame, ax: Axes | None = None, *, bounds: pd.DataFrame | None = None
) -> Axes:
    """Plot an audit's mean regret and its (1 - delta) quantile against n, with 95% bands.

    A dotted line marks the target. The values of n that are too large for the pools are shaded.

    Args:
        table: The `table` of an `Audit`.
        ax: The axes to draw on. The default is pyplot's current axes.
        bounds: The `bounds` of the same `Audit`, to draw those that apply to every source.

    Returns:
        The axes. The lines are labelled, and the legend is left to you.

    Example:
        >>> from mbr_regret.pools import EXAMPLE, audit, read_pools
        >>> pools = list(read_pools(EXAMPLE))[:4]
        >>> result = audit(pools, n=[1, 4], trials=20)
        >>> plot_audit(result.table).get_legend_handles_labels()[1][:2]
        ['0.9 quantile of regret', 'mean regret']
    """
    ax = style.axes(ax)
    level = f"{1 - table['delta'].iloc[0]:.10g} quantile of regret"
    _curve(table, ax, "regret_quantile", level, style.BLUE)
    _curve(table, ax, "regret_mean", "mean regret", style.SKY)
    target = table["target"].iloc[0]
    ax.axhline(target, color=style.GREY, linestyle=":", label=f"target {target:g}")
    if bounds is not None:
        shown = bounds[(bounds["against"] == "model") & bounds["claim"].isin(table.columns)]
        for _, rows in shown.groupby("claim", sort=False):
            ax.plot(rows["n"], rows["bound"], **claim_style(rows))
    ax.set_yscale("log", nonpositive="clip")
    measured = table[["regret_mean", "regret_quantile"]].to_numpy()
    least = max(measured[measured > 0].min(initial=target), target / 1000)
    ax.set_ylim(least / 2, max(ax.get_ylim()[1], 2 * target))
    _n_axis(table, ax, "regret under the model")
    return ax


def plot_human_regret(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Plot an audit's mean regret against the human references, as a function of n.

    There is a line for the audited decoder, and one for each MAP baseline that the table has:
    the most frequent sample, and the sample with the highest log-probability.

    Args:
        table: The `table` of an `Audit` of pools that have references.
        ax: The axes to draw on. The default is pyplot's current axes.

    Returns:
        The axes. The lines are labelled, and the legend is left to you.

    Example:
        >>> from mbr_regret.pools import EXAMPLE, audit, read_pools
        >>> pools = list(read_pools(EXAMPLE))[:4]
        >>> result = audit(pools, n=[1, 4], trials=20)
        >>> plot_human_regret(result.table).get_legend_handles_labels()[1][:2]
        ['MBR', 'MAP: the most frequent sample']
    """
    ax = style.axes(ax)
    label = decoder_label(table["decoder"].iloc[0] if "decoder" in table else "mbr")
    _curve(table, ax, "human_regret_mean", style.value_text(label), style.BLUE)
    for column, look in _BASELINES.items():
        if column in table:
            _curve(table, ax, column, *look)
    ax.set_ylim(bottom=0)
    _n_axis(table, ax, "mean regret against the references")
    return ax


def _plot_needs(pools: pd.DataFrame, counts: pd.Series, ax: Axes) -> None:
    """Draw a bar for each n in `counts`: how many sources need that n to reach the target."""
    needed = pools["n_needed_mean"]
    heights = [*(int((needed == n).sum()) for n in counts), int(needed.isna().sum())]
    places = np.arange(len(heights))
    ax.bar(places, heights, color=[*[style.SKY] * len(counts), style.GREY])
    ax.set_xticks(places, [*map(str, counts), "more"], rotation=90 if len(counts) > 8 else 0)
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    style.tidy(ax, "n at which a source's mean regret reaches the target", "sources")


def audit_figures(audit: Audit) -> dict[str, Figure]:
    """Return each figure that the audit has data for, by name."""
    figure, axes = style.panels(1, 2)
    plot_audit(audit.table, axes[0, 0])
    _plot_needs(audit.pools, audit.table["n"], axes[0, 1])
    figures = {"regret": figure}
    if len(audit.bounds):
        figures["bounds"], axes = style.panels(1, 1, width=8.8, height=4.2)
        plot_audit(audit.table, axes[0, 0], bounds=audit.bounds)
    if "human_regret_mean" in audit.table:
        figures["human"], axes = style.panels(1, 1, width=8.8)
        plot_human_regret(audit.table, axes[0, 0])
    for name, figure in figures.items():
        style.shared_legend(figure, 3 if name == "bounds" else 4)
    return figures
