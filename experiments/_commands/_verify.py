"""The `verify` command."""

import io
import itertools
import shlex
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from mbr_regret._core import InputError, Values
from mbr_regret._core.checks import distinct, one_of
from mbr_regret._core.files import user_path
from mbr_regret._core.options import Option, from_keys, options_of, select
from mbr_regret._core.parallel import thread_count
from mbr_regret._core.seeds import generator
from mbr_regret.bounds import CLAIMS
from mbr_regret.experiments._cli._command import OUT, THREADS, Command
from mbr_regret.experiments._cli._console import progress, say, show_files, show_table
from mbr_regret.experiments._cli._multirun import job_by_job
from mbr_regret.experiments._storage._files import read_record, write, write_record
from mbr_regret.experiments._verification._case import Proposition
from mbr_regret.experiments._verification._closed_forms import CLOSED_FORMS, ClosedForm
from mbr_regret.experiments._verification._verdict import (
    FALSE_REFUTATION,
    NAMES,
    SETTING_COLUMNS,
    ConfirmedCase,
    Procedure,
    covers,
    to_table,
    verdict_row,
    verdicts,
)
from mbr_regret.figures._internal import headline, overview, verify_report
from mbr_regret.simulate._internal import write_problem

_REPLAY_REFERENCES = 2 * 10**9  # in all the trials of a replay: some seconds


def _prepare(values: Values) -> tuple[Values, Callable[[Path], pd.DataFrame]]:
    procedure = select(Procedure, values)
    claims = distinct("claim", values["claim"] or NAMES, one_of(NAMES))
    workers = thread_count(values["threads"])
    member = values["problem"] and _read_member(user_path(values["problem"]))

    replayed = _replay(member, claims, procedure) if member else None
    pairs = itertools.product(claims, procedure.candidates)
    applies = any(name not in CLAIMS or covers(CLAIMS[name], chosen) for name, chosen in pairs)
    if not applies or (replayed is not None and replayed.empty):
        raise InputError("None of these claims applies to these candidates or this problem.")

    def work(folder: Path) -> pd.DataFrame:
        with progress("Trying claims", len(claims)) as advance:
            table = verdicts(claims, procedure, workers, advance) if replayed is None else replayed
        saved = [
            _save(folder, {str(k): v for k, v in row.items()}) for row in table.to_dict("records")
        ]
        table[["problem", "command"]] = pd.DataFrame(saved)
        page = verify_report(table, procedure.effort, procedure.trials, FALSE_REFUTATION)
        write(folder / "report.html", page)
        show_table(overview(table))
        say("\nIn brackets: the measured value over the bound on the worst problem.")
        say(headline(table))
        show_files(folder, "report.html", "results.csv")
        return table

    return {"claim": claims, **asdict(procedure), "problem": member and asdict(member)}, work


def _read_member(path: Path) -> ClosedForm:
    """Return the closed-form problem that `_save` wrote to this file."""
    record = read_record(path) if path.is_file() else None
    if record is None or str(record.get("family")) not in CLOSED_FORMS:
        raise InputError(
            f"problem={path} is not a .json file of a closed-form problem, as verify writes. "
            "An .npz problem is replayed by simulate world=file."
        )
    family = CLOSED_FORMS[record.pop("family")]
    return from_keys(family, record)


def _replay(member: ClosedForm, claims: tuple[str, ...], procedure: Procedure) -> pd.DataFrame:
    """Return the verdicts that this one closed-form problem gives."""
    propositions = [
        Proposition(CLAIMS[name], candidates, delta)
        for name in claims
        for candidates in procedure.candidates
        for delta in procedure.delta
        if name in CLAIMS
    ]
    alpha = FALSE_REFUTATION / max(len(propositions), 1)
    test = (procedure.trials, generator("replay", procedure.seed), alpha)
    found = ((proposition, member.assess(proposition, *test)) for proposition in propositions)
    return to_table(
        [verdict_row(p, [ConfirmedCase(member, f)]) | {"cases_tried": 1} for p, f in found if f]
    )


def _save(folder: Path, row: Values) -> tuple[str | None, str | None]:
    """Write a refutation's problem. Return its path within the folder, and its replay command."""
    if row["verdict"] != "refuted" or pd.isna(row["problem"]):
        return None, None
    stem = f"problems/{row['claim']}-{row['candidates']}-{row['delta']!r}"
    keys = [f"candidates={row['candidates']}", f"delta={row['delta']!r}"]
    if isinstance(row["problem"], ClosedForm):
        name = f"{stem}.json"
        write_record(folder / name, {"family": row["case"], **asdict(row["problem"])}, indent=2)
        words = ["verify", f"problem={(folder / name).absolute()}", f"claim={row['claim']}"]
        words += [f"trials={row['trials']}"] if pd.notna(row["trials"]) else []
    else:
        name = f"{stem}.npz"
        write_problem(row["problem"], buffer := io.BytesIO())
        write(folder / name, buffer.getvalue())
        trials = min(40_000, _REPLAY_REFERENCES // row["n"])
        words = ["simulate", "world=file", f"world.path={(folder / name).absolute()}"]
        words += [f"{key}={row[key]}" for key in SETTING_COLUMNS if pd.notna(row[key])]
        words += [f"decoder={CLAIMS[row['claim']].decoder}", f"trials={trials}"]
    return name, shlex.join(["mbr-regret", *words, *keys])


_KEYS = {
    "claim": Option(None, None, "the name of a claim, or a list of them (all claims)"),
    **options_of(Procedure),
    "problem": Option(
        None,
        None,
        "replay this saved .json problem instead of searching",
        "Procedure",
        verbatim=True,
    ),
    "threads": THREADS,
    "out": OUT,
}
COMMAND = Command(
    _KEYS,
    ("claim", "delta", "candidates", "effort", "out"),
    "claim=[theorem1,kernel_sharp] effort=2",
    job_by_job(_prepare),
)
