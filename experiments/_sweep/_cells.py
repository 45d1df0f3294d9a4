"""Finished cells on disk, so that a run that stops loses only the cells under way.

A cell is one replicate of one setting.
"""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import numpy as np

from mbr_regret._core import Values
from mbr_regret._core.statistics import Tally
from mbr_regret.bounds import Claim
from mbr_regret.experiments._storage._files import digest, read_checked, write_checked
from mbr_regret.experiments._storage._revisions import (
    Method,
    cell_revisions,
    revised_since,
    stored_revisions,
)
from mbr_regret.simulate._internal import (
    FORMAT_1_KEYS,
    FORMAT_1_WORLD_KEYS,
    SETTING_OPTIONS,
    WORLD_OPTIONS,
    Cell,
    Evidence,
    ExplainedCell,
    Outcome,
    explain_cells,
    run_cells,
)

WORLD_KEYS = {
    f"world.{key}": entry._replace(topic="World")
    for key, entry in WORLD_OPTIONS.items()
    if key != "family"
}
_ADDED_KEYS = {
    key: entry
    for key, entry in (WORLD_KEYS | SETTING_OPTIONS).items()
    if key not in (*FORMAT_1_KEYS, *(f"world.{name}" for name in FORMAT_1_WORLD_KEYS))
}


def setting_key(columns: Values) -> Values:
    """Return the columns that name a setting's cells.

    A key that is off stays out, and so does one added since format version 1 while it has its
    default. Adding a key therefore renames no stored cell.
    """
    return {
        key: value
        for key, value in columns.items()
        if value is not None and (key not in _ADDED_KEYS or value != _ADDED_KEYS[key].default)
    }


@dataclass(frozen=True)
class StoredCell:
    """A cell's outcome as it was stored.

    Attributes:
        outcome: The regrets, and the evidence on each claim.
        outdated: The claims whose evidence would differ now, each with the method that changed.
    """

    outcome: Outcome
    outdated: dict[str, Method]

    @property
    def still_valid(self) -> Outcome:
        """The outcome as if the outdated claims had never been tried."""
        evidence = [item for item in self.outcome.evidence if item.claim not in self.outdated]
        tried = [claim for claim in self.outcome.tried if claim not in self.outdated]
        return replace(self.outcome, evidence=evidence, tried=tried)


@dataclass(frozen=True)
class Store(ABC):
    """The cells of the run in `folder`, each named by its setting's columns and its replicate."""

    folder: Path
    deltas: Sequence[float]

    def path(self, columns: Values, replicate: int) -> Path:
        name = digest([setting_key(columns), sorted(self.deltas)])
        return self.folder / "cells" / f"{name}-{replicate}.json"

    def missing(self, cells: Sequence[Cell]) -> list[Cell]:
        """Return the cells that still have to be run."""
        return [c for c in cells if self.read(c.setting.columns(), c.replicate) is None]

    @abstractmethod
    def read(self, columns: Values, replicate: int) -> object | None:
        """Return a cell as it was stored, or None if its file is missing or damaged."""

    @abstractmethod
    def fill(
        self,
        cells: Sequence[Cell],
        threads: int,
        advance: Callable[[float], None] | None = None,
        claims: Sequence[Claim] | None = None,
    ) -> None:
        """Run these cells, storing each as it ends."""


@dataclass(frozen=True)
class CellStore(Store):
    """The cells of `simulate` and `reproduce`: regrets, and the evidence on each claim."""

    _announced: set[str] = field(default_factory=set, init=False)  # the names of methods

    def read(self, columns: Values, replicate: int) -> StoredCell | None:
        path = self.path(columns, replicate)
        if (record := read_checked(path)) is None:
            return None
        regret = Tally(np.array(record["regrets"], float), np.array(record["counts"], np.int64))
        evidence = [Evidence(**item) for item in record["evidence"]]
        calls = record.get("utility_calls")  # version 0.1.0 stored none
        tried = record.get("tried", [item.claim for item in evidence])
        outcome = Outcome(regret, record["max_regret"], record["distances"], evidence, calls, tried)
        outdated = {
            claim: method
            for method in revised_since(stored_revisions(record, path))
            for claim in method.claims_in(outcome, columns)
        }
        return StoredCell(outcome, outdated)

    def load(self, columns: Values, replicate: int) -> Outcome | None:
        """Return a cell's outcome or None, less the evidence that `completed_outcome` must redo."""
        if (cell := self.read(columns, replicate)) is None:
            return None
        self.announce_outdated(cell)
        return cell.still_valid

    def announce_outdated(self, cell: StoredCell) -> None:
        """Say that evidence is computed again, once for each method however many cells have it."""
        for method in cell.outdated.values():
            if method.name not in self._announced:
                self._announced.add(method.name)
                print(
                    f"Note: cells in {self.folder} have an earlier revision of {method.title}, "
                    "so it is computed again. Their regrets are kept.",
                    file=sys.stderr,
                )

    def save(self, cell: Cell, outcome: Outcome) -> None:
        record = {
            "regrets": outcome.regret.values.tolist(),
            "counts": outcome.regret.counts.tolist(),
            "max_regret": outcome.max_regret,
            "distances": outcome.distances,
            "utility_calls": outcome.utility_calls,
            "tried": outcome.tried,
            "evidence": [asdict(item) for item in outcome.evidence],
            "revisions": cell_revisions(),
        }
        path = self.path(cell.setting.columns(), cell.replicate)
        write_checked(path, record)

    def fill(
        self,
        cells: Sequence[Cell],
        threads: int,
        advance: Callable[[float], None] | None = None,
        claims: Sequence[Claim] | None = None,
    ) -> None:
        for cell, outcome in run_cells(cells, self.deltas, threads, claims, advance):
            self.save(cell, outcome)


@dataclass(frozen=True)
class ExplainedStore(Store):
    """The cells of `explain`: the parts of regret, and the steps of each proof."""

    def read(self, columns: Values, replicate: int) -> ExplainedCell | None:
        record = read_checked(self.path(columns, replicate))
        return None if record is None else ExplainedCell.from_json(record)

    def fill(
        self,
        cells: Sequence[Cell],
        threads: int,
        advance: Callable[[float], None] | None = None,
        claims: Sequence[Claim] | None = None,
    ) -> None:
        for cell, explained in explain_cells(cells, self.deltas, threads, claims, advance):
            write_checked(self.path(cell.setting.columns(), cell.replicate), explained.to_json())
