"""Pools from the files that users hold, one source at a time."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mbr_regret._core.checks import one_of, whole
from mbr_regret._core.errors import InputError
from mbr_regret.pools._pool import MOST_SAMPLES, Pool
from mbr_regret.pools._reading._csv_pool import find_header, read_samples
from mbr_regret.pools._reading._jsonl import read_jsonl
from mbr_regret.pools._reading._lines import Location, count_lines, files, lines
from mbr_regret.pools._reading._side_files import (
    COLUMNS,
    aligned,
    groups,
    require_texts,
    with_side_files,
)
from mbr_regret.pools._reading._tables import DELIMITERS

FORMATS = ("jsonl", "flat", "csv", "parallel")
EXAMPLE = Path(__file__).parent.with_name("example.jsonl")


def read_pools(
    pool: Location | Sequence[Location],
    *,
    format: str | None = None,
    num_samples: int | None = None,
    sources: Location | None = None,
    references: Location | Sequence[Location] | None = None,
    logprobs: Location | None = None,
    pseudo_references: Location | None = None,
) -> Iterator[Pool]:
    """Stream the pools in a file, a folder, a pattern with *, or a list of those.

    Args:
        pool: JSON Lines, flat text, CSV files (one a source) or parallel files (one a system).
        format: `jsonl`, `flat`, `csv` or `parallel`. The default is to tell from the content.
        num_samples: The consecutive lines that each source has in flat text.
        sources: A file with a line for each source.
        references: Files with a line for each source, in which a blank line is no reference.
        logprobs: A file with a natural log-probability on a line for each sample.
        pseudo_references: A file with the same number of consecutive lines for each source.
    """
    paths = files(pool)
    if num_samples is not None:
        num_samples = whole(1, MOST_SAMPLES)("num_samples", num_samples)
    form = _detect(paths, num_samples) if format is None else one_of(FORMATS)("format", format)

    def bare() -> Iterator[Pool]:
        return _read(form, paths, num_samples)

    found = bare()
    side_files = (sources, references, logprobs, pseudo_references)
    if any(location is not None for location in side_files):
        sizes = [len(each.samples) for each in bare()]
        found = with_side_files(found, sizes, *side_files)
    position = -1
    for position, each in enumerate(found):
        if num_samples not in (None, len(each.samples)):
            raise InputError(
                f"num_samples={num_samples}, but source {position} of {pool} has "
                f"{len(each.samples)} samples. Only flat text needs num_samples."
            )
        yield each if each.id is not None else replace(each, id=str(position))
    if position < 0:
        raise InputError(f"{pool} holds no samples.")


def _detect(paths: list[Path], num_samples: int | None) -> str:
    path = paths[0]
    first = next((line.strip() for line in lines(path, table=True) if line.strip()), "")
    suffixes = {suffix.lower() for suffix in path.suffixes[-2:]}
    if suffixes & {".jsonl", ".ndjson", ".json"} or (
        first.startswith("{") and '"samples"' in first
    ):
        return "jsonl"
    header = find_header(path)
    if header and (len(header[2]) > 1 or (header[0] == 1 and num_samples is None)):
        return "csv"
    names = [name.strip('" ') for name in re.split(f"[{DELIMITERS}]", first.lower())]
    if num_samples is None and (suffixes & {".csv", ".tsv"} or "text" in names):
        return "csv"
    if num_samples is None and first.startswith('{"'):
        return "jsonl"
    form = "parallel" if len(paths) > 1 and num_samples is None else "flat"
    for each in paths:
        require_texts(each, COLUMNS, f"Cut out the texts, or say format={form} if they are whole.")
    return form


def _read(form: str, paths: list[Path], num_samples: int | None) -> Iterator[Pool]:
    if form == "parallel":
        yield from _parallel(paths)
        return
    for path in paths:
        if form == "jsonl":
            yield from read_jsonl(path)
        elif form == "flat":
            yield from _flat(path, num_samples)
        else:
            samples, logprobs = read_samples(path)
            name = path.name.removesuffix(".gz").removesuffix(".csv")
            yield _checked(str(path), samples, id=name, logprobs=logprobs)


def _checked(where: str, samples: Sequence[str], **fields: Any) -> Pool:
    try:
        return Pool(samples, **fields)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def _flat(path: Path, size: int | None) -> Iterator[Pool]:
    if (count := count_lines(path)) == 0:
        return
    if size is None:
        raise InputError(
            f"{path} is flat text with {count} lines: give num_samples=N, the lines of one source."
        )
    if count % size:
        raise InputError(
            f"{path} has {count} lines, which num_samples={size} does not divide. "
            "A blank line counts: it is an empty sample."
        )
    for place, samples in enumerate(groups(path, itertools.repeat(size, count // size))):
        yield _checked(f"{path}, from line {place * size + 1}", samples)


def _parallel(paths: list[Path]) -> Iterator[Pool]:
    count, shortest = min((count_lines(path), path) for path in paths)
    for line, samples in enumerate(aligned(paths, count, f"{shortest} has {count}"), 1):
        yield _checked(f"{paths[0].parent}, line {line}", samples, iid=False)
