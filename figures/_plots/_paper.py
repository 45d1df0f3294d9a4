"""The layouts of the paper's five figures."""

import pandas as pd
from matplotlib.figure import Figure

from mbr_regret.figures import _style as style
from mbr_regret.figures._plots._regret import plot_regret, plot_tightness

_MEASURES = {"quantile": ("--", "(1 − δ) quantile"), "mean": (":", "mean")}


def crossover_figure(table: pd.DataFrame) -> Figure:
    """Return Figure 1: the n from which Theorem 2 is no larger than Theorem 4, for each |D|."""
    figure, axes = style.panels(1, table["delta"].nunique(), sharex=True, sharey=True)
    right = 4 * table["crossover_n_case2"].max()
    for ax, (delta, rows) in zip(axes.flat, table.groupby("delta"), strict=True):
        n, sizes = rows["crossover_n"], rows["dataset_size"]
        ax.fill_betweenx(sizes, 1, n, color=style.ORANGE, alpha=0.25, label="MAP bound smaller")
        ax.fill_betweenx(sizes, n, right, color=style.SKY, alpha=0.25, label="MBR bound smaller")
        ax.plot(n, sizes, "o-", color=style.BLUE, markersize=4, label="crossover (case 3)")
        limit = rows["crossover_n_case2"].iloc[0]
        ax.axvline(limit, linestyle="--", color=style.GREY, label="|D| infinite (case 2)")
        ax.set(xscale="log", yscale="log", xlim=(1, right), title=f"δ = {delta:g}")
        ax.margins(y=0)
        style.tidy(ax, style.axis_name("n"), style.axis_name("dataset_size"))
    style.shared_legend(figure, columns=4)
    return figure


def comparison_figure(table: pd.DataFrame) -> Figure:
    """Return Figure 2: the MBR and MAP bounds against n, above each decoder's regret."""
    figure, axes = style.panels(2, table["delta"].nunique(), height=2.8, sharex=True, sharey="row")
    for (top, bottom), (delta, group) in zip(axes.T, table.groupby("delta"), strict=True):
        for decoder, colour, marker in (("mbr", style.BLUE, "o"), ("map", style.RED, "s")):
            rows = group[(group["decoder"] == decoder) & (group["family"] == "published")]
            name, n = decoder.upper(), rows["n"]
            look = {"color": colour, "marker": marker, "markersize": 4}
            top.plot(n, rows["bound"], label=f"{name} bound ({rows['claim'].iloc[0]})", **look)
            sound = group[(group["decoder"] == decoder) & (group["family"] == "sound")]
            if len(best := sound.query("bounded == 'regret'").groupby("n")["bound_max"].min()):
                bottom.plot(best, color=colour, linestyle="-.", label=f"{name}, our best bound")
            for measure, (line, label) in _MEASURES.items():
                column = f"regret_{measure}"
                bottom.plot(n, rows[column], line, label=f"{name} regret, {label}", **look)
                style.band(bottom, n, rows[f"{column}_min"], rows[f"{column}_max"], colour)
        crossover = group["crossover_n"].iloc[0]
        top.axvline(crossover, color=style.GREY, linewidth=0.9)
        along_x = top.get_xaxis_transform()  # the height is then a fraction of the panel
        top.text(crossover, 0.97, f"n = {crossover:.0f} ", transform=along_x, ha="right", va="top")
        top.set(xscale="log", yscale="log", title=f"δ = {delta:g}")
        bottom.set_yscale("log" if (table["regret_mean"] > 0).any() else "linear")
        style.tidy(top, "", "bound")
        style.tidy(bottom, style.axis_name("n"), "regret, in the decoder's units")
    style.shared_legend(figure)
    return figure


def bound_figure(table: pd.DataFrame, x: str) -> Figure:
    """Return one of Figures 3 to 5: the bounds and the regret against `x`, above their ratio."""
    figure, axes = style.panels(
        2, table["delta"].nunique(), height=2.7, sharex=True, sharey="row", height_ratios=(5, 2)
    )
    for (top, bottom), (delta, rows) in zip(axes.T, table.groupby("delta"), strict=True):
        plot_regret(rows, x, top).set(title=f"δ = {delta:g}", xlabel="")
        plot_tightness(rows, x, bottom).set(ylabel="bound / quantile")
    style.shared_legend(figure)
    return figure
