"""Delimited text as programs and spreadsheets save it."""

import csv
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from mbr_regret._core import InputError
from mbr_regret.pools._pool import MOST_CHARACTERS

DELIMITERS = ",;\t|"
HEADER_WITHIN = 10  # lines
_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf(inity)?)", re.IGNORECASE | re.ASCII)


def number(text: str) -> float | None:
    """The number in a cell, or None. A comma is a decimal mark, never one for thousands."""
    text = text.strip().replace("−", "-").replace(",", ".")
    return float(text) if _NUMBER.fullmatch(text) else None


def rows(
    path: Path, text: Iterable[str], delimiter: str, skipped: int = 0
) -> Iterator[tuple[int, list[str]]]:
    """The cells of each row that is not wholly empty, with the line at which the row starts."""
    csv.field_size_limit(max(csv.field_size_limit(), MOST_CHARACTERS))
    # The csv module ends a row at a lone CR. `lines` lets no NUL through, so NUL can stand for it.
    reader = csv.reader(
        (line.replace("\r", "\0") + "\n" for line in text), delimiter=delimiter, strict=True
    )
    line = skipped + 1
    try:
        for cells in reader:
            if any(cell.strip(" \t\0") for cell in cells) or (len(cells) == 1 and not cells[0]):
                yield line, [cell.replace("\0", "\r") for cell in cells]
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: not valid CSV ({error}).") from None
