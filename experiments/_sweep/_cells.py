"""Finished cells on disk, so that a run that stops loses only the cells under way."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from mbr_regret._core.statistics import Tally
from mbr_regret._core.types import Values
from mbr_regret.experiments._storage._folder import read_record, write_record
from mbr_regret.simulate._internal import Cell, Evidence, Outcome, run_cells


def digest(value: object) -> str:
    """A short name for a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


def setting_key(columns: Values) -> Values:
    """What names a setting. Keys that are off stay out, so a new key changes no old name."""
    return {key: value for key, value in columns.items() if value is not None}


@dataclass(frozen=True)
class CellStore:
    """The cells of the run in `folder`, each named by its setting's columns and its replicate."""

    folder: Path
    deltas: Sequence[float]

    def path(self, columns: Values, replicate: int) -> Path:
        name = digest([setting_key(columns), sorted(self.deltas)])
        return self.folder / "cells" / f"{name}-{replicate}.json"

    def load(self, columns: Values, replicate: int) -> Outcome | None:
        """A cell's outcome, or None if it is missing or damaged."""
        record = read_record(self.path(columns, replicate))
        if record is None or record.pop("checksum", None) != digest(record):
            return None
        regret = Tally(np.array(record["regrets"], float), np.array(record["counts"], np.int64))
        evidence = [Evidence(**item) for item in record["evidence"]]
        return Outcome(regret, record["max_regret"], record["distances"], evidence)

    def _save(self, cell: Cell, outcome: Outcome) -> None:
        record = {
            "regrets": outcome.regret.values.tolist(),
            "counts": outcome.regret.counts.tolist(),
            "max_regret": outcome.max_regret,
            "distances": outcome.distances,
            "evidence": [asdict(item) for item in outcome.evidence],
        }
        path = self.path(cell.setting.columns(), cell.replicate)
        write_record(path, {"checksum": digest(record), **record})

    def missing(self, cells: Sequence[Cell]) -> list[Cell]:
        """The cells that still have to be run."""
        return [c for c in cells if self.load(c.setting.columns(), c.replicate) is None]

    def fill(
        self, cells: Sequence[Cell], threads: int, advance: Callable[[float], None] | None = None
    ) -> None:
        """Run these cells, storing each as it ends."""
        for cell, outcome in run_cells(cells, self.deltas, threads, advance=advance):
            self._save(cell, outcome)
