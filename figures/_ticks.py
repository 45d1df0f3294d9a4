"""Ticks for logarithmic axes, labelled in plain text and as dense as their room allows.

Matplotlib's own have many minor ticks and labels set as mathematics, which are slow to draw.
"""

import math
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, SymmetricalLogLocator

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def _label(value: float, _position: object = None) -> str:
    """Return a number in full from 0.0001 to 10,000, and otherwise with a power of ten."""
    if value == 0 or 0.99e-4 < abs(value) < 1e5:
        return f"{value:,g}".replace("-", "−")
    mantissa, power = f"{value:e}".split("e")
    return f"{float(mantissa):g}×10{str(int(power)).translate(_RAISED)}".removeprefix("1×")


class _Roomy(LogLocator):
    """Ticks at 1, 2 and 5 in each decade, or at 1 and 3, or at as many powers of ten as fit."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        low, high = sorted(self.nonsingular(vmin, vmax))
        axis: Any = self.axis
        decades, room = math.log10(high / low), min(max(axis.get_tick_space(), 2), 8)
        if decades < 0.7:
            return MaxNLocator(min(room, 4), steps=[1, 2, 5]).tick_values(low, high)
        density = room / decades
        steps = (1, 2, 5) if density > 3.5 else (1, 3) if density > 2.5 else (1,)
        powers = np.arange(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        ticks = np.outer(10.0 ** powers[powers % math.ceil(1.15 / density) == 0], steps).ravel()
        return ticks[(ticks > low * 0.999) & (ticks < high * 1.001)]


def plain_ticks(axis: Axis) -> None:
    """Give these ticks to an axis that has matplotlib's logarithmic ones."""
    kind = type(axis.get_major_locator())
    if kind is LogLocator:
        axis.set_major_locator(_Roomy())
    if kind in (LogLocator, SymmetricalLogLocator):
        axis.set_major_formatter(_label)
        axis.set_minor_locator(NullLocator())
