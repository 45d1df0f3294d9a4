"""Loss against utility calls."""

import pandas as pd
from matplotlib.figure import Figure

from mbr_regret.figures import _style as style


def compare_figure(table: pd.DataFrame, target: float) -> Figure:
    """Return each decoder's loss and its interval against its share of the calls."""
    figure, grid = style.panels(1, 1, height=4)
    ax, colours = grid[0, 0], (*style.CYCLE, style.GREY)
    for colour, (name, rows) in zip(colours, table.groupby("decoder"), strict=False):
        x, line = rows["call_share"], "--" if str(name).startswith("fewer") else "-"
        ax.plot(x, rows["loss"], line, marker="o", markersize=4, color=colour, label=name)
        ax.vlines(x, rows["loss_low"], rows["loss_high"], color=colour, alpha=0.4)
    ax.axhline(target, color=style.GREY, linestyle=":", label="target")
    style.value_scale(ax, table["call_share"].to_numpy(), "x")
    style.value_scale(ax, table["loss"].to_numpy())
    style.tidy(ax, "share of the whole matrix's utility calls", "loss in mean utility")
    style.shared_legend(figure, 4)
    return figure
