"""The look that all figures share. Nothing here touches matplotlib's global state."""

import io
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, SKY, GREEN = "#0072B2", "#56B4E9", "#009E73"
RED, ORANGE, PINK, GREY = "#D55E00", "#E69F00", "#CC79A7", "#666666"
CYCLE = (BLUE, RED, GREEN, ORANGE, PINK, SKY, "#000000")
FAMILY_COLOURS = {"published": RED, "interpretation": ORANGE, "repair": PINK, "sound": GREEN}

_AXIS_NAMES = {"n": "references n", "dataset_size": "dataset size |D|", "d": "dimension d"}
_SYMBOLS = {"dataset_size": "|D|", "delta": "δ"}


def symbol(key: str) -> str:
    """Return a key as it is written in formulas."""
    return _SYMBOLS.get(key, key)


def axis_name(key: str) -> str:
    """Return the axis label for a key."""
    return _AXIS_NAMES.get(key, symbol(key))


def value_text(value: Any) -> str:
    """Return a setting's value as a label.

    Dollar signs are escaped so that they start no mathematics. A character that the font lacks is
    shown by its code, because different ones would all be drawn as the same box.
    """
    if isinstance(value, str):
        font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
        letters = (c if font.get_char_index(ord(c)) else ascii(c)[1:-1] for c in value)
        return "".join(letters).replace("$", r"\$")
    if value is None or value != value:
        return "none"
    return f"{value:g}" if float(f"{value:g}") == value else f"{value:.12g}"


def panels(
    rows: int, columns: int, width: float = 4.4, height: float = 3.4, **options: Any
) -> tuple[Figure, Any]:
    """Return a figure and its 2-D array of axes, with room for a legend below."""
    figure = Figure(figsize=(max(width * columns, 7), height * rows + 1), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


def wrapped_panels(count: int, columns: int, **options: Any) -> tuple[Figure, list[Axes]]:
    """Return a figure and a list of `count` axes, laid out in rows of `columns`."""
    figure, grid = panels(-(-count // columns), columns, **options)
    for unused in grid.flat[count:]:
        unused.remove()
    return figure, figure.axes


def axes(ax: Axes | None) -> Axes:
    """Return `ax`, or pyplot's current axes if it is None."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.gca()


def tidy(ax: Axes, xlabel: str, ylabel: str) -> None:
    """Label the axes, hide the top and right spines, and add a pale grid."""
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#e6e6e6", linewidth=0.7)
    ax.set_axisbelow(True)


def band(ax: Axes, x: Any, low: Any, high: Any, colour: str) -> None:
    """Shade the range around a line."""
    ax.fill_between(x, low, high, color=colour, alpha=0.2, linewidth=0)


def value_scale(ax: Axes, values: Any, axis: str = "y") -> None:
    """Give an axis a log scale, with a linear stretch at the bottom if zeros must be shown."""
    set_scale = ax.set_yscale if axis == "y" else ax.set_xscale
    if (values > 0).all():
        set_scale("log")
        return
    smallest = values[values > 0].min(initial=0.01)
    threshold = 10 ** np.floor(np.log10(smallest))
    set_scale("symlog", linthresh=threshold, linscale=0.5)
    ax.autoscale_view()  # the margins were those of a linear scale
    (ax.set_ylim if axis == "y" else ax.set_xlim)(-threshold / 5, None, auto=None)


def plain_log_ticks(axis: Axis) -> None:
    """Label a short log axis at 1, 2, 5, 10, ..."""
    axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(NullFormatter())


def shared_legend(figure: Figure, columns: int = 3) -> None:
    """Add one legend under the figure, with each label once."""
    entries: dict[str, Any] = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        entries |= zip(labels, handles, strict=True)
    if entries:
        look: dict[str, Any] = {"loc": "outside lower center", "frameon": False, "fontsize": 9}
        figure.legend(entries.values(), entries, ncols=columns, **look)


def render(figure: Figure, kind: str) -> bytes:
    """Return the figure as `png` or `pdf`, with no date in it, so that reruns give equal files."""
    buffer = io.BytesIO()
    metadata = {"CreationDate": None} if kind == "pdf" else None
    figure.savefig(buffer, format=kind, dpi=130, metadata=metadata)
    return buffer.getvalue()
