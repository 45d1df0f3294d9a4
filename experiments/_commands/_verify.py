"""The `verify` command."""

import hashlib
import io
import itertools
import shlex
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path

import pandas as pd

from mbr_regret._core import InputError, Values
from mbr_regret._core.checks import distinct, one_of
from mbr_regret._core.files import user_path
from mbr_regret._core.options import Option, options_of, select
from mbr_regret._core.parallel import thread_count
from mbr_regret.bounds import CLAIMS
from mbr_regret.experiments._cli._command import (
    FIGURE_WIDTH,
    OUT,
    THREADS,
    Command,
    figure_width,
    typed_list,
)
from mbr_regret.experiments._cli._console import progress, say, show_files, show_table
from mbr_regret.experiments._cli._multirun import Finished, job_by_job
from mbr_regret.experiments._storage._files import write, write_figures
from mbr_regret.experiments._storage._progress import Progress
from mbr_regret.experiments._verification._case import Case, Proposition
from mbr_regret.experiments._verification._counterexample import (
    SETTING_COLUMNS,
    ClosedForm,
    read_case,
    to_table,
    try_case,
    verdict_row,
)
from mbr_regret.experiments._verification._verdict import (
    FALSE_REFUTATION,
    NAMES,
    Procedure,
    covers,
    verdicts,
)
from mbr_regret.figures._internal import closeness_figure, headline, overview, verify_report
from mbr_regret.simulate import load_problem
from mbr_regret.simulate._internal import write_problem

_REPLAY_REFERENCES = 2 * 10**9  # in all the trials of a replay: some seconds


def _prepare(values: Values) -> tuple[Values, Callable[[Path], Finished]]:
    procedure, width = select(Procedure, values), figure_width(values)
    claims = distinct("claim", values["claim"] or NAMES, one_of(NAMES))
    workers = thread_count(values["threads"])
    member = values["problem"] and read_case(user_path(values["problem"]))[0]
    paths = typed_list("problems", values["problems"]) if values["problems"] else []
    problems = [load_problem(path) for path in paths]

    replayed = _replay(member, claims, procedure) if member else None
    pairs = itertools.product(claims, procedure.candidates, procedure.delta)
    applies = any(name not in CLAIMS or covers(CLAIMS[name], c, d) for name, c, d in pairs)
    if not applies or replayed == []:
        raise InputError("None of these claims applies to these candidates or this problem.")

    def tried(folder: Path) -> Iterator[Values]:
        """Yield the rows of every claim. Each claim's are stored, so that the run can resume."""
        keep = Progress(folder)
        start = len(list(itertools.takewhile(keep.stored, claims)))
        rest = verdicts(claims, procedure, problems, workers, start)
        with progress("Trying claims", len(claims)) as advance:
            for place, name in enumerate(claims):
                found = next(rest) if place >= start else []
                yield from keep(name, partial(_saved, folder, found))["rows"]
                advance(1)

    def work(folder: Path) -> Finished:
        rows = list(tried(folder)) if replayed is None else _saved(folder, replayed)["rows"]
        table = to_table(rows).drop(columns="counterexample")
        table["command"] = [row["command"] for row in rows]
        figures = [("verdicts", closeness_figure(table, width))]
        (png,) = write_figures(folder, figures, pdf=bool(width)).values()
        page = verify_report(table, procedure.effort, procedure.trials, FALSE_REFUTATION, png)
        write(folder / "report.html", page)

        def show() -> None:
            show_table(overview(table))
            say("\nIn brackets: the measured value over the bound on the worst problem.")
            say(headline(table))
            show_files(folder, "report.html", "results.csv", "verdicts.png")

        return Finished(table, show)

    stored = {"problem": member and (asdict(member) if not isinstance(member, Case) else None)}
    files = [*paths, *([values["problem"]] if isinstance(member, Case) else [])]
    digests = [hashlib.sha256(user_path(path).read_bytes()).hexdigest() for path in files]
    return {"claim": claims, **asdict(procedure), **stored, "problems": digests or None}, work


def _replay(
    member: Case | ClosedForm, claims: tuple[str, ...], procedure: Procedure
) -> list[Values]:
    """Return the verdicts that this one stored case gives."""
    propositions = [
        Proposition(CLAIMS[name], candidates, delta)
        for name in claims
        for candidates in procedure.candidates
        for delta in procedure.delta
        if name in CLAIMS
    ]
    alpha = FALSE_REFUTATION / max(len(propositions), 1)
    found = (
        (p, try_case(p, member, procedure.trials, procedure.seed, alpha)) for p in propositions
    )
    return [verdict_row(p, f) | {"cases_tried": 1} for p, f in found if f]


def _saved(folder: Path, rows: list[Values]) -> Values:
    """Return the rows as JSON values, with each refutation's problem replaced by its file."""
    for row in rows:
        row["problem"], row["command"] = _save(folder, row)
        row.pop("counterexample", None)
    return {"rows": rows}


def _save(folder: Path, row: Values) -> tuple[str | None, str | None]:
    """Write a refutation's problem. Return its path within the folder, and its replay command."""
    if row["verdict"] != "refuted" or row.get("problem") is None:
        return None, None
    stem = f"problems/{row['claim']}-{row['candidates']}-{row['delta']!r}"
    keys = [f"candidates={row['candidates']}", f"delta={row['delta']!r}"]
    row["counterexample"].save(folder / f"{stem}.json")
    if isinstance(row["problem"], ClosedForm):
        name = f"{stem}.json"
        words = ["verify", f"problem={(folder / name).absolute()}", f"claim={row['claim']}"]
        words += [f"trials={row['trials']}"] if pd.notna(row.get("trials")) else []
    else:
        name = f"{stem}.npz"
        write_problem(row["problem"], buffer := io.BytesIO())
        write(folder / name, buffer.getvalue())
        trials = min(40_000, _REPLAY_REFERENCES // row["n"])
        words = ["simulate", "world=file", f"world.path={(folder / name).absolute()}"]
        words += [f"{key}={row[key]}" for key in SETTING_COLUMNS if pd.notna(row.get(key))]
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
    "problems": Option(
        None,
        None,
        "your own .npz problem, or a list of them, to try as well",
        "Procedure",
        verbatim=True,
    ),
    "threads": THREADS,
    "figure_width": FIGURE_WIDTH,
    "out": OUT,
}
COMMAND = Command(
    _KEYS,
    ("claim", "delta", "candidates", "effort", "out"),
    "claim=[theorem1,kernel_sharp] effort=2",
    job_by_job(_prepare),
)
