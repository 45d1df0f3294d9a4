"""Numbers for display: limits rounded so that they stay true, and estimates with intervals."""

import math
from collections.abc import Iterable
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from functools import partial
from typing import Any

_UPPER = ("bound", "certificate", "mean_certificate", "ratio", "ratio_two_point")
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


def estimate_text(row: Any, name: str, digits: int = 3) -> str:
    """Return `row[name]` with its interval, as "0.136 [0.098, 0.174]", or "" if it is missing."""
    value, *ends = (row.get(name + end) for end in ("", "_low", "_high"))
    numbers = [x for x in (value, *ends) if isinstance(x, int | float) and math.isfinite(x)]
    if value not in numbers:
        return ""
    size = max(abs(value), (max(numbers) - min(numbers)) / 2)
    places = max(digits - 1 - math.floor(math.log10(size)), 0) if size > 1e-12 else 0
    first, *rest = (f"{x:z.{places}f}" for x in numbers)
    return f"{first} [{', '.join(rest)}]" if len(rest) == 2 else first


def with_intervals(table: Any, columns: Iterable[str], digits: int = 3) -> Any:
    """Return those of the columns that a table has. One with `_low` and `_high` becomes text."""
    names, rows = [name for name in columns if name in table], table.to_dict("records")
    banded = [name for name in names if {f"{name}_low", f"{name}_high"} <= set(table)]
    return table[names].assign(**{k: [estimate_text(r, k, digits) for r in rows] for k in banded})
