"""The layouts of the paper's five figures."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from mbr_regret.figures import _style as style
from mbr_regret.figures._plots._bounds import draw_bound
from mbr_regret.figures._plots._regret import plot_regret, plot_tightness

_UNITS = {"mbr": "utility", "map": "probability"}


def _by_delta(table: pd.DataFrame, rows: int, **options: Any) -> tuple[Figure, Any]:
    """Return a figure with a titled column for each delta, and each column with its rows."""
    groups = table.groupby("delta")
    figure, axes = style.panels(rows, len(groups), sharex=True, sharey="row", **options)
    for ax, (delta, _) in zip(axes[0], groups, strict=True):
        ax.set_title(f"δ = {delta:g}")
    return figure, zip(axes.T, (group for _, group in groups), strict=True)


def _finished(figure: Figure, columns: int) -> Figure:
    """Return the figure with labels on its outer axes alone, and a legend."""
    for ax in figure.axes:
        ax.label_outer()
    style.shared_legend(figure, columns)
    return figure


def crossover_figure(table: pd.DataFrame, figure_width: float | None) -> Figure:
    """Return Figure 1: the n from which Theorem 2 is no larger than Theorem 4, for each |D|."""
    figure, columns = _by_delta(table, 1, figure_width=figure_width)
    right, run = 4 * table["crossover_n_case2"].max(), style.Run()
    for (ax,), rows in columns:
        n, sizes, shade = rows["crossover_n"], rows["dataset_size"], {"alpha": 0.25, "linewidth": 0}
        ax.fill_betweenx(sizes, 1, n, color=style.ORANGE, label="Theorem 4 is smaller", **shade)
        ax.fill_betweenx(sizes, n, right, color=style.SKY, label="Theorem 2 is smaller", **shade)
        ax.plot(n, sizes, "o-", **run.look("Crossover", style.BLUE))
        limit = run.look("For infinite |D|", style.GREY, linestyle="--", zorder=3)
        ax.axvline(rows["crossover_n_case2"].iloc[0], **limit)
        ax.set(xscale="log", yscale="log", xlim=(1, right))
        ax.margins(y=0)
        style.tidy(ax, style.axis_name("n"), style.axis_name("dataset_size"))
    return _finished(figure, 4)


def comparison_figure(table: pd.DataFrame, figure_width: float | None) -> Figure:
    """Return Figure 2: the MBR and MAP bounds against n, above each one's quantile and mean."""
    sizes: dict[str, Any] = {"height": 1.2, "height_ratios": (4, 4, 3, 4, 3)}
    figure, columns = _by_delta(table, 5, figure_width=figure_width, **sizes)
    for (top, *below), group in columns:
        pairs = below[:2], below[2:]
        for (upper, lower), (decoder, unit) in zip(pairs, _UNITS.items(), strict=True):
            rows = group[group["decoder"] == decoder]
            published = rows[rows["family"] == "published"]
            draw_bound(top, published, rows["n"], "bound", style.Run(decoder.upper()))
            ours = rows.assign(bounded=rows["bounded"].drop(published.index))
            plot_regret(ours, "n", upper, statistic="quantile")
            upper.set_ylabel(f"{decoder.upper()} regret\nin {unit}")
            plot_regret(rows, "n", lower, statistic="mean", bounds="none")
            lower.set_ylabel(f"mean {decoder.upper()}\nregret")
        crossover = group["crossover_n"].iloc[0]
        top.axvline(crossover, color=style.GREY, linewidth=0.7)
        along_x = top.get_xaxis_transform()  # the height is then a fraction of the panel
        place: dict[str, Any] = {"ha": "right", "va": "bottom", "fontsize": style.SMALL_TEXT}
        top.text(crossover, 0.03, f"n = {crossover:.0f} ", transform=along_x, **place)
        top.set_yscale("log")
        style.tidy(top, "", "bound on regret")
    return _finished(figure, 3)


def bound_figure(table: pd.DataFrame, x: str, figure_width: float | None) -> Figure:
    """Return one of Figures 3 to 5: the quantile with its bounds, their ratio, and the mean."""
    sizes: dict[str, Any] = {"height": 1.55, "height_ratios": (2, 1.15, 0.9)}
    figure, columns = _by_delta(table, 3, figure_width=figure_width, **sizes)
    for (top, middle, bottom), rows in columns:
        plot_regret(rows, x, top, statistic="quantile")
        plot_tightness(rows, x, middle).set(ylabel="bound /\nquantile")
        plot_regret(rows, x, bottom, statistic="mean", bounds="none").set(ylabel="mean\nregret")
    return _finished(figure, 3)
