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
        label = " " + style.value_text(name)  # a label that begins with _ would be left out
        yield study, {"color": colour, "marker": marker, "markersize": 4, "label": label}


def plot_channel_trend(
    trends: pd.DataFrame, weight: str, ax: Axes | None = None, **look: Any
) -> Axes:
    """Plot the change in mean quality along one channel weight, with its 95% band.

    Quality is averaged over the other three weights, and the change is from the weight's least
    value on the grid.

    Args:
        trends: The `trends` of a `ChannelStudy`.
        weight: `alpha`, `beta`, `gamma` or `delta`: the weight of P(r|h), P(h), P(h|r) or P(r).
        ax: The axes to draw on. The default is pyplot's current axes.
        look: Keywords for `ax.plot`, such as `color` and `label`.

    Returns:
        The axes.

    Example:
        >>> from mbr_regret.pools import EXAMPLE, channels, read_pools
        >>> pools = list(read_pools(EXAMPLE))[:4]
        >>> study = channels(pools, grid=[0, 1], splits=20)
        >>> plot_channel_trend(study.trends, "beta", color="black").get_xlabel()
        'β, weight of P(h)'
    """
    ax, rows = style.axes(ax), trends[trends["weight"] == one_of(TERMS)("weight", weight)]
    (line,) = ax.plot(rows["value"], rows["change"], **look)
    low, high = rows["change_low"], rows["change_high"]
    ax.fill_between(rows["value"], low, high, color=line.get_color(), alpha=0.12, linewidth=0)
    ax.axhline(0, color=style.GREY, linewidth=0.7)
    style.tidy(ax, _label(weight), "change in mean quality")
    return ax


def _pair_means(table: pd.DataFrame, x: str, y: str) -> pd.DataFrame:
    """Return the mean gain, with a column for each value of weight x and a row for each of y."""
    return table.pivot_table("gain", f"w_{y}", f"w_{x}")


def plot_channel_pair(
    table: pd.DataFrame, x: str, y: str, ax: Axes | None = None, *, limit: float | None = None
) -> Axes:
    """Draw a heat map of the gain over plain MBR for two weights, averaged over the other two.

    Blue is a gain and red a loss.

    Args:
        table: The `table` of a `ChannelStudy`.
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
        >>> ax = plot_channel_pair(study.table, "alpha", "beta", limit=5)
        >>> ax.images[0].get_array().shape
        (2, 2)
    """
    ax, means = style.axes(ax), _pair_means(table, one_of(TERMS)("x", x), one_of(TERMS)("y", y))
    limit = limit or float(means.abs().max().max()) or 1.0
    ax.imshow(means, origin="lower", cmap="RdBu", vmin=-limit, vmax=limit, aspect="auto")
    for axis, values in ((ax.xaxis, means.columns), (ax.yaxis, means.index)):
        places = range(0, len(values), -(-len(values) // _MOST_TICKS))
        axis.set_ticks(places, [f"{values[place]:g}" for place in places])
    ax.set(xlabel=_label(x), ylabel=_label(y))
    return ax


def _trends(studies: Mapping[str, ChannelStudy]) -> Figure:
    """Return a figure with a panel for each weight, and in it a line for each study."""
    figure, axes = style.panels(2, 2, height=2.7)
    for ax, weight in zip(axes.flat, TERMS, strict=True):
        for study, look in _looks(studies):
            plot_channel_trend(study.trends, weight, ax=ax, **look)
    style.shared_legend(figure)
    return figure


def _pairs(study: ChannelStudy) -> Figure:
    """Return a figure with a heat map for each pair of weights, on one colour scale."""
    figure, axes = style.panels(2, 3, width=3.0, height=2.0)
    pairs = list(itertools.combinations(TERMS, 2))
    sizes = np.abs([_pair_means(study.table, *pair) for pair in pairs])
    limit = np.quantile(sizes, 0.95) or sizes.max()  # one bad corner must not wash out the rest
    for ax, pair in zip(axes.flat, pairs, strict=True):
        (image,) = plot_channel_pair(study.table, *pair, ax=ax, limit=limit).images
    figure.colorbar(
        image, ax=axes, extend="both", label=f"gain in {style.value_text(study.metric)}"
    )
    return figure


def _importance_and_baselines(studies: Mapping[str, ChannelStudy]) -> Figure:
    """Return a figure of each weight's share of the variance, beside the baselines' gains."""
    figure, ((left, right),) = style.panels(1, 2, height=3 + 0.2 * len(studies))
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
    style.tidy(left, "weight", "share of variance (pale: with interactions)")
    right.set_yticks(range(len(rows)), rows["method"])
    right.invert_yaxis()
    right.axvline(0, color=style.GREY, linewidth=0.7)
    style.tidy(right, "gain over plain MBR, with 95% interval", "")
    style.shared_legend(figure)
    return figure


def channel_figures(studies: Mapping[str, ChannelStudy]) -> Iterator[tuple[str, Figure]]:
    """Yield figures with their names: two that overlay all studies, and heat maps for each."""
    yield "trends", _trends(studies)
    yield "importance", _importance_and_baselines(studies)
    for number, study in enumerate(studies.values(), 1):
        yield f"pairs{number}", _pairs(study)
