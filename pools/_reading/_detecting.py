"""A pool's format, where its files allow one reading only."""

import csv
import itertools
import re
from collections.abc import Mapping
from pathlib import Path

from mbr_regret._core import InputError
from mbr_regret.pools._reading._lines import DELIMITERS, count_lines, lines, opened
from mbr_regret.pools._reading._side_files import RECORDS, require_texts
from mbr_regret.pools._reading._tables import find_header
from mbr_regret.pools._reading._translations import FAIRSEQ, NBEST

_SEEN_LINES = 200


def detect(paths: list[Path], num_samples: int | None, fields: Mapping[str, str]) -> str:
    """Return the format that the first file's name and content show."""
    path = paths[0]
    with opened(path) as file:
        if (magic := file.read(5)).startswith(b"PAR1") and magic[4:] < b" ":
            return "parquet"
    if magic.startswith((b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05", b"PK\x03\x04")):
        raise InputError(
            f"{path} is a pickle or an archive. Save it as JSON Lines, CSV or Parquet."
        )
    filled = (line.strip()[:1000] for line in lines(path, table=True) if line.strip())
    start = list(itertools.islice(filled, _SEEN_LINES))
    first, suffixes = "".join(start[:1]), {suffix.lower() for suffix in path.suffixes[-2:]}
    is_json = bool(suffixes & {".jsonl", ".ndjson", ".json"})
    head = "".join(itertools.islice(filter(str.strip, lines(path, table=True)), 3))
    if first.startswith(("{", "[")) and (is_json or fields or '"samples"' in head):
        is_whole = first == "{" or (
            first[0] == "[" and (len(start) == 1 or first[1:].lstrip()[:1] in ("", "{"))
        )
        return "json" if is_whole else "jsonl"
    if is_json or (num_samples is None and first.startswith('{"')):
        return "jsonl"
    if start and all(map(NBEST.match, start)):
        return "nbest"
    if any(line[0] == "H" and FAIRSEQ.match(line) for line in start):
        return "fairseq"
    if fields or _is_table(paths, start, num_samples, bool(suffixes & {".csv", ".tsv"})):
        return "csv"
    form = "parallel" if len(paths) > 1 and num_samples is None else "flat"
    remedy = f"Give fields.samples=NAME, or say format={form} if the lines are whole texts."
    for each in paths:
        require_texts(each, RECORDS, remedy)
    return form


def _is_table(paths: list[Path], start: list[str], num_samples: int | None, named: bool) -> bool:
    """Return whether the files are tables. `named` is whether their extension says so."""
    path, header = paths[0], find_header(paths[0])
    if (header and len(header[2]) > 1) or (named and num_samples is None):
        return True
    if num_samples is not None:
        for mark in DELIMITERS if named else "":
            widths = {
                len(cells)
                for cells in csv.reader((s.replace("\r", "") for s in start), delimiter=mark)
            }
            if len(widths) == 1 and widths != {1}:
                raise InputError(
                    f"{path} seems to be a table, not one text on each line. Give "
                    "fields.samples=COLUMN, or say format=flat if the lines are whole texts."
                )
        return False
    names = [name.strip('" ') for name in re.split(f"[{DELIMITERS}]", "".join(start[:1]).lower())]
    if "text" not in names or not all(find_header(each, is_table=True) for each in paths):
        return False
    if len(names) == 1 < len(paths) and len(set(map(count_lines, paths))) == 1:
        raise InputError(
            f"The first line of {path} may be a header or a text. Say format=csv if each file is "
            "a source, or format=parallel if each is a system."
        )
    return True
