"""Records from CSV or TSV, with a row for each sample."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from mbr_regret._core import InputError, Values, shown, suggestion
from mbr_regret.pools._reading._lines import (
    DELIMITERS,
    HEADER_WITHIN,
    lines,
    number,
    parsed_logprob,
    rows,
)
from mbr_regret.pools._reading._sources import Record

_SPELLINGS = {
    "probability": re.compile(r"prob(s|ability|abilities)?"),
    "logprob": re.compile(r"log[ _-]?prob(s|ability|abilities)?"),
}
_SOURCE_COLUMN = re.compile(
    r"(source|src|prompt|input)([ _-]?id)?|(seg(ment)?|sent(ence)?)[ _-]?id"
)
_MEASURE = re.compile(  # columns that describe a sample, and so name no source
    r"(.*[ _-])?(counts?|freq(uency)?|len(gth)?|tokens|rank|scores?|reward|reason|seed|correct)"
)
_PRINTED_LIST = re.compile(r"""\[\s*['"].*['"]\s*\]""", re.DOTALL)
_QUOTED = re.compile(r'"([^"]|"")*"')


def _name(cell: str) -> str:
    """Return a column's name in lower case, with one spelling for each probability."""
    name = cell.strip().strip('"').strip().lower()
    return next((key for key, form in _SPELLINGS.items() if form.fullmatch(name)), name)


def find_header(
    path: Path, column: str = "text", *, is_table: bool = False
) -> tuple[int, str, list[str]] | None:
    """Return the line number, delimiter and names of a header with this column, or None.

    Title rows may precede it. A sentence may hold that word between commas, so any other columns
    must include probabilities, unless the file is known to be a table and has no such header.
    """
    start = enumerate(itertools.islice(lines(path, table=True), HEADER_WITHIN), 1)
    splits = [(at, m, list(map(_name, line.split(m)))) for at, line in start for m in DELIMITERS]
    found = [split for split in splits if _name(column) in split[2]]
    certain = [split for split in found if len(split[2]) == 1 or _SPELLINGS.keys() & split[2]]
    return next(iter(certain + found if is_table else certain), None)


def _body(path: Path, line: int, delimiter: str, width: int) -> Iterator[tuple[int, list[str]]]:
    """Return the rows under the header.

    TSV is often written with no quoting. It is read so if each line is then a whole row, and some
    cell begins with a quotation mark that does not enclose it.
    """

    def text() -> Iterator[str]:
        return itertools.islice(lines(path, table=True), line, None)

    def plain() -> Iterator[tuple[int, list[str]]]:
        return ((at, row.split("\t")) for at, row in enumerate(text(), line + 1) if row.strip())

    if delimiter == "\t" and all(len(cells) == width for _, cells in plain()):
        quoted = (cell for _, cells in plain() for cell in cells if cell.startswith('"'))
        if not all(map(_QUOTED.fullmatch, quoted)):
            return plain()
    return rows(path, text(), delimiter, line)


def table_records(path: Path, fields: Mapping[str, str]) -> Iterator[Record]:
    """Yield a record for each row. Without `fields.id`, the file must be one source."""
    column = fields.get("samples", "text")
    if (header := find_header(path, column, is_table=True)) is None:
        raise InputError(
            f"{path} has no header row with the column {column}: it begins "
            f"{shown(next(lines(path, table=True), ''))}. Give fields.samples=COLUMN, or format=."
        )
    line, delimiter, names = header
    columns = _columns(f"{path}, line {line}", names, {"samples": column, **fields})
    named = max(place for place, name in enumerate(names) if name) + 1
    unused = [] if "id" in fields else [n for n in names[:named] if n not in columns.values()]
    labels = {name: Counter[str]() for name in unused}
    stem, scale = path.name.removesuffix(".gz").removesuffix(".csv"), columns.get("logprobs")
    count, lists, total, last, cells = 0, 0, 0.0, 0.0, list[str]()
    for at, cells in _body(path, line, delimiter, len(names)):
        where = f"{path}, line {at}"
        if len(cells) < named or any(cell.strip() for cell in cells[named:]):
            raise InputError(
                f"{where}: {len(cells)} cells under {named} columns. A text that holds "
                f"{delimiter!r} must be in double quotes. If this is no table, give format=."
            )
        found: Values = {"id": stem} | {k: cells[names.index(n)] for k, n in columns.items()}
        found |= {k: None for k in ("source", "references") if not found.get(k, "").strip()}
        if scale:
            found["logprobs"] = value = _logarithm(scale, found["logprobs"], where)
            total, last = total + last, math.exp(value) if scale == "probability" else value
        if "scores" in found and (score := number(found["scores"])) is not None:
            found["scores"] = score
        for name, seen in labels.items():
            seen[cells[names.index(name)].strip()] += 1
        count, lists = count + 1, lists + bool(_PRINTED_LIST.fullmatch(found["samples"]))
        yield Record(where, found)
    is_total = any(cell.strip(" :").lower() in ("total", "sum") for cell in cells)
    if scale and count > 1 and is_total and math.isclose(last, total, rel_tol=1e-3):
        raise InputError(f"{where}: this row is a total, not a sample. Remove it.")
    if not count:
        raise InputError(f"{path} holds no samples.")
    if 2 * lists > count:
        raise InputError(
            f"{path}: the cells of {column} are printed lists, not texts. Save the table as "
            "JSON Lines or Parquet, or with a row for each sample."
        )
    _require_one_source(path, labels, count)


def _columns(where: str, names: list[str], fields: Mapping[str, str]) -> dict[str, str]:
    """Return the column of each part of a pool that the table has."""
    columns = {key: _name(name) for key, name in fields.items()}
    if columns.get("id") == "file" and "file" not in names:
        del columns["id"]
    if scale := next((name for name in ("logprob", "probability") if name in names), None):
        columns.setdefault("logprobs", scale)
    for name in names:  # a near miss would otherwise drop its data silently
        is_unused = "logprobs" not in columns and name not in columns.values()
        if is_unused and re.search("prob(?!lem)", name) and (hint := suggestion(name, _SPELLINGS)):
            raise InputError(f"{where}: there is a column {name}.{hint}")
    for key, name in columns.items():
        if name not in names:
            raise InputError(f"{where}: fields.{key}={name} is none of {', '.join(names)}.")
        if names.count(name) > 1:
            raise InputError(f"{where}: the column {name} occurs twice.")
    return columns


def _require_one_source(path: Path, labels: dict[str, Counter[str]], samples: int) -> None:
    """Refuse a column that may tell sources apart: one whose values both vary and repeat."""
    for name, seen in labels.items():
        values = seen.keys() - {""}
        numbers = [number(value) for value in values]
        is_measure = _MEASURE.fullmatch(name) or name in _SPELLINGS
        is_measure = is_measure or (None not in numbers and any(v and v % 1 for v in numbers))
        is_label = len(seen) < samples and (name == "id" or not is_measure)
        if len(values) > 1 and (is_label or _SOURCE_COLUMN.fullmatch(name)):
            raise InputError(
                f"{path} seems to hold {len(values)} sources, by its column {name}. If so, give "
                f"fields.id={name}. If the file is one source, give fields.id=file."
            )


def _logarithm(column: str, cell: str, where: str) -> float:
    """Return the log-probability from a cell of any column, which `probability` has as linear."""
    if column != "probability":
        return parsed_logprob(f"{where}: logprob", cell)
    value = number(cell)
    if value is None or not 0 <= value <= 1 + 1e-6:
        raise InputError(
            f"{where}: probability is {shown(cell)}, and must be a number from 0 to 1."
        )
    return math.log(value) if value else -math.inf
