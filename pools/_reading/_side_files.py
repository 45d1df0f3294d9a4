"""Files of plain lines that go with a pool: sources, references and log-probabilities."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from mbr_regret._core import InputError
from mbr_regret._core.files import user_path
from mbr_regret.pools._reading._lines import Location, files, lines, parsed_logprob

_MOST_OPEN_FILES = 200  # some systems allow a process only 256
_SEEN_LINES = 200  # inspected to tell records from texts
_COLUMNS = {"columns split by tabs": r"\S *\t\s*\S", "columns split by |||": r" \|\|\| "}
RECORDS = _COLUMNS | {"JSON": r'^\s*(\{\s*".*\}|\[\s*".*"\s*\]),?\s*$'}


def require_texts(path: Path, shapes: dict[str, str], remedy: str) -> None:
    """Refuse a file whose lines are mostly records, which would be scored whole as texts."""
    start = list(itertools.islice(filter(str.strip, lines(path)), _SEEN_LINES))
    for shape, pattern in shapes.items():
        if 2 * sum(bool(re.search(pattern, line)) for line in start) > len(start):
            raise InputError(f"{path} seems to hold {shape}, not one text on each line. {remedy}")


def groups(path: Path, sizes: Iterable[int]) -> Iterator[list[str]]:
    """Return a file's lines in consecutive lists of these sizes."""
    text = lines(path)
    return (list(itertools.islice(text, size)) for size in sizes)


def aligned(paths: list[Path], count: int, reason: str) -> Iterator[tuple[str, ...]]:
    """Return the files' lines side by side. Each must have `count`, and then only blank ones."""
    if len(paths) > _MOST_OPEN_FILES:
        raise InputError(
            f"{paths[0].parent} has {len(paths)} files to read side by side; "
            f"the limit is {_MOST_OPEN_FILES}."
        )
    for path in paths:
        filled, total = _extent(path)
        if not filled <= count <= total:
            raise InputError(f"{path} has {total} lines, but {reason}.")
    return itertools.islice(zip(*map(lines, paths), strict=False), count)


def _extent(path: Path) -> tuple[int, int]:
    """Return the number of lines without the blank ones at the end, and with them."""
    filled = total = 0
    for total, line in enumerate(lines(path), 1):
        filled = total if line.strip() else filled
    return filled, total


def read_references(where: Location | Sequence[Location], count: int) -> Iterator[list[str]]:
    """Return the references of each of `count` sources, from files with a line for each."""
    paths = files(where)
    rows = aligned(paths, count, f"there are {count} sources")
    for path in paths:
        remedy = "Give a plain file for each reference, or the field references in JSON Lines."
        require_texts(path, RECORDS, remedy)
    return ([text for text in row if text.strip()] for row in rows)


def _pseudo_references(path: Path, sizes: list[int]) -> Iterator[list[str]]:
    """Return an equal share of the file's lines for each source.

    A blank line at the end may be an empty sample or padding. If the counts allow both, it is
    refused.
    """
    require_texts(path, RECORDS, "Give plain lines, or the field pseudo_references in JSON Lines.")
    count, (filled, total) = len(sizes), _extent(path)
    shares: Sequence[int] = range(max(-(-filled // count), 1), total // count + 1)
    if len(set(sizes)) == 1 and sizes[0] in shares:
        shares = sizes[:1]
    if not shares:
        raise InputError(f"{path} has {total} lines, which {count} sources cannot share evenly.")
    if len(shares) > 1:
        raise InputError(
            f"{path} ends in blank lines, so a source may have {shares[0]} or {shares[1]} "
            "pseudo-references. Remove them, or use JSON Lines if they are empty samples."
        )
    return groups(path, itertools.repeat(shares[0], count))


def side_fields(
    sizes: list[int],
    sources: Location | None,
    references: Location | Sequence[Location] | None,
    logprobs: Location | None,
    pseudo_references: Location | None,
) -> dict[str, Iterator[Any]]:
    """Return a stream of values for each field of `Pool` that has a file.

    `sizes` is the number of samples of each source.
    """
    count, fields = len(sizes), dict[str, Iterator[Any]]()
    if sources is not None:
        rows = aligned([user_path(sources)], count, f"there are {count} sources")
        fields["source"] = (row[0] for row in rows)
    if references is not None:
        fields["references"] = read_references(references, count)
    if logprobs is not None:
        path = user_path(logprobs)
        numbered = enumerate(aligned([path], sum(sizes), f"there are {sum(sizes)} samples"), 1)
        values = (parsed_logprob(f"{path}, line {at}: the value", row[0]) for at, row in numbered)
        fields["logprobs"] = (list(itertools.islice(values, size)) for size in sizes)
    if pseudo_references is not None:
        fields["pseudo_references"] = _pseudo_references(user_path(pseudo_references), sizes)
    return fields
