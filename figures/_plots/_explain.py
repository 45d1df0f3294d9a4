"""Plots of an explanation: the parts of regret, and a waterfall of each proof's steps."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, SymmetricalLogLocator

from mbr_regret._core import BOUND_TOLERANCE, Array, InputError
from mbr_regret._core.checks import one_of
from mbr_regret._core.files import file_stem
from mbr_regret._core.rounding import outwards
from mbr_regret.figures import _style as style
from mbr_regret.figures._plots._regret import positions
from mbr_regret.figures._plots._sweep import facets, panel_rows
from mbr_regret.figures._proof_steps import (
    factor_text,
    fails_often,
    highest_before,
    largest_loss,
    proof_name,
    share_text,
)
from mbr_regret.simulate import Explanation


class _Series(NamedTuple):
    name: str
    colour: str
    marker: str


_SERIES = {
    "regret_mean": _Series("Mean regret", "#000000", "o"),
    "model_part": _Series("Model's part", style.BLUE, "s"),
    "candidate_part": _Series("Candidates' part", style.ORANGE, "^"),
    "estimation_part": _Series("Estimation's part", style.GREEN, "D"),
}
_BAR = 0.55  # a bar's thickness, in rows
_GUIDE: dict[str, Any] = {"color": style.GREY, "linestyle": ":", "linewidth": 0.6, "zorder": 1}
_LONGEST_NAME = 30
_MOST_WATERFALLS = 4
_MOST_DECADES = 3  # of the parts' axis, on either side of its linear stretch


def plot_parts(
    table: Explanation | pd.DataFrame,
    x: str | None = None,
    ax: Axes | None = None,
    *,
    label: str | None = None,
    color: Any = None,
) -> Axes:
    """Plot the mean regret and the three parts that sum to it, with their 95% intervals.

    A part can be negative. A logarithmic axis then has a linear stretch around 0.

    Args:
        table: The result of `explain`, or rows of its `table` in which only `x` varies.
        x: The column for the horizontal axis, such as `n`. Without it, one setting gets bars.
        ax: The axes to draw on. The default is pyplot's current axes.
        label: A name for this run, which then begins each line's label.
        color: One colour for all lines, so that another run can be drawn on the same axes.

    Returns:
        The axes. The lines are labelled, and the legend is left to you or to `save_figure`.

    Example:
        >>> from mbr_regret.simulate import World, explain
        >>> result = explain(World(size=20), n=[2, 8], trials=50)
        >>> plot_parts(result, "n").get_legend_handles_labels()[1]
        ['Mean regret', "Model's part", "Candidates' part", "Estimation's part"]
    """
    rows = style.table_of(table)
    if not set(_SERIES) <= set(rows):
        raise InputError("plot_parts needs the result of explain, or rows of its table.")
    if x is None and len(rows) != 1:
        raise InputError(f"The table has {len(rows)} settings: give x, or select one row first.")
    ax, run = style.axes(ax), style.Run(label, color)
    if x is None:
        _draw_bars(ax, rows.iloc[0], run)
    else:
        _draw_lines(ax, positions(ax, rows, x), x, run)
    return ax


def _draw_bars(ax: Axes, row: "pd.Series[Any]", run: style.Run) -> None:
    places = style.rows_for(ax, (series.name for series in _SERIES.values()))
    for place, (column, series) in zip(places, _SERIES.items(), strict=True):
        look = run.look(series.name, series.colour)
        name = None if run.label is None else look["label"]  # the axis names a single run's bars
        ax.barh(place, row[column], _BAR, color=look["color"], alpha=0.45, label=name)
        ax.plot(row[column], place, series.marker, color=look["color"], markersize=3)
        _write_beside(ax, place, f"{row[column]:z.3g}", run)
    low, high = ([row[f"{column}_{end}"] for column in _SERIES] for end in ("low", "high"))
    ax.hlines(places, low, high, color="#000000", linewidth=0.8)
    ax.axvline(0, color=style.GREY, linewidth=0.6, zorder=1)
    ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5]))
    ax.xaxis.set_major_formatter("{x:zg}")
    if abs(ax.dataLim.intervalx).max() <= BOUND_TOLERANCE:  # or the axis would show rounding errors
        ax.set_xlim(-0.01, 0.01, auto=None)
    style.tidy(ax, "mean regret, with 95% intervals", "")


def _draw_lines(ax: Axes, rows: pd.DataFrame, x: str, run: style.Run) -> None:
    for column, series in _SERIES.items():
        look = run.look(series.name, series.colour, marker=series.marker)
        ax.plot(rows["_x"], rows[column], **look)
        style.band(ax, rows["_x"], rows[f"{column}_low"], rows[f"{column}_high"], look["color"])

    values = np.concatenate([np.asarray(line.get_ydata(), float) for line in ax.lines])
    values = values[np.isfinite(values)]
    is_signed = (values <= BOUND_TOLERANCE).any()
    if is_signed:
        ax.set_yscale("symlog", linthresh=_linear_stretch(values), linscale=0.7)
    else:
        ax.set_yscale("log")
    style.tidy(ax, style.axis_name(x), "mean regret")
    if is_signed:  # the shared ticks have no negative values
        ax.yaxis.set_major_locator(SymmetricalLogLocator(ax.yaxis.get_transform()))


def _linear_stretch(values: Array) -> float:
    """Return the power of ten below which an axis of signed values is linear."""
    sizes = abs(values[abs(values) > BOUND_TOLERANCE])
    if not len(sizes):
        return 1.0
    least = max(sizes.min(), sizes.max() / 10**_MOST_DECADES)
    return float(10 ** np.floor(np.log10(least)))


def _write_beside(ax: Axes, place: float, text: str, run: style.Run) -> None:
    """Write a row's numbers to the right of the axes."""
    ax.annotate(
        text,
        (1, place),
        (4, 0),
        xycoords=("axes fraction", "data"),
        textcoords="offset points",
        va="center",
        fontsize=style.SMALL_TEXT,
        color="#000000" if run.color is None else run.color,
    )


def plot_steps(
    table: Explanation | pd.DataFrame,
    claim: str | None = None,
    ax: Axes | None = None,
    *,
    label: str | None = None,
    color: Any = None,
) -> Axes:
    """Draw a proof as a waterfall, from the measured regret down to the bound, on a log scale.

    Each step's bar runs from the value before it to its own, so its length shows its factor. The
    largest rise above all earlier values is darker. A step that fails in more than a share delta
    of the trials is hatched. A step with too few trials has no value, and a hollow marker shows
    its lower limit. A value below 0 is drawn at 0.

    Args:
        table: The result of `explain`, or rows of its `steps`, for one setting and one delta.
        claim: The claim whose proof to draw. It may be left out if the rows have only one.
        ax: The axes to draw on. The default is pyplot's current axes.
        label: A name for this run, which then begins each label.
        color: One colour for all bars, so that another run can be drawn on the same axes.

    Returns:
        The axes. The marks are labelled, and the legend is left to you or to `save_figure`.

    Example:
        >>> from mbr_regret.simulate import World, explain
        >>> ax = plot_steps(explain(World(size=20), n=8, trials=50), "theorem2")
        >>> [name.get_text() for name in ax.get_yticklabels()][-3:]
        ['concentration', 'printed constants', 'term in d']
    """
    steps = _one_proof(style.table_of(table, "steps"), claim)
    ax, run = style.axes(ax), style.Run(label, color)
    places = style.rows_for(ax, map(style.value_text, steps["step"]))
    in_full = ax.yaxis.get_major_formatter()
    ax.yaxis.set_major_formatter(lambda place, _: in_full(place)[:_LONGEST_NAME])
    values = steps["value"].to_numpy(float)
    _draw_waterfall(ax, steps, places, run)
    _mark_largest_loss(ax, steps, places, run)
    _mark_too_few(ax, steps, places, run)
    ax.use_sticky_edges = False  # or a bar would begin at the very edge
    drawn = np.concatenate([np.asarray(line.get_xdata(), float) for line in ax.lines])
    style.value_scale(ax, drawn, "x")
    style.tidy(ax, "(1 − δ) quantile of the step's right-hand side", "")
    ax.grid(visible=False, axis="y")

    for place, value, factor in zip(places, values, steps["factor"], strict=True):
        times = "" if pd.isna(factor) else f"  ×{factor_text(factor)}"
        if not np.isnan(value):
            _write_beside(ax, place, f"{outwards(float(value), 3, up=True):z.3g}{times}", run)
    _write_warnings(ax, steps, places)
    return ax


def _one_proof(steps: pd.DataFrame, claim: str | None) -> pd.DataFrame:
    if "step" not in steps:
        raise InputError("plot_steps needs the result of explain, or rows of its steps.")
    if steps.empty:
        raise InputError("There are no steps: no claim that lists its own applies here.")
    claims = list(steps["claim"].unique())
    if claim is None and len(claims) > 1:
        raise InputError(f"Give claim, one of {', '.join(claims)}.")
    rows = steps if claim is None else steps[steps["claim"] == one_of(claims)("claim", claim)]
    if rows["step"].duplicated().any():
        raise InputError("The table has several settings or values of delta: select rows first.")
    return rows


def _on_axis(values: "pd.Series[float]") -> Array:
    """Return where values are drawn: at 0 if they are not positive, and nowhere if infinite."""
    drawn = values.mask(values <= BOUND_TOLERANCE, 0.0).mask(np.isinf(values))
    return np.asarray(drawn, np.float64)


def _draw_waterfall(ax: Axes, steps: pd.DataFrame, places: Array, run: style.Run) -> None:
    values, before = _on_axis(steps["value"]), _on_axis(steps["value"].shift())
    has_bar, is_failing = np.isfinite(values - before), fails_often(steps).to_numpy()

    tops, bottoms = places[has_bar] - 1, places[has_bar]
    ax.vlines(before[has_bar], tops, bottoms, color=style.GREY, linewidth=0.6)
    for chosen, name, colour, hatch in (
        (has_bar & ~is_failing, "Step", style.SKY, None),
        (has_bar & is_failing, "Step that fails more often than δ", style.RED, "////"),
    ):
        if chosen.any():
            look = run.look(name, colour)
            bars = {"color": look["color"], "label": look["label"], "hatch": hatch}
            bars |= {"edgecolor": "white", "linewidth": 0}
            ax.barh(places[chosen], (values - before)[chosen], _BAR, before[chosen], **bars)
    if values[0] > 0:  # a guide from the regret, below which no true step can fall
        ax.plot(values[[0, 0]], places[[0, -1]], **_GUIDE)
    ax.plot(values, places, "o", **run.look("Value", "#000000", zorder=3))
    ax.set_ylim(max(*ax.get_ylim(), places.max() + 0.5), -0.5)  # rows with no value count too


def _mark_largest_loss(ax: Axes, steps: pd.DataFrame, places: Array, run: style.Run) -> None:
    if loss := largest_loss(steps):
        chosen = (steps["step"] == loss.step).to_numpy()
        start, end = highest_before(steps)[chosen], steps["value"][chosen]
        look = run.look("Largest rise above earlier values", style.BLUE)
        ax.barh(places[chosen], end - start, _BAR, start, color=look["color"], label=look["label"])


def _mark_too_few(ax: Axes, steps: pd.DataFrame, places: Array, run: style.Run) -> None:
    """Draw, in place of each value that has too few trials, the lower end of its interval."""
    is_short = steps["trials_needed"].notna().to_numpy()
    if is_short.any():
        look = run.look("Too few trials: at least this", style.GREY, markersize=4.5)
        lower_ends = _on_axis(steps["value_low"][is_short])
        ax.plot(lower_ends, places[is_short], ">", markerfacecolor="none", **look)


def _write_warnings(ax: Axes, steps: pd.DataFrame, places: Array) -> None:
    """Say how often a step fails, or how many trials it needs, at the emptier end of its row."""
    to_axes = (ax.transScale + ax.transLimits).transform
    marks = [steps["value"].shift(), steps["value"], steps["value_low"]]
    is_failing, marks_by_step = fails_often(steps), np.column_stack([*map(_on_axis, marks)])
    for index, step in enumerate(steps.to_dict("records")):
        warnings = []
        if is_failing.iloc[index]:
            warnings.append(f"fails in {share_text(step['failure_rate'])}")
        if pd.notna(step["trials_needed"]):
            warnings.append(f"needs {step['trials_needed']:,.0f} trials")
        if not warnings:
            continue
        taken = [to_axes((mark, 0))[0] for mark in marks_by_step[index] if not np.isnan(mark)]
        is_right = 1 - max(taken, default=0) >= min(taken, default=0)
        ax.text(
            0.99 if is_right else 0.01,
            places[index],
            ", ".join(warnings),
            transform=ax.get_yaxis_transform(),
            ha="right" if is_right else "left",
            va="center",
            fontsize=style.SMALL_TEXT,
            color=style.RED,
            bbox={"facecolor": "white", "edgecolor": "none", "pad": 1, "alpha": 0.85},
            in_layout=False,
        )


def parts_figures(
    table: pd.DataFrame, swept: Sequence[str], figure_width: float | None = None
) -> Iterator[tuple[str, Figure]]:
    """Yield figures with their names: the parts against each swept key, or else their bars."""
    along_keys = {x: found for x in swept if (found := panel_rows(table, swept, [x]))}
    for x, (rows, fixed) in along_keys.items():
        plot = partial(plot_parts, x=x)
        yield f"parts_vs_{x}", facets(rows, fixed, plot, figure_width, height=2.4)
    if not along_keys:
        yield "parts", facets(table, swept, plot_parts, figure_width, height=1.5)


def steps_figure_name(claim: str) -> str:
    return f"steps_{file_stem(claim)}"


def steps_figures(
    steps: pd.DataFrame, swept: Sequence[str], figure_width: float | None = None
) -> Iterator[tuple[str, Figure]]:
    """Yield a named figure for each proof: a waterfall for each setting, or else for each delta."""
    for claim in steps["claim"].unique():
        rows = steps[steps["claim"] == claim]
        if swept:
            rows = rows[rows["delta"] == rows["delta"].max()]
        figure = _waterfalls(rows, [*swept, "delta"], figure_width)
        title = style.value_text(f"Steps of {proof_name(rows)}")
        figure.suptitle(f"{title}\n{figure.get_suptitle()}".strip())
        yield steps_figure_name(claim), figure


def _waterfalls(steps: pd.DataFrame, keys: list[str], figure_width: float | None) -> Figure:
    """Return the waterfalls of an even selection of the settings, one above another."""
    groups = [rows for _, rows in steps.groupby(keys, dropna=False, sort=False)]
    count = min(len(groups), _MOST_WATERFALLS)
    shown = [groups[i * (len(groups) - 1) // max(count - 1, 1)] for i in range(count)]
    height = 0.9 + 0.22 * max(map(len, shown))
    figure, axes = style.wrapped_panels(count, 1, figure_width, height=height)
    for ax, rows in zip(axes, shown, strict=True):
        plot_steps(rows, ax=ax)
        first = rows.iloc[0].dropna()
        names = (
            f"{style.symbol(k)} = {style.value_text(first[k])[-24:]}" for k in keys if k in first
        )
        unmet = "" if first["assumptions_met"] else " (outside its assumptions)"
        ax.set_title(", ".join(names) + unmet, wrap=True)
    if count < len(groups):
        figure.suptitle(f"{count} of {len(groups)} combinations; steps.csv has them all")
    style.shared_legend(figure)
    return figure
