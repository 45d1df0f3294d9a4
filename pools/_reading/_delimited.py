"""One matrix as delimited text, from NumPy, pandas or a spreadsheet."""

import itertools
import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mbr_regret.bounds._checks import Array, InputError
from mbr_regret.pools._pool import MOST_SAMPLES, shown
from mbr_regret.pools._reading._lines import lines
from mbr_regret.pools._reading._tables import number, rows

_MISSING = re.compile(r"-?nan|n/?a|null|none|#.*|-", re.IGNORECASE)


def _cells(path: Path) -> Iterator[tuple[int, list[str]]]:
    def content() -> Iterator[str]:
        return (
            "" if re.match(r"\s*#( |$)|sep=", line) else line for line in lines(path, table=True)
        )

    start = [line.strip() for line in itertools.islice(filter(str.strip, content()), 20)]
    last = start[-1] if start else ""  # the first lines may be titles
    delimiter = next((mark for mark in ";\t|" if mark in last), ",")
    spaced = [number(cell) for cell in last.split()]
    if delimiter == "," and len(spaced) > 1 and None not in spaced and ", " not in last:
        return ((at, line.split()) for at, line in enumerate(content(), 1) if line.strip())
    return rows(path, content(), delimiter)


def _is_label(cell: str) -> bool:
    return bool(cell.strip()) and number(cell) is None and not _MISSING.fullmatch(cell.strip())


def delimited_rows(path: Path) -> list[Array]:
    """Numbers, below any title and header rows, and beside any column of row names."""
    table: list[Array] = []
    named_rows, above = False, list[str]()
    for line, cells in _cells(path):
        while cells and not cells[-1].strip():
            cells.pop()
        if not table:
            counting = [str(place) for place in range(len(cells) - 1)]
            is_header = not any(number(cell) is not None for cell in cells) and (
                not cells or any(map(_is_label, cells))
            )
            if is_header or [cell.strip() for cell in cells] == ["", *counting]:  # as from pandas
                above = cells
                continue
            corner = len(above) == len(cells) and not above[0].strip()
            named_rows = corner or (len(above) > 1 and _is_label(cells[0]))
            numbered = [str(place) for place in range(len(cells) + 1)]
            if not above and len(cells) > 2 and cells in (numbered[:-1], numbered[1:]):
                raise InputError(
                    f"{path}, line {line}: {', '.join(cells[:3])}, ... may be a header or "
                    "utilities. Remove a header, or write utilities with a decimal point."
                )
        table.append(_row(f"{path}, line {line}", cells[named_rows:]))
        if len(table[-1]) != len(table[0]):
            raise InputError(
                f"{path}, line {line}: {len(table[-1])} values after rows of {len(table[0])}."
            )
        if max(len(table), len(table[0])) > MOST_SAMPLES:
            raise InputError(f"{path} has more than {MOST_SAMPLES:,} rows or columns, the limit.")
    if not table:
        raise InputError(f"{path} holds no rows of numbers.")
    return table


def _row(where: str, cells: list[str]) -> Array:
    values = [number(cell) for cell in cells]
    for place, value in enumerate(values):
        if value is None or math.isinf(value):
            raise InputError(
                f"{where}, value {place + 1}: {shown(cells[place])} is not a finite number."
            )
    return np.array(values, np.float64)
