"""Delimited text as programs and spreadsheets save it."""

import csv
import itertools
import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from mbr_regret.bounds._checks import InputError
from mbr_regret.pools._pool import MOST_CHARACTERS, MOST_SAMPLES, shown
from mbr_regret.pools._reading._lines import lines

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


def find_header(path: Path) -> tuple[int, str, list[str]] | None:
    """The line, delimiter and names of a header with the column `text`, past any title rows."""
    for place, line in enumerate(itertools.islice(lines(path, table=True), HEADER_WITHIN), 1):
        for delimiter in DELIMITERS:
            names = [cell.strip().strip('"').strip().lower() for cell in line.split(delimiter)]
            if "text" in names and ("probability" in names or names == ["text"]):
                return place, delimiter, names
    return None


def read_samples(path: Path) -> tuple[list[str], list[float] | None]:
    """The texts and log-probabilities in a table with the columns `text` and `probability`."""
    if (header := find_header(path)) is None:
        raise InputError(f"{path} has no header row with the columns text and probability.")
    line, delimiter, names = header
    for name in ("text", "probability"):
        if names.count(name) > 1:
            raise InputError(f"{path}, line {line}: the column {name} occurs twice.")
    named = max(place for place, name in enumerate(names) if name) + 1
    samples: list[str] = []
    logprobs: list[float] = []
    for at, cells in rows(
        path, itertools.islice(lines(path, table=True), line, None), delimiter, line
    ):
        if len(cells) < named or any(cell.strip() for cell in cells[named:]):
            raise InputError(
                f"{path}, line {at}: {len(cells)} cells under {named} columns. "
                f"A text that holds {delimiter!r} must be in double quotes."
            )
        if len(samples) == MOST_SAMPLES:
            raise InputError(f"{path} has more than {MOST_SAMPLES:,} samples, which is the limit.")
        samples.append(cells[names.index("text")])
        if "probability" in names:
            logprobs.append(_logarithm(cells[names.index("probability")], f"{path}, line {at}"))
    if len(logprobs) > 1 and samples[-1].strip(" :").lower() in ("total", "sum"):
        *others, last = map(math.exp, logprobs)
        if math.isclose(last, sum(others), rel_tol=1e-3):
            raise InputError(f"{path}, line {at}: this row is a total, not a sample. Remove it.")
    return samples, logprobs if "probability" in names else None


def _logarithm(cell: str, where: str) -> float:
    value = number(cell)
    if value is None or not 0 <= value <= 1 + 1e-6:
        raise InputError(
            f"{where}: probability is {shown(cell)}, and must be a number from 0 to 1."
        )
    return math.log(value) if value else -math.inf
