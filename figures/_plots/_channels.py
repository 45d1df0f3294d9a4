"""Plots of a grid search over channel weights."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mbr_regret._core.checks import one_of
from mbr_regret.figures import _style as style
from mbr_regret.pools import ChannelStudy
from mbr_regret.simulate._internal import TERMS

SYMBOLS = dict(zip(TERMS, "αβγδ", strict=True))
_MARKERS = "os^Dv"
_MOST_TICKS = 5


def _label(weight: str) -> str:
    return f"{SYMBOLS[weight]}, weight of {TERMS[weight]}"


def _looks(studies: Mapping[str, ChannelStudy]) -> Iterator[tuple[ChannelStudy, dict[str, Any]]]:
    """Yield each study with the keywords that give it its own colour, marker and label."""
    looks = zip(studies.items(), itertools.cycle(style.CYCLE), itertools.cycle(_MARKERS))
    for (name, study), colour, marker in looks:
        yield study, style.Run().look(style.value_text(name), colour, marker=marker)


def _metric(*results: object) -> str:
    """Return the name of the studies' quality metric. Tables have none, and studies may differ."""
    names = {result.metric if isinstance(result, ChannelStudy) else "quality" for result in results}
    return style.value_text(names.pop()) if len(names) == 1 else "quality"


def plot_channel_trend(
    trends: ChannelStudy | pd.DataFrame, weight: str, ax: Axes | None = None, **look: Any
) -> Axes:
    """Plot the change in mean quality along one channel weight, with its 95% band.

    Quality is averaged over the other three weights, and the change is from the weight's least
    value on the grid.

    Args:
        trends: A `ChannelStudy`, whose metric then names the axis, or its `trends`.
        weight: `alpha`, `beta`, `gamma` or `delta`: the weight of P(r|h), P(h), P(h|r) or P(r).
        ax: The axes to draw on. The default is pyplot's current axes.
        look: Keywords for `ax.plot`, such as `label` and `color`, which tell studies apart.

    Returns:
        The axes.

    Example:
        >>> from mbr_regret.pools import EXAMPLE, channels, read_pools
        >>> pools = list(read_pools(EXAMPLE))[:4]
        >>> study = channels(pools, grid=[0, 1], splits=20)
        >>> plot_channel_trend(study, "beta", color="black").get_ylabel()
        'change in corpus chrF'
    """
    ax, table = style.axes(ax), style.table_of(trends, "trends")
    rows, name = (
        table[table["weight"] == one_of(TERMS)("weight", weight)],
        f"change in {_metric(trends)}",
    )
    if ax.lines and ax.get_ylabel() != name:  # an earlier study has another metric
        name = "change in quality"
    (line,) = ax.plot(rows["value"], rows["change"], **look)
    low, high = rows["change_low"], rows["change_high"]
    ax.fill_between(rows["value"], low, high, color=line.get_color(), alpha=0.12, linewidth=0)
    ax.axhline(0, color=style.GREY, linewidth=0.6, zorder=1)
    style.tidy(ax, _label(weight), name)
    return ax


def _pair_means(table: pd.DataFrame, x: str, y: str) -> pd.DataFrame:
    """Return the mean gain, with a column for each value of weight x and a row for each of y."""
    return table.pivot_table("gain", f"w_{y}", f"w_{x}")


def plot_channel_pair(
    table: ChannelStudy | pd.DataFrame,
    x: str,
    y: str,
    ax: Axes | None = None,
    *,
    limit: float | None = None,
) -> Axes:
    """Draw a heat map of the gain over plain MBR for two weights, averaged over the other two.

    Blue is a gain and red a loss.

    Args:
        table: A `ChannelStudy`, or its `table`.
        x: The weight on the horizontal axis: `alpha`, `beta`, `gamma` or `delta`.
        y: Another of them, for the vertical axis.
        ax: The axes to draw on. The default is pyplot's current axes.
        limit: Colours span -limit to limit. The default is the largest absolute value shown.

    Returns:
        The axes. Pass `ax.images[0]` to `colorbar` for a scale.

    Example:
        >>> from mbr_regret.pools import EXAMPLE, channels, read_pools
        >>> pools = list(read_pools(EXAMPLE))[:4]
        >>> study = channels(pools, grid=[0, 1], splits=20)
        >>> ax = plot_channel_pair(study, "alpha", "beta", limit=5)
        >>> ax.images[0].get_array().shape
        (2, 2)
    """
    ax, means = (
        style.axes(ax),
        _pair_means(style.table_of(table), one_of(TERMS)("x", x), one_of(TERMS)("y", y)),
    )
    limit = limit or float(means.abs().max().max()) or 1.0
    ax.imshow(means, origin="lower", cmap="RdBu", vmin=-limit, vmax=limit, aspect="auto")
    for axis, values in ((ax.xaxis, means.columns), (ax.yaxis, means.index)):
        places = range(0, len(values), -(-len(values) // _MOST_TICKS))
        axis.set_ticks(places, [f"{values[place]:g}" for place in places])
    ax.set(xlabel=_label(x), ylabel=_label(y))
    return ax


def _trends(studies: Mapping[str, ChannelStudy], figure_width: float | None) -> Figure:
    """Return a figure with a panel for each weight, and in it a line for each study."""
    figure, axes = style.panels(2, 2, height=1.8, figure_width=figure_width)
    for ax, weight in zip(axes.flat, TERMS, strict=True):
        for study, look in _looks(studies):
            plot_channel_trend(study, weight, ax=ax, **look)
    for ax in axes[:, 1]:
        ax.set_ylabel("")
    style.shared_legend(figure)
    return figure


def _pairs(study: ChannelStudy, figure_width: float | None) -> Figure:
    """Return a figure with a heat map for each pair of weights, on one colour scale."""
    shape = (3, 2) if figure_width and figure_width < 5 else (2, 3)
    figure, axes = style.panels(*shape, width=2.1, height=1.75, figure_width=figure_width)
    pairs = list(itertools.combinations(TERMS, 2))
    sizes = np.abs([_pair_means(study.table, *pair) for pair in pairs])
    limit = np.quantile(sizes, 0.95) or sizes.max()  # one bad corner must not wash out the rest
    for ax, pair in zip(axes.flat, pairs, strict=True):
        (image,) = plot_channel_pair(study.table, *pair, ax=ax, limit=limit).images
    scale: dict[str, Any] = {"location": "bottom", "aspect": 40, "extend": "both", "pad": 0.02}
    figure.colorbar(image, ax=axes, label=f"gain in {_metric(study)} over plain MBR", **scale)
    return figure


def _importance_and_baselines(
    studies: Mapping[str, ChannelStudy], figure_width: float | None
) -> Figure:
    """Return a figure of each weight's share of the variance, beside the baselines' gains."""
    figure, (left, right) = style.wrapped_panels(2, 2, figure_width, height=2 + 0.15 * len(studies))
    step = 0.8 / len(studies)
    for place, (study, look) in enumerate(_looks(studies)):
        shift, shares = (place + 0.5) * step - 0.4, study.importance.fillna(0)
        for column, opacity in (("total", 0.3), ("alone", 1)):
            places = np.arange(len(shares)) + shift
            left.bar(places, shares[column], 0.9 * step, color=look["color"], alpha=opacity)
        rows = study.baselines
        margin = rows["gain_high"] - rows["gain"]
        places = np.arange(len(rows)) + shift
        right.errorbar(rows["gain"], places, xerr=margin, linestyle="", **look)
    left.set_xticks(range(len(TERMS)), [f"{SYMBOLS[name]}\n{TERMS[name]}" for name in TERMS])
    style.tidy(left, "weight", "share of variance\n(pale: with interactions)")
    right.set_yticks(range(len(rows)), rows["method"])
    right.invert_yaxis()
    right.axvline(0, color=style.GREY, linewidth=0.7)
    style.tidy(right, f"gain in {_metric(*studies.values())} over plain MBR", "")
    style.shared_legend(figure)
    return figure


def channel_figures(
    studies: Mapping[str, ChannelStudy], figure_width: float | None = None
) -> Iterator[tuple[str, Figure]]:
    """Yield figures with their names: two that overlay all studies, and heat maps for each."""
    yield "trends", _trends(studies, figure_width)
    yield "importance", _importance_and_baselines(studies, figure_width)
    for number, study in enumerate(studies.values(), 1):
        yield f"pairs{number}", _pairs(study, figure_width)
