"""A simulation's plan, which has a job for each setting, and the settings that keys describe."""

import hashlib
import operator
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

from mbr_regret._core import InputError, RunError, Values, first_line
from mbr_regret._core.checks import one_of
from mbr_regret._core.files import user_path
from mbr_regret._core.options import Option
from mbr_regret.bounds import CLAIMS, Claim
from mbr_regret.bounds._internal import unchanged_claim
from mbr_regret.experiments._cli._command import DELTAS
from mbr_regret.experiments._storage._files import read_record, write_record
from mbr_regret.experiments._storage._folder import summarise, telling_keys
from mbr_regret.experiments._sweep._cells import (
    WORLD_KEYS,
    CellStore,
    ExplainedStore,
    Store,
    StoredCell,
)
from mbr_regret.simulate import Problem, World, load_problem
from mbr_regret.simulate._internal import (
    FAMILIES,
    SETTING_OPTIONS,
    WORLD_OPTIONS,
    Cell,
    Setting,
    combinations,
    completed_outcome,
    grid,
)

_MOST_NAMED = 20  # unfinished jobs that the error lists
WORLD = Option(
    WORLD_OPTIONS["family"].default,
    one_of([*FAMILIES, "file"]),
    f"the family of problems: {', '.join(FAMILIES)} or file",
)


def settings_of(values: Values) -> list[Setting]:
    """Return the settings that the keys of `simulate`, or a setting's own columns, describe."""
    own = {key: value for key, value in values.items() if key.startswith("world")}
    rest = {key: value for key, value in values.items() if key in SETTING_OPTIONS}
    worlds = dict.fromkeys(_world(point) for point in combinations(own))
    return [setting for world in worlds for setting in grid(world, **rest)]


def world_arguments(values: Values) -> Values:
    """Return the `world.*` keys among the values as arguments of `World`."""
    return {key.removeprefix("world."): value for key, value in values.items() if key in WORLD_KEYS}


def _world(values: Values) -> World | Problem:
    family = WORLD.checked("world", values["world"])
    path = values.get("world.path")
    options = world_arguments(values)
    if family != "file":
        if path is not None:
            raise InputError(f"world.path={path} needs world=file.")
        return World(family, **options)
    if path is None:
        raise InputError("world=file needs world.path=FILE.npz.")
    file = user_path(path)
    stamp = (file.stat().st_mtime_ns, file.stat().st_size) if file.is_file() else None
    return _load(str(path), World(**options).seed, stamp)


@lru_cache(maxsize=1)
def _load(path: str, seed: int, stamp: object) -> Problem:
    """Load a problem file. `stamp` is in the cache key, so that a changed file is read again."""
    return load_problem(path, seed=seed)


def file_digests(jobs: list[Values]) -> dict[str, str]:
    """Return the SHA-256 of each problem file, to tell if it changes during a run."""
    digests = {}
    for path in dict.fromkeys(job["world.path"] for job in jobs if "world.path" in job):
        with Path(path).open("rb") as file:
            digests[path] = hashlib.file_digest(file, "sha256").hexdigest()
    return digests


def _is_plan(record: Values) -> bool:
    if set(record) - {"claims", "command"} != {"jobs", "deltas", "files"}:
        return False
    if record.get("command", "simulate") not in ("simulate", "explain"):
        return False
    if not isinstance(record.get("claims", {}), dict):
        return False
    try:
        DELTAS.checked("delta", record["deltas"])
        for job in record["jobs"]:
            SETTING_OPTIONS["replicates"].checked("replicates", operator.index(job["replicates"]))
            hash(tuple(job.values()))  # raises TypeError if a value is a list
    except (InputError, TypeError, KeyError):
        return False
    return bool(record["jobs"]) and isinstance(record["deltas"], list)


@dataclass(frozen=True)
class Plan:
    """What a simulation's folder is to hold. Workers and `gather` read it from plan.json.

    Attributes:
        folder: The folder of the run.
        jobs: The columns of each setting.
        deltas: The failure probabilities, which all jobs share.
        files: The SHA-256 of each problem file, by its path.
        claims: The fingerprint of each chosen claim, by its address. If it is empty, all the
            built-in claims are tried.
        command: `simulate` or `explain`, which decides what a cell holds.
    """

    folder: Path
    jobs: list[Values]
    deltas: list[float]
    files: dict[str, str]
    claims: dict[str, str] = field(default_factory=dict)
    command: str = "simulate"

    @classmethod
    def read(cls, folder: Path) -> "Plan":
        record = read_record(folder / "plan.json")
        if record is None or not _is_plan(record):
            raise InputError(
                f"path={folder} has no readable plan.json, as simulate and explain write."
            )
        return cls(folder, **record)

    def write(self) -> None:
        record = {"jobs": self.jobs, "deltas": self.deltas, "files": self.files}
        if self.command != "simulate":  # earlier releases refuse a plan that has this key
            record["command"] = self.command
        write_record(self.folder / "plan.json", record | {"claims": self.claims})

    def chosen_claims(self) -> list[Claim] | None:
        """Return the claims to try, None for all, or raise if one has changed."""
        return [unchanged_claim(*pair) for pair in self.claims.items()] or None

    @cached_property
    def store(self) -> CellStore:
        return CellStore(self.folder, self.deltas)

    @cached_property
    def explained(self) -> ExplainedStore:
        return ExplainedStore(self.folder, self.deltas)

    @property
    def cells(self) -> Store:
        """The store that the plan's command fills."""
        return self.explained if self.command == "explain" else self.store

    def setting(self, job: int) -> Setting:
        """Return a job's setting, or raise if its problem file has changed."""
        for path, found in file_digests([self.jobs[job]]).items():
            if found != self.files[path]:
                raise InputError(f"{path} has changed since the run began.")
        return settings_of(self.jobs[job])[0]

    def up_to_date(self, job: int, replicate: int, stored: StoredCell) -> StoredCell:
        """Return a cell with the evidence that its release lacked or computed in another way.

        That needs the problem. If its file is gone or has changed, the cell stays as it is.
        """
        outcome = stored.still_valid
        if len(outcome.tried) >= len(self.claims or CLAIMS):
            return stored
        try:
            cell, claims = Cell(self.setting(job), replicate), self.chosen_claims()
            outcome = completed_outcome(cell, outcome, self.deltas, claims)
        except (InputError, OSError):
            return stored
        self.store.announce_outdated(stored)
        return StoredCell(outcome, outdated={})

    def failure(self, job: int) -> Path:
        """Return the file in which a job that fails leaves its message."""
        return self.folder / "failed" / f"job{job}.txt"

    @cached_property
    def swept(self) -> list[str]:
        """The keys that tell the jobs apart."""
        varied = (key for key, value in summarise(self.jobs).items() if isinstance(value, list))
        return telling_keys(self.jobs, varied)

    def raise_if_unfinished(self, unfinished: Sequence[int]) -> None:
        """Fail with a line for each of these jobs, if there are any."""
        if not unfinished:
            return
        lines = [self._describe(job) for job in unfinished[:_MOST_NAMED]]
        if len(unfinished) > _MOST_NAMED:
            lines.append(f"  and {len(unfinished) - _MOST_NAMED} more")
        raise RunError(
            f"{len(unfinished)} of {len(self.jobs)} jobs are not in the table. "
            f"Run the same {self.command} command again to finish them.\n" + "\n".join(lines)
        )

    def _describe(self, job: int) -> str:
        """Return the line that names an unfinished job and says why it is unfinished."""
        name = " ".join([f"job {job}", *(f"{key}={self.jobs[job].get(key)}" for key in self.swept)])
        if not self.failure(job).exists():
            return f"  {name}: missing"
        message = first_line(self.failure(job).read_text(encoding="utf-8", errors="replace"))
        return f"  {name}: failed: {message}"
