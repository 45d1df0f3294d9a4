"""The verdicts that Coq has accepted. `proofs/check.py` writes their list, and guards it."""

import json
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from mbr_regret.bounds._status import Verdict

SHIPPED = files(__package__) / "_machine_checked.json"


class Theorem(NamedTuple):
    """A Coq theorem, and its file in the project's repository."""

    name: str
    file: str


@cache
def _theorems() -> dict[Verdict, str]:
    """Return each accepted verdict, with the file that proves it."""
    records = json.loads(SHIPPED.read_text("utf-8"))
    theorems = {}
    for record in records:
        file = record.pop("file")
        candidates = tuple(record.pop("candidates"))
        theorems[Verdict(candidates=candidates, **record)] = file
    return theorems


def coq_theorem(claim: str, candidates: str, delta: float, *, holds: bool) -> Theorem | None:
    """Return the theorem, if any, that a built-in claim holds here, or that it fails."""
    for verdict, file in _theorems().items():
        agrees = verdict.claim == claim and verdict.holds == holds
        covers_candidates = not verdict.candidates or candidates in verdict.candidates
        if agrees and covers_candidates and delta <= verdict.largest_delta:
            return Theorem(verdict.theorem, file)
    return None
