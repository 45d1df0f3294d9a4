"""Loss against utility calls."""

import pandas as pd
from matplotlib.figure import Figure

from mbr_regret.figures import _style as style
from mbr_regret.figures._names import metric_title


def compare_figure(
    table: pd.DataFrame, target: float, utility: str, figure_width: float | None = None
) -> Figure:
    """Return each decoder's loss and its interval against its share of the calls."""
    figure, grid = style.panels(1, 1, height=3.2, width=6.3, figure_width=figure_width)
    ax, looks = grid[0, 0], zip((*style.CYCLE, style.GREY), "osD^vP*X", strict=True)
    for (colour, marker), (name, rows) in zip(looks, table.groupby("decoder"), strict=False):
        x, line = rows["call_share"], "--" if str(name).startswith("fewer") else "-"
        ax.plot(x, rows["loss"], line, **style.Run().look(str(name), colour, marker=marker))
        ax.vlines(x, rows["loss_low"], rows["loss_high"], color=colour, alpha=0.4, linewidth=0.8)
    ax.axhline(target, color=style.GREY, linestyle=":", linewidth=1, label=f"target {target:g}")
    style.value_scale(ax, table["call_share"].to_numpy(), "x")
    style.value_scale(ax, table["loss"].to_numpy())
    metric = style.value_text(metric_title(utility))
    style.tidy(ax, "share of the whole matrix's calls", f"loss in mean {metric}")
    style.shared_legend(figure, 4)
    return figure
