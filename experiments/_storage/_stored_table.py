"""Reading a table of results, even after a spreadsheet has saved it."""

import csv
import itertools
import re
from pathlib import Path

import pandas as pd

from mbr_regret._core import InputError
from mbr_regret.experiments._storage._files import TEXT_COLUMNS, unguarded
from mbr_regret.pools._internal import DELIMITERS, HEADER_WITHIN, lines, number, rows


def cell_value(column: str, cell: str, decimal: str = ".") -> object:
    """Return a number, a truth value or a text. Ambiguous cells, as 007 or 5,000, stay texts."""
    if column in TEXT_COLUMNS:
        return unguarded(cell)
    value, other = number(cell), "," if decimal == "." else "."
    if value is None or other in cell or re.match(r"0\d", cell):
        return {"true": True, "false": False}.get(cell.lower(), cell)
    return value


def read_table(path: Path) -> pd.DataFrame:
    """Return the table in a CSV file, skipping any title rows above its header."""
    skipped, delimiter = _header(path)
    text = itertools.islice(lines(path, table=True), skipped, None)
    header, *body = list(rows(path, text, delimiter, skipped)) or [(1, [])]
    names = [name.strip() for name in header[1]]
    if not body or len(set(names)) < len(names):
        raise InputError(f"{path} must have a header of distinct names, and rows under it.")
    for line, cells in body:
        if len(cells) != len(names):
            raise InputError(f"{path}, line {line}: {len(cells)} cells under {len(names)} columns.")
    numbers = "".join(cell for _, cells in body for cell in cells if number(cell) is not None)
    decimal = "," if numbers.count(",") > numbers.count(".") and delimiter != "," else "."
    values = [[cell_value(*pair, decimal) for pair in zip(names, c, strict=True)] for _, c in body]
    return pd.DataFrame(values, columns=names, dtype=object)


def _header(path: Path) -> tuple[int, str]:
    """Return the number of lines before the first one with several names, and its delimiter."""
    for place, line in enumerate(itertools.islice(lines(path, table=True), HEADER_WITHIN)):
        start = [line[:10_000].replace("\r", "")]
        splits = {m: [c for c in next(csv.reader(start, delimiter=m)) if c] for m in DELIMITERS}
        mark = max(splits, key=lambda mark: len(splits[mark]))
        if len(splits[mark]) > 1 and all(number(cell) is None for cell in splits[mark]):
            return place, mark
    return 0, ","
