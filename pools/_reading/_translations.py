"""The line formats of machine translation: n-best lists, and the log of fairseq-generate."""

import re
from collections.abc import Iterator
from pathlib import Path

from mbr_regret._core import InputError, Values
from mbr_regret.pools._reading._lines import lines, number
from mbr_regret.pools._reading._sources import Record

NBEST = re.compile(r"\s*([0-9]+) \|\|\| ?(.*?) ?\|\|\|(.*)")
FAIRSEQ = re.compile(r"([STHD])-([0-9]+)\t(.*)")


def nbest_records(path: Path) -> Iterator[Record]:
    """Yield the lines `id ||| text ||| features ||| score` of Marian or Moses."""
    for at, line in enumerate(lines(path), 1):
        if not line.strip():
            continue
        if not (found := NBEST.match(line)):
            raise InputError(f"{path}, line {at}: this is not `id ||| text ||| ...`.")
        numbers = (number(cell) for cell in reversed(found[3].split("|||")))
        score = next((value for value in numbers if value is not None), None)
        parts = {"id": int(found[1]), "samples": found[2].rstrip(" "), "scores": score}
        yield Record(f"{path}, line {at}", parts)


def fairseq_records(path: Path) -> Iterator[Record]:
    """Yield the detokenised D lines, or the H lines of a log that has none."""
    wanted = "D" if any(line[:1] == "D" and FAIRSEQ.match(line) for line in lines(path)) else "H"
    known: dict[str, Values] = {}
    for at, line in enumerate(lines(path), 1):
        if not (found := FAIRSEQ.match(line)):
            continue
        kind, name, rest = found.groups()
        if kind in "ST":
            known.setdefault(name, {})["source" if kind == "S" else "references"] = rest
        elif kind == wanted:
            score, _, text = rest.partition("\t")
            if number(score) is None:
                raise InputError(f"{path}, line {at}: a score must come before the text.")
            parts = {"id": int(name), "samples": text, "scores": number(score)}
            yield Record(f"{path}, line {at}", parts | known.pop(name, {}))
