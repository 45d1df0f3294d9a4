"""Pools from the files that users hold, one source at a time."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mbr_regret.bounds._checks import InputError, one_of, user_path, whole
from mbr_regret.pools._pool import MOST_SAMPLES, Pool, logprob
from mbr_regret.pools._reading._jsonl import read_jsonl
from mbr_regret.pools._reading._lines import Location, count_lines, files, lines
from mbr_regret.pools._reading._tables import DELIMITERS, find_header, number, read_samples

FORMATS = ("jsonl", "flat", "csv", "parallel")
EXAMPLE = Path(__file__).parent.with_name("example.jsonl")
_MOST_OPEN_FILES = 200  # some systems allow a process only 256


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
        found = _with_side_files(found, sizes, *side_files)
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
    if header and ("probability" in header[2] or (header[0] == 1 and num_samples is None)):
        return "csv"
    names = [name.strip('" ') for name in re.split(f"[{DELIMITERS}]", first.lower())]
    if num_samples is None and (suffixes & {".csv", ".tsv"} or "text" in names):
        return "csv"
    if num_samples is None and first.startswith('{"'):
        return "jsonl"
    return "parallel" if len(paths) > 1 and num_samples is None else "flat"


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


def _groups(path: Path, sizes: Iterable[int]) -> Iterator[list[str]]:
    text = lines(path)
    return (list(itertools.islice(text, size)) for size in sizes)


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
    for place, samples in enumerate(_groups(path, itertools.repeat(size, count // size))):
        yield _checked(f"{path}, from line {place * size + 1}", samples)


def _aligned(paths: list[Path], count: int, reason: str) -> Iterator[tuple[str, ...]]:
    """The files' lines side by side, once each file has `count` and then only blank ones."""
    if len(paths) > _MOST_OPEN_FILES:
        raise InputError(
            f"{paths[0].parent} has {len(paths)} files to read side by side; "
            f"the limit is {_MOST_OPEN_FILES}."
        )
    for path in paths:
        found = count_lines(path)
        if found < count or (found > count and any(map(str.strip, _after(path, count)))):
            raise InputError(f"{path} has {found} lines, but {reason}.")
    return itertools.islice(zip(*map(lines, paths), strict=False), count)


def _after(path: Path, count: int) -> Iterator[str]:
    return itertools.islice(lines(path), count, None)


def _parallel(paths: list[Path]) -> Iterator[Pool]:
    count, shortest = min((count_lines(path), path) for path in paths)
    for line, samples in enumerate(_aligned(paths, count, f"{shortest} has {count}"), 1):
        yield _checked(f"{paths[0].parent}, line {line}", samples, iid=False)


def read_references(where: Location | Sequence[Location], count: int) -> Iterator[list[str]]:
    """The references of `count` sources, from files with a line for each."""
    rows = _aligned(files(where), count, f"there are {count} sources")
    return ([text for text in row if text.strip()] for row in rows)


def _with_side_files(
    pools: Iterator[Pool],
    sizes: list[int],
    sources: Location | None,
    references: Location | Sequence[Location] | None,
    logprobs: Location | None,
    pseudo_references: Location | None,
) -> Iterator[Pool]:
    if not sizes:
        return
    count, columns = len(sizes), dict[str, Iterator[Any]]()
    if sources is not None:
        rows = _aligned([user_path(sources)], count, f"there are {count} sources")
        columns["source"] = (row[0] for row in rows)
    if references is not None:
        columns["references"] = read_references(references, count)
    if logprobs is not None:
        path = user_path(logprobs)
        rows = _aligned([path], sum(sizes), f"there are {sum(sizes)} samples")
        values = itertools.starmap(_logprob_reader(path), enumerate(rows, 1))
        columns["logprobs"] = (list(itertools.islice(values, size)) for size in sizes)
    if pseudo_references is not None:
        path = user_path(pseudo_references)
        if (total := count_lines(path)) % count or not total:
            raise InputError(
                f"{path} has {total} lines, which {count} sources cannot share evenly."
            )
        columns["pseudo_references"] = _groups(path, itertools.repeat(total // count, count))
    for pool in pools:
        yield replace(pool, **{name: next(column) for name, column in columns.items()})


def _logprob_reader(path: Path) -> Callable[[int, tuple[str, ...]], float]:
    def read(line: int, row: tuple[str, ...]) -> float:
        value = number(row[0])
        return logprob(f"{path}, line {line}: the value", row[0] if value is None else value)

    return read
