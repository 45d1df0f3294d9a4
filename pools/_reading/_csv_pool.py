"""Reading one source's samples from a CSV file."""

import itertools
import math
import re
from pathlib import Path

from mbr_regret._core import InputError, shown, suggestion
from mbr_regret.pools._pool import MOST_SAMPLES
from mbr_regret.pools._reading._lines import (
    DELIMITERS,
    HEADER_WITHIN,
    lines,
    number,
    parsed_logprob,
    rows,
)

_SPELLINGS = {
    "probability": re.compile(r"prob(s|ability|abilities)?"),
    "logprob": re.compile(r"log[ _-]?prob(s|ability|abilities)?"),
}
_SOURCE_COLUMN = re.compile(
    r"(source|src|prompt|input)([ _-]?id)?|(seg(ment)?|sent(ence)?)[ _-]?id"
)


def _names(line: str, delimiter: str) -> list[str]:
    """Return a header's column names in lower case, with one spelling for each probability."""
    names = (cell.strip().strip('"').strip().lower() for cell in line.split(delimiter))
    return [next((k for k, form in _SPELLINGS.items() if form.fullmatch(n)), n) for n in names]


def find_header(path: Path, *, is_table: bool = False) -> tuple[int, str, list[str]] | None:
    """Return the line number, delimiter and names of a header with the column `text`, or None.

    Title rows may precede it. A sentence may hold that word between commas, so any other columns
    must include probabilities, unless the file is known to be a table and has no such header.
    """
    start = enumerate(itertools.islice(lines(path, table=True), HEADER_WITHIN), 1)
    splits = [(at, mark, _names(line, mark)) for at, line in start for mark in DELIMITERS]
    found = [split for split in splits if "text" in split[2]]
    certain = [split for split in found if len(split[2]) == 1 or _SPELLINGS.keys() & split[2]]
    return next(iter(certain + found if is_table else certain), None)


def read_samples(path: Path) -> tuple[list[str], list[float] | None]:
    """Return the texts in a table, and their log-probabilities if it has any."""
    if (header := find_header(path, is_table=True)) is None:
        raise InputError(f"{path} has no header row with the column text.")
    line, delimiter, names = header
    for name in ("text", *_SPELLINGS):
        if names.count(name) > 1:
            raise InputError(f"{path}, line {line}: the column {name} occurs twice.")
    named = max(place for place, name in enumerate(names) if name) + 1
    scale = next((name for name in ("logprob", "probability") if name in names), None)
    for name in names:  # a near miss would otherwise drop its data silently
        if not scale and "prob" in name and (hint := suggestion(name, _SPELLINGS)):
            raise InputError(f"{path}, line {line}: there is a column {name}.{hint}")
    labels = {name: set[str]() for name in names if name == "id" or _SOURCE_COLUMN.fullmatch(name)}
    samples, logprobs = list[str](), list[float]()
    body = itertools.islice(lines(path, table=True), line, None)
    for at, cells in rows(path, body, delimiter, line):
        if len(cells) < named or any(cell.strip() for cell in cells[named:]):
            raise InputError(
                f"{path}, line {at}: {len(cells)} cells under {named} columns. "
                f"A text that holds {delimiter!r} must be in double quotes."
            )
        if len(samples) == MOST_SAMPLES:
            raise InputError(f"{path} has more than {MOST_SAMPLES:,} samples, which is the limit.")
        samples.append(cells[names.index("text")])
        for name, seen in labels.items():
            seen.add(cells[names.index(name)].strip())
        if scale:
            logprobs.append(_logarithm(scale, cells[names.index(scale)], f"{path}, line {at}"))
    if len(logprobs) > 1 and any(cell.strip(" :").lower() in ("total", "sum") for cell in cells):
        *others, last = logprobs if scale == "logprob" else map(math.exp, logprobs)
        if math.isclose(last, sum(others), rel_tol=1e-3):
            raise InputError(f"{path}, line {at}: this row is a total, not a sample. Remove it.")
    _require_one_source(path, labels, len(samples))
    return samples, logprobs if scale else None


def _require_one_source(path: Path, labels: dict[str, set[str]], samples: int) -> None:
    """Refuse a column of sources that varies. An `id` that never repeats just numbers samples."""
    for name, seen in labels.items():
        if (count := len(seen - {""})) > 1 and not (name == "id" and len(seen) == samples):
            raise InputError(
                f"{path} seems to hold {count} sources, by its column {name}. Save a file for "
                "each source, or use JSON Lines. If it is one source, remove that column."
            )


def _logarithm(column: str, cell: str, where: str) -> float:
    """Return the log-probability from a cell of the column `logprob` or `probability`."""
    if column == "logprob":
        return parsed_logprob(f"{where}: logprob", cell)
    value = number(cell)
    if value is None or not 0 <= value <= 1 + 1e-6:
        raise InputError(
            f"{where}: probability is {shown(cell)}, and must be a number from 0 to 1."
        )
    return math.log(value) if value else -math.inf
