"""Rounding limits for display, so that what is shown is still true."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from functools import partial
from typing import Any

_UPPER = ("bound", "certificate", "ratio", "ratio_two_point")
_LOWER = ("lower_bound", "two_point", "searched")


def outwards(value: Any, digits: int, *, up: bool) -> Any:
    """Return a float rounded up or down to these significant digits, and anything else as it is.

    Digits before the point are kept. Those past the twelfth are taken for rounding errors.
    """
    if not (isinstance(value, float) and math.isfinite(value)) or digits > 12:
        return value
    digits = max(digits, len(f"{abs(value):.0f}")) if abs(value) < 1e6 else digits
    context = Context(digits, ROUND_CEILING if up else ROUND_FLOOR)
    return float(context.create_decimal(f"{value:.12g}"))


def limits_outwards(table: Any, digits: int) -> Any:
    """Return a table with its upper limits rounded up, and its lower limits rounded down."""
    upper = (*_UPPER, "value") if "claim" in table else _UPPER
    names = [name for name in (*upper, *_LOWER) if name in table]
    rounded = {k: table[k].map(partial(outwards, digits=digits, up=k in upper)) for k in names}
    return table.assign(**rounded)
