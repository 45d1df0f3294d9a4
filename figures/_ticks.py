"""Ticks for logarithmic axes, labelled in plain text and as dense as their room allows.

Matplotlib's own have many minor ticks and labels set as mathematics, which are slow to draw.
"""

import math
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.font_manager import FontProperties
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, SymmetricalLogLocator

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def _label(value: float, _position: object = None) -> str:
    """Return a number in full from 0.0001 to 10,000, and otherwise with a power of ten."""
    if value == 0 or 0.99e-4 < abs(value) < 1e5:
        return f"{value:,g}".replace("-", "−")
    mantissa, power = f"{value:e}".split("e")
    return f"{float(mantissa):g}×10{str(int(power)).translate(_RAISED)}".removeprefix("1×")


def _room(axis: Any, values: Any) -> float:
    """Return how many labels like those of `values` fit along an axis."""
    box, size = axis.axes.bbox, axis.get_tick_params().get("labelsize")
    length, slot = box.height, 1.8  # a label's room, in units of the font's size
    if axis.axis_name == "x":
        length, slot = box.width, 0.6 + 0.5 * max(len(_label(value)) for value in values)
    return float(72 * length / axis.figure.dpi / (slot * FontProperties(size=size).get_size()))


class _Log(LogLocator):
    """Ticks at 1, 2 and 5 in each decade, or at 1 and 3, or at as many powers of ten as fit."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        low, high = sorted(self.nonsingular(vmin, vmax))
        powers = np.arange(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
        decades, room = math.log10(high / low), min(max(_room(self.axis, 10.0**powers), 2), 8)
        if decades < 0.7:
            return MaxNLocator(min(int(room), 4), steps=[1, 2, 5]).tick_values(low, high)
        density = room / decades
        steps = (1, 2, 5) if density > 3.4 else (1, 3) if density > 2.5 or decades < 1.5 else (1,)
        ticks = np.outer(10.0 ** powers[powers % math.ceil(1 / density) == 0], steps).ravel()
        return ticks[(ticks > low * 0.999) & (ticks < high * 1.001)]


class _LogWithZero(SymmetricalLogLocator):
    """Ticks at 0 and at as many powers of ten as fit."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        axis: Any = self.axis
        ticks, scaled = [0.0], axis.get_transform().transform
        powers = [tick for tick in super().tick_values(vmin, vmax) if tick > 0]
        gap = np.ptp(scaled([vmin, vmax])) / _room(axis, [0, *powers])
        for tick in powers:
            if np.ptp(scaled([ticks[-1], tick])) >= gap:
                ticks.append(tick)
        return ticks


def plain_ticks(axis: Axis) -> None:
    """Give these ticks to an axis that has matplotlib's logarithmic ones."""
    kind = type(axis.get_major_locator())
    if kind in (LogLocator, SymmetricalLogLocator):
        axis.set_major_locator(_Log() if kind is LogLocator else _LogWithZero(axis.get_transform()))
        axis.set_major_formatter(_label)
        axis.set_minor_locator(NullLocator())
