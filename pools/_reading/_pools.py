"""Reading pools in any of the supported formats, one source at a time."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from mbr_regret._core import InputError
from mbr_regret._core.checks import one_of, whole
from mbr_regret._core.options import Options, from_keys, option, options_of, takes
from mbr_regret.pools._pool import MOST_SAMPLES, Pool
from mbr_regret.pools._reading._csv_pool import find_header, read_samples
from mbr_regret.pools._reading._jsonl import read_jsonl
from mbr_regret.pools._reading._lines import DELIMITERS, Location, count_lines, files, lines
from mbr_regret.pools._reading._side_files import (
    COLUMNS,
    aligned,
    groups,
    require_texts,
    side_fields,
)

FORMATS = ("jsonl", "flat", "csv", "parallel")
EXAMPLE = Path(__file__).parent.with_name("example.jsonl")
_file = partial(option, None, None, verbatim=True)


@dataclass(frozen=True)
class ReadOptions(Options):
    """How a pool's files are laid out, and the files that go with them."""

    _topic = "Input files"
    format: str | None = option(
        None, one_of(FORMATS), f"{', '.join(FORMATS)} (detected from the content)"
    )
    num_samples: int | None = option(
        None, whole(1, MOST_SAMPLES), "the number of consecutive lines of each source in flat text"
    )
    sources: Location | None = _file("a file with a line for each source")
    references: Any = _file("files with a human reference for each source; a blank line is none")
    logprobs: Location | None = _file("a file with a natural log-probability for each sample")
    pseudo_references: Location | None = _file("a file of samples to use as MBR's references")


@takes(options_of(ReadOptions))
def read_pools(pool: Location | Sequence[Location], **options: Any) -> Iterator[Pool]:
    """Read pools from files, one source at a time.

    The formats are these. Text is UTF-8, or UTF-16 or UTF-32 with a byte-order mark, and may be
    gzipped.

    - `jsonl`: an object for each source, with `samples` and optionally `id`, `source`,
      `references`, `logprobs` and `pseudo_references`.
    - `flat`: `num_samples` consecutive lines for each source. A blank line is an empty sample.
    - `csv`: a file for each source, with the column `text` and optionally `probability` or
      `logprob`.
    - `parallel`: a file for each system, with a line for each source.

    The files `sources`, `references`, `logprobs` and `pseudo_references` go with any format, and
    replace the pools' own fields.

    Args:
        pool: A file, a folder, a pattern with *, or a list of those.
        {options}

    Yields:
        A `Pool` for each source. One without an id gets its position, from 0.

    Example:
        >>> pool = next(read_pools(EXAMPLE))
        >>> len(pool.samples), len(pool.references)
        (256, 2)
        >>> np.savetxt("samples.txt", ["a cat", "a hat", "a dog", "a log"], fmt="%s")
        >>> [pool.samples for pool in read_pools("samples.txt", num_samples=2)]
        [('a cat', 'a hat'), ('a dog', 'a log')]
    """
    layout, paths = from_keys(ReadOptions, options), files(pool)
    num_samples, fields, position = layout.num_samples, {}, -1
    form = layout.format or _detect(paths, num_samples)
    side_files = (layout.sources, layout.references, layout.logprobs, layout.pseudo_references)
    if any(location is not None for location in side_files):
        sizes = [len(each.samples) for each in _read(form, paths, num_samples)]
        fields = side_fields(sizes, *side_files) if sizes else {}
    for position, each in enumerate(_read(form, paths, num_samples)):
        if num_samples not in (None, len(each.samples)):
            raise InputError(
                f"num_samples={num_samples}, but source {position} of {pool} has "
                f"{len(each.samples)} samples. Only flat text needs num_samples."
            )
        added = {name: next(values) for name, values in fields.items()}
        if each.id is None:
            added["id"] = str(position)
        yield replace(each, **added) if added else each
    if position < 0:
        raise InputError(f"{pool} holds no samples.")


def _detect(paths: list[Path], num_samples: int | None) -> str:
    """Return the format that the first file's name and content suggest."""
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
    """Return a `Pool`, with its location at the start of any error message."""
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
