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
    looks = zip(studies.items(), itertools.cycle(style.CYCLE), itertools.cycle(_MARKERS))
    for (name, study), colour, marker in looks:
        label = " " + style.value_text(name)  # a label that begins with _ would be left out
        yield study, {"color": colour, "marker": marker, "markersize": 4, "label": label}


def plot_channel_trend(
    trends: pd.DataFrame, weight: str, ax: Axes | None = None, **look: Any
) -> Axes:
    """The change in mean quality along one weight, with its 95% band. `look` goes to `ax.plot`."""
    ax, rows = style.axes(ax), trends[trends["weight"] == one_of(TERMS)("weight", weight)]
    (line,) = ax.plot(rows["value"], rows["change"], **look)
    low, high = rows["change_low"], rows["change_high"]
    ax.fill_between(rows["value"], low, high, color=line.get_color(), alpha=0.12, linewidth=0)
    ax.axhline(0, color=style.GREY, linewidth=0.7)
    style.tidy(ax, _label(weight), "change in mean quality")
    return ax


def _pair_means(table: pd.DataFrame, x: str, y: str) -> pd.DataFrame:
    return table.pivot_table("gain", f"w_{y}", f"w_{x}")


def plot_channel_pair(
    table: pd.DataFrame, x: str, y: str, ax: Axes | None = None, *, limit: float | None = None
) -> Axes:
    """The gain over plain MBR for two weights, averaged over the others; colours span ±limit."""
    ax, means = style.axes(ax), _pair_means(table, one_of(TERMS)("x", x), one_of(TERMS)("y", y))
    limit = limit or float(means.abs().max().max()) or 1.0
    ax.imshow(means, origin="lower", cmap="RdBu", vmin=-limit, vmax=limit, aspect="auto")
    for axis, values in ((ax.xaxis, means.columns), (ax.yaxis, means.index)):
        places = range(0, len(values), -(-len(values) // _MOST_TICKS))
        axis.set_ticks(places, [f"{values[place]:g}" for place in places])
    ax.set(xlabel=_label(x), ylabel=_label(y))
    return ax


def _trends(studies: Mapping[str, ChannelStudy]) -> Figure:
    figure, axes = style.panels(2, 2, height=2.7)
    for ax, weight in zip(axes.flat, TERMS, strict=True):
        for study, look in _looks(studies):
            plot_channel_trend(study.trends, weight, ax=ax, **look)
    style.shared_legend(figure)
    return figure


def _pairs(study: ChannelStudy) -> Figure:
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
    """ClosedForm figures: two that overlay all studies, and heat maps for each."""
    yield "trends", _trends(studies)
    yield "importance", _importance_and_baselines(studies)
    for number, study in enumerate(studies.values(), 1):
        yield f"pairs{number}", _pairs(study)
