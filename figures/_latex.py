"""Tables for a paper."""

import math
import numbers
from typing import Any

import pandas as pd

from mbr_regret.bounds._checks import InputError, whole
from mbr_regret.figures._report import cell_text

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
_PAGE = 40  # rows


def _number(value: float, digits: int, is_whole: bool) -> str:
    if math.isinf(value):
        return r"$\infty$" if value > 0 else r"$-\infty$"
    if is_whole or value == 0:
        return f"${int(value)}$"
    mantissa, power = f"{value:.{digits - 1}e}".split("e")
    if not -5 < int(power) < 6:
        return rf"${mantissa} \times 10^{{{int(power)}}}$"
    return f"${value:.{max(digits - 1 - int(power), 0)}f}$"


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool) and value == value


def _cells(column: "pd.Series[Any]", digits: int) -> list[str]:
    """A column that needs no rounding, as one of settings, is printed as it is."""
    values = column.tolist()
    finite = [v for v in values if _is_number(v) and math.isfinite(v)]
    is_whole = all(v == int(v) and abs(v) < 2**53 for v in finite)
    is_short = all(float(f"{v:.{digits}g}") == v and "e" not in f"{v:g}" for v in finite)

    def text(value: float) -> str:
        if not _is_number(value):
            return cell_text(value).translate(_ESCAPES)
        if is_short and math.isfinite(value):
            return f"${value + 0:.{max(digits, 6)}g}$"
        return _number(value, digits, is_whole)

    return [text(value) for value in values]


def latex_table(table: pd.DataFrame, *, digits: int = 3) -> str:
    """A table as LaTeX for the package booktabs; past 40 rows it also needs longtable.

    Numbers are rounded to `digits` significant digits, but never before the decimal point unless
    they are shown with a power of ten. Text is escaped. The index is left out.
    """
    digits = whole(1, 17)("digits", digits)
    if table.empty:
        raise InputError("The table has no rows or no columns.")
    columns = [column for _, column in table.items()]
    sides = "".join("r" if any(map(_is_number, column.tolist())) else "l" for column in columns)
    head = [str(name).replace("_", " ").translate(_ESCAPES) for name in table.columns]
    body = zip(*(_cells(column, digits) for column in columns), strict=True)
    head_line, *lines = (" & ".join(cells) + r" \\" for cells in (head, *body))
    is_long = len(table) > _PAGE
    kind = "longtable" if is_long else "tabular"
    top = [rf"% \usepackage{{booktabs{',longtable' * is_long}}}", rf"\begin{{{kind}}}{{{sides}}}"]
    top += [r"\toprule", head_line, r"\midrule", *[r"\endhead"] * is_long]
    return "\n".join([*top, *lines, r"\bottomrule", rf"\end{{{kind}}}", ""])
