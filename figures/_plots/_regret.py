"""Plots of a simulation's table on one pair of axes."""

import itertools
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from mbr_regret._core import InputError
from mbr_regret._core.checks import known_keys
from mbr_regret.bounds import CLAIMS
from mbr_regret.figures import _style as style

_COLOURS = (style.RED, style.ORANGE, style.PINK, style.GREEN, "#000000", "#8C6D31", "#5E3C99")
_MARKERS = "osD^vP*Xh<>"  # coprime in number to the colours, so that no look repeats


def claim_style(rows: pd.DataFrame) -> dict[str, Any]:
    """A look that depends on the claim alone, so that it is the same in every panel."""
    name, family = rows["claim"].iloc[0], rows["family"].iloc[0]
    peers = [c.name for c in CLAIMS.values() if c.family == family and "regret" in c.bounded]
    place = peers.index(name) if name in peers else len(peers)
    colours = _COLOURS[:3] if family == "published" else _COLOURS[3:]
    return {
        "color": colours[place % len(colours)],
        "marker": _MARKERS[place % len(_MARKERS)],
        "linestyle": "-" if family == "published" else "--",
        "markersize": 4,
        "linewidth": 1.3,
        "label": name
        + (", on the mean" if name in CLAIMS and CLAIMS[name].bounded == "mean_regret" else "")
        + (" (assumptions not met)" if rows["unmet"].fillna("").any() else ""),
    }


def _positions(ax: Axes, table: pd.DataFrame, x: str) -> pd.DataFrame:
    """Sort by x, choose its scale, and add the column `_x` to plot against."""
    known_keys([x], list(table.columns))
    values = table[x]
    if pd.api.types.is_numeric_dtype(values) and values.notna().all():
        if values.min() > 0 and values.max() >= 10 * values.min():
            ax.set_xscale("log")
            if values.max() < 100 * values.min():  # the default labels would overlap
                style.plain_log_ticks(ax.xaxis)
        return table.assign(_x=values.astype(float)).sort_values("_x", kind="stable")
    places, names = pd.factorize(values.astype(object).fillna("none"))
    ax.set_xticks(range(len(names)), [style.value_text(name)[-18:] for name in names])
    return table.assign(_x=places)


def _regret_claims(table: pd.DataFrame, *keys: str) -> list[pd.DataFrame]:
    if table.duplicated([*keys, "claim"]).any():
        raise InputError(f"The table varies in more than {' and '.join(keys)}: select rows first.")
    rows = table[table["bounded"].isin(["regret", "mean_regret"])]
    return [group for _, group in rows.groupby("claim", sort=False)]


def plot_regret(table: pd.DataFrame, x: str, ax: Axes | None = None) -> Axes:
    """Mean regret, its (1 - delta) quantile and the bounds, against the one setting that varies.

    Bands span the replicates; with one replicate they are 95% Monte Carlo intervals.
    """
    ax = style.axes(ax)
    table = _positions(ax, table, x)
    for rows in _regret_claims(table, x):
        look = claim_style(rows)
        ax.plot(rows["_x"], rows["bound"], **look)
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
    """Each bound over what it bounds, against the one setting that varies. 1 is exactly tight."""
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
    """A heat map of one claim's tightness over the two settings that vary.

    Colours span the table `scale_from`, so that several maps can share them.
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
    for row, column in itertools.product(*map(range, values.shape)):
        value = values[row, column]
        text = "n/a" if np.isnan(value) else f"{value:.0f}" if value >= 100 else f"{value:.3g}"
        colour = "white" if value > 0 and scale(value) < 0.55 else "black"
        if values.size <= 150:
            ax.text(column, row, text, ha="center", va="center", color=colour, fontsize=8)
    ax.set_xticks(range(values.shape[1]), map(style.value_text, cells.columns), fontsize=8)
    ax.set_yticks(range(values.shape[0]), map(style.value_text, cells.index), fontsize=8)
    ax.set(xlabel=style.axis_name(x), ylabel=style.axis_name(y))
    return ax


def plot_claims(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """For one setting and delta, each bound beside the measured value that it bounds."""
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
