"""The verdicts that Coq has accepted. `proofs/check.py` writes their list, and guards it."""

import json
from functools import cache
from importlib.resources import files

from mbr_regret.bounds._status import Verdict


@cache
def _theorems() -> dict[Verdict, str]:
    """Return each accepted verdict, with the file that proves it."""
    records = json.loads(files(__package__).joinpath("_machine_checked.json").read_text("utf-8"))
    theorems = {}
    for record in records:
        file, candidates = record.pop("file"), tuple(record.pop("candidates"))
        theorems[Verdict(candidates=candidates, **record)] = file
    return theorems


def coq_theorem(claim: str, candidates: str, delta: float, *, holds: bool) -> str:
    """Return "file: theorem" if Coq proves that a built-in claim holds or fails here, or ""."""
    for verdict, file in _theorems().items():
        agrees = verdict.claim == claim and verdict.holds == holds
        covers_candidates = not verdict.candidates or candidates in verdict.candidates
        if agrees and covers_candidates and delta <= verdict.largest_delta:
            return f"{file}: {verdict.theorem}"
    return ""
