"""Reading one matrix as delimited text, from NumPy, pandas or a spreadsheet.

Mistaking labels for utilities would change the pick, so an ambiguous row or column is refused.
"""

import csv
import itertools
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from mbr_regret._core import Array, InputError, shown
from mbr_regret.pools._pool import MOST_SAMPLES
from mbr_regret.pools._reading._lines import lines, number, rows

_MISSING = re.compile(r"-?nan|n/?a|null|none|#.*|-", re.IGNORECASE)
_AROUND_NUMBERS = re.compile(r"[\s\[\]()%;|'\"]+")
_SUMMARY = re.compile(r"(grand )?(total|sum|mean|average|avg):?", re.IGNORECASE)
_INDEX = re.compile(
    r"|(.*[ _.-])?(id|idx|index)|row|hyp(othesis)?|candidate|sample|unnamed: 0", re.IGNORECASE
)
_PAIRS = "this seems to be a row for each pair. Save a matrix, with a row for each candidate"
_SEEN_LINES, _SEEN_CHARACTERS = 20, 2000  # inspected to choose the delimiter


def _delimiter(start: list[str]) -> str | None:
    """Return the delimiter that yields most numbers from these lines; None for runs of spaces."""

    def found(mark: str | None) -> int:
        split = (next(csv.reader([s], delimiter=mark)) if mark else s.split() for s in start)
        return sum(number(cell) is not None for cells in split if len(cells) > 1 for cell in cells)

    best = max(";\t|,", key=found)  # the comma last: it may be a decimal mark
    if not found(best):
        return None if found(None) else ","
    is_spaced = best == "," and found(None) >= found(best) and ", " not in start[-1]
    return None if is_spaced else best


def _cells(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Return the line number and cells of each row, without comments and Excel's `sep=` line."""

    def content() -> Iterator[str]:
        return (
            "" if re.match(r"\s*#( |$)|sep=", line) else line for line in lines(path, table=True)
        )

    start = itertools.islice(filter(str.strip, content()), _SEEN_LINES)
    if delimiter := _delimiter([line[:_SEEN_CHARACTERS].replace("\r", "") for line in start]):
        return rows(path, content(), delimiter)
    return (
        (at, re.findall(r'"[^"]*"|\S+', line))
        for at, line in enumerate(content(), 1)
        if line.strip()
    )


def _is_numeric(cell: str) -> bool:
    """Return whether a cell holds only numbers, even if written as 90% or [0.9 0.8]."""
    parts = [part for part in _AROUND_NUMBERS.split(cell) if part]
    return bool(parts) and all(number(part) is not None for part in parts)


def _is_label(cell: str) -> bool:
    return bool(cell.strip()) and not _is_numeric(cell) and not _MISSING.fullmatch(cell.strip())


def is_numbering(cells: Sequence[str | None]) -> bool:
    """Return whether the cells are 0, 1, 2, ... or 1, 2, 3, ..."""
    numbers = [str(place) for place in range(len(cells) + 1)]
    return list(cells) in (numbers[:-1], numbers[1:])


def _is_header(cells: list[str]) -> bool:
    if len(cells) > 1 and _INDEX.fullmatch(cells[0]) and is_numbering(cells[1:]):  # as from pandas
        return True
    return not any(map(_is_numeric, cells)) and (not cells or any(map(_is_label, cells)))


def delimited_rows(path: Path) -> list[Array]:
    """Return the rows of numbers, without any title rows, header or column of row names."""
    table: list[Array] = []
    named_rows, above, edge, top = False, list[str](), list[str](), list[list[str]]()
    places: list[int] = []
    for line, padded in _cells(path):
        cells, where = [cell.strip() for cell in padded], f"{path}, line {line}"
        while cells and not cells[-1]:
            cells.pop()
        if not table:
            if _is_header(cells):
                above = cells
                continue
            corner = len(above) == len(cells) > 1 and bool(_INDEX.fullmatch(above[0]))
            is_r = len(cells) == len(above) + 1 > 1 and cells[0].startswith('"')  # write.table
            named_rows = corner or is_r or (len(above) > 1 and _is_label(cells[0]))
            if len(above) > len(cells) > 1 or (corner and _INDEX.fullmatch(above[1])):
                empty = len(above) > len(cells)
                problem = f"the column {above[-1]} is empty" if empty else _PAIRS
                raise InputError(f"{where}: {problem}.")
        for name in (*cells[:named_rows], *(above[-1:] if len(above) > 1 else ())):
            if _SUMMARY.fullmatch(name):
                raise InputError(f"{where}: {name} is no hypothesis or reference. Remove it.")
        table.append(_row(where, cells[named_rows:]))
        places.append(line)
        edge += cells[named_rows:][:1]
        top += [cells] * (len(top) < 2)
        if len(table[-1]) != len(table[0]):
            raise InputError(f"{where}: {len(table[-1])} values after rows of {len(table[0])}.")
        if max(len(table), len(table[0])) > MOST_SAMPLES:
            raise InputError(f"{path} has more than {MOST_SAMPLES:,} rows or columns, the limit.")
    if not table:
        raise InputError(f"{path} holds no rows of numbers.")
    _refuse_stack(path, places, len(table[0]))
    _refuse_labels(path, np.array(table), top[0][:2] if not named_rows else [])
    if len(above) != len(top[0]) and not is_r:
        _refuse_numbering(path, "row", top[0], top[-1])
    if not named_rows and len(table[0]) > 1:
        _refuse_numbering(path, "column", edge, [cells[1] for cells in top])
    return table


def _refuse_labels(path: Path, table: Array, start: list[str]) -> None:
    """Refuse leading columns of whole numbers that may name the rows, before any with decimals."""
    whole = (table == table.round()).all(axis=0)
    if len(start) < 2 or len(table) < 2 or not whole[0] or whole[-1]:
        return
    counts = [len(np.unique(column)) for column in table.T[:2]]
    if (
        table.shape[1] == 3
        and whole[1]
        and min(counts) > 1
        and len(table) > max(counts) + 1
        and len(np.unique(table[:, :2], axis=0)) == len(table)
    ):
        raise InputError(f"{path}: {_PAIRS}.")
    if (
        start[0].isdigit()
        and counts[0] == len(table)
        and table[:, 0].min() > abs(table[:, 1:]).max()
    ):
        raise InputError(
            f"{path}: the first column may be ids or utilities. Remove ids or head them `id`, or "
            "write utilities with a decimal point."
        )


def _refuse_stack(path: Path, places: list[int], width: int) -> None:
    """Refuse several matrices in one file, seen as equal blocks of rows between skipped lines.

    `places` has each row's line number. Two blocks that together make a square count as one matrix.
    """
    heights = np.unique(places - np.arange(len(places)), return_counts=True)[1]
    is_halved = len(heights) == 2 and len(places) == width
    if len(heights) > 1 and heights.min() == heights.max() > 1 and not is_halved:
        raise InputError(
            f"{path} seems to hold {len(heights)} matrices, the second from line "
            f"{places[heights[0]]}. Save a file for each, or remove the lines between the rows."
        )


def _refuse_numbering(path: Path, part: str, first: list[str], following: list[str]) -> None:
    """Refuse a first row or column that may be an index, such as 0, 1, 2.

    A short 0, 1 may well be utilities, so it passes unless the following values have decimals.
    """
    decimals = all(re.search("[.,]", cell) for cell in following)
    if is_numbering(first) and (len(first) > 2 or (decimals and first != ["1"])):
        raise InputError(
            f"{path}: the first {part}, {', '.join(first[:3])}, may be a header or utilities. "
            "Remove a header, or write utilities with a decimal point."
        )


def _row(where: str, cells: list[str]) -> Array:
    values = [number(cell) for cell in cells]
    for place, value in enumerate(values):
        if value is None or math.isinf(value):
            raise InputError(
                f"{where}, value {place + 1}: {shown(cells[place])} is not a finite number."
            )
    return np.array(values, np.float64)
