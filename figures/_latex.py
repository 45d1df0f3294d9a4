"""Tables as LaTeX, for a paper."""

import math
import numbers
from collections.abc import Collection
from decimal import Decimal
from typing import Any

import pandas as pd

from mbr_regret._core import InputError
from mbr_regret._core.checks import whole
from mbr_regret._core.rounding import with_intervals
from mbr_regret.figures._reports._page import cell_text

_SYMBOLS = {
    **{"α": r"\alpha", "β": r"\beta", "γ": r"\gamma", "δ": r"\delta", "×": r"\times"},
    **{"−": "-", "<": "<", ">": ">", "|": "|", "≤": r"\le", "≥": r"\ge"},
}
_ESCAPES = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {mark: f"{{{mark}}}" for mark in "[*"}  # at the start of a row, \\ would take them as its own
    | {mark: f"${symbol}$" for mark, symbol in _SYMBOLS.items()}
    | dict.fromkeys(map(chr, [*range(32), 127]), " ")
)
_ROWS_PER_PAGE = 40


def _number(value: float, digits: int | None) -> str:
    """Return a number as LaTeX with `digits` significant digits, or all that it has for None."""
    if math.isinf(value):
        return r"$\infty$" if value > 0 else r"$-\infty$"
    if value == int(value) and abs(value) < 2**53 and not (digits and value):
        return f"${int(value)}$"
    digits = digits or len(Decimal(repr(value)).normalize().as_tuple().digits)
    mantissa, power = f"{value:.{digits - 1}e}".split("e")
    if not -5 < int(power) < 6:
        return rf"${mantissa} \times 10^{{{int(power)}}}$"
    return f"${value:.{max(digits - 1 - int(power), 0)}f}$"


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool) and value == value


def _cells(column: "pd.Series[Any]", digits: int | None) -> list[str]:
    """Return a column's cells as LaTeX. Numbers that are all whole or all short are not padded."""
    values = column.tolist()
    finite = [float(v) for v in values if _is_number(v) and math.isfinite(v)]
    is_whole = all(v.is_integer() and abs(v) < 2**53 for v in finite)
    if is_whole or all(float(f"{v:.{digits or 17}g}") == v for v in finite):
        digits = None
    return [
        _number(float(v), digits) if _is_number(v) else cell_text(v).translate(_ESCAPES)
        for v in values
    ]


def latex_table(
    table: pd.DataFrame, *, digits: int = 3, exact: Collection[str] = (), intervals: bool = False
) -> str:
    r"""Return a table as LaTeX for the package booktabs; past 40 rows it also needs longtable.

    Text is escaped, missing values are blank, and the index is left out.

    Args:
        table: Any DataFrame. Its column names become the header, with spaces for underscores.
        digits: The number of significant digits, from 1 to 17. Digits before the decimal point
            are kept, unless the number is shown with a power of ten.
        exact: The names of columns that are not rounded, such as settings.
        intervals: Whether the columns `x_low` and `x_high` go in brackets into the cells of `x`.

    Returns:
        A `tabular` or `longtable` environment, after a comment that names the packages it needs.

    Example:
        >>> import pandas as pd
        >>> table = pd.DataFrame({"n": [10, 100], "regret_mean": [0.12345, 0.04]})
        >>> print(latex_table(table, digits=2))
        % \usepackage{booktabs}
        \begin{tabular}{rr}
        \toprule
        n & regret mean \\
        \midrule
        $10$ & $0.12$ \\
        $100$ & $0.040$ \\
        \bottomrule
        \end{tabular}
        <BLANKLINE>
    """
    digits = whole(1, 17)("digits", digits)
    if table.empty:
        raise InputError("The table has no rows or no columns.")
    banded = [k for k in table if intervals and {f"{k}_low", f"{k}_high"} <= set(table)]
    texts = with_intervals(table, map(str, banded), digits)
    table = table.drop(columns=[f"{k}_{end}" for k in banded for end in ("low", "high")])
    columns = [column for _, column in table.items()]
    sides = "".join("r" if any(map(_is_number, column.tolist())) else "l" for column in columns)
    head = [str(name).replace("_", " ").translate(_ESCAPES) for name in table.columns]
    cells = [
        [text and f"${text}$".replace(" [", r"\ [") for text in texts[c.name]]
        if c.name in banded
        else _cells(c, None if c.name in exact else digits)
        for c in columns
    ]
    body = zip(*cells, strict=True)
    head_line, *lines = (" & ".join(row) + r" \\" for row in (head, *body))
    is_long = len(table) > _ROWS_PER_PAGE
    kind = "longtable" if is_long else "tabular"
    top = [rf"% \usepackage{{booktabs{',longtable' * is_long}}}", rf"\begin{{{kind}}}{{{sides}}}"]
    top += [r"\toprule", head_line, r"\midrule", *[r"\endhead"] * is_long]
    return "\n".join([*top, *lines, r"\bottomrule", rf"\end{{{kind}}}", ""])
