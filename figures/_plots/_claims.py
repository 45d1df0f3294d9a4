"""A plot of one setting, with a row for each claim."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from mbr_regret._core import Array, InputError
from mbr_regret.figures import _style as style
from mbr_regret.figures._names import claim_title
from mbr_regret.figures._plots._bounds import with_own_claims
from mbr_regret.figures._plots._marks import mark_unmet, unmet_rows, with_trials_needed

_FAMILIES = {
    "published": ("Published bound", style.RED, "^"),
    "interpretation": ("Our interpretation", style.ORANGE, "v"),
    "repair": ("Repaired bound", style.PINK, "s"),
    "sound": ("Our sound bound", style.GREEN, "D"),
    "user": ("Your bound", "#000000", "h"),
}


def plot_claims(
    table: pd.DataFrame, ax: Axes | None = None, *, label: str | None = None, color: Any = None
) -> Axes:
    """Plot each bound beside the measured value that it bounds, with a row for each claim.

    A row's name says if that value is a mean or a term of a proof, and not a quantile of regret. A
    row with too few trials has only its bound, and the number of trials that it needs.

    Args:
        table: Rows from `simulate` for one setting and one delta.
        ax: The axes to draw on. The default is pyplot's current axes.
        label: A name for this run, which then begins each marker's label.
        color: One colour for all markers, so that another run can be drawn on the same axes.

    Returns:
        The axes. The markers are labelled, and the legend is left to you or to `save_figure`.

    Example:
        >>> from mbr_regret.simulate import World, simulate
        >>> table = simulate(World(size=20), n=8, trials=50)
        >>> plot_claims(table).get_legend_handles_labels()[1]
        ['Measured', 'Published bound', 'Repaired bound', 'Our sound bound']
    """
    table = with_trials_needed(style.table_of(table))
    if table["claim"].dropna().duplicated().any() or table["delta"].nunique() > 1:
        raise InputError("The table has several settings or values of delta: select rows first.")
    ax, run = style.axes(ax), style.Run(label, color)
    rows = with_own_claims(table.dropna(subset="claim"))
    places = style.rows_for(ax, map(_row_name, rows["claim"], rows["bounded"]))
    measured = rows["measured"].clip(lower=0).to_numpy(dtype=float)
    bounds = rows["bound"].to_numpy(dtype=float)

    ax.hlines(places, measured, bounds, color="#bbbbbb", linewidth=0.8)
    ax.plot(measured, places, "o", **run.look("Measured", style.BLUE, zorder=3))
    for family in rows["family"].unique():
        name, colour, marker = _FAMILIES.get(family, (style.value_text(family), "#000000", "h"))
        look = run.look(name, colour, markersize=5)
        chosen = (rows["family"] == family).to_numpy()
        ax.plot(bounds[chosen], places[chosen], marker, markerfacecolor="none", **look)

    is_unmet = unmet_rows(rows).to_numpy()
    mark_unmet(ax, bounds[is_unmet], places[is_unmet], run)
    style.value_scale(ax, np.concatenate([measured, bounds]), "x")
    needed = rows["claim_trials_needed"].to_numpy()
    _note_too_few(ax, bounds, places, needed, style.GREY if color is None else color)
    style.tidy(ax, "regret, or its term", "")
    return ax


def _row_name(claim: str, bounded: str) -> str:
    name = style.value_text(claim_title(claim))
    if bounded == "regret" or name.startswith("Mean "):
        return name
    return f"{name} (mean)" if bounded == "mean_regret" else f"{name} (term)"


def _note_too_few(ax: Axes, bounds: Array, places: Array, needed: Array, colour: Any) -> None:
    """Write beside each bound that has too few trials how many it needs, where there is room."""
    ax.autoscale_view()
    across = (ax.transScale + ax.transLimits).transform(np.column_stack([bounds, places]))[:, 0]
    for row in np.flatnonzero(~np.isnan(needed)):
        side, offset = ("right", -7) if across[row] > 0.5 else ("left", 7)
        look: dict[str, Any] = {"ha": side, "va": "center", "fontsize": 6, "color": colour}
        point = bounds[row], places[row]
        text = f"needs {needed[row]:,.0f} trials"
        ax.annotate(text, point, (offset, 0), textcoords="offset points", **look)
