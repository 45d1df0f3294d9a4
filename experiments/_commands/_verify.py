"""The `verify` command."""

import hashlib
import io
import itertools
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

import pandas as pd

from mbr_regret._core import InputError, Values
from mbr_regret._core.files import file_stem, user_path
from mbr_regret._core.options import Option, options_of, select
from mbr_regret._core.parallel import thread_count
from mbr_regret.bounds._internal import OBSERVATION2, NamedClaim, find_listed, without_repeats
from mbr_regret.experiments._cli._claims import CLAIM, formula_records, typed_names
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
from mbr_regret.experiments._storage._files import for_spreadsheets, write, write_figures
from mbr_regret.experiments._storage._progress import Progress
from mbr_regret.experiments._verification._case import Case, Proposition
from mbr_regret.experiments._verification._counterexample import (
    AnyCase,
    as_example,
    read_case,
    try_example,
)
from mbr_regret.experiments._verification._procedure import Procedure
from mbr_regret.experiments._verification._rows import to_table, verdict_row
from mbr_regret.experiments._verification._verdict import (
    FALSE_REFUTATION,
    NAMES,
    check_procedure,
    covers,
    verdicts,
)
from mbr_regret.figures._internal import (
    closeness_figure,
    explanations,
    headline,
    overview,
    verify_report,
)
from mbr_regret.simulate import Problem, load_problem
from mbr_regret.simulate._internal import write_problem

_MOST_EXPLAINED = 8  # claims whose sentences are printed as well as written to the report


def _prepare(values: Values) -> tuple[Values, Callable[[Path], Finished]]:
    procedure, width = select(Procedure, values), figure_width(values)
    given = find_listed("claim", typed_names("claim", values["claim"] or NAMES))
    claims = without_repeats("claim", [named for named in given if named])
    by_name = {named.claim.name if named else OBSERVATION2: named for named in given}
    listed = list(by_name.values())
    workers = thread_count(values["threads"])
    case = values["problem"] and read_case(user_path(values["problem"]))[0]
    paths = typed_list("problems", values["problems"]) if values["problems"] else []
    problems = [load_problem(path) for path in paths]
    check_procedure(listed, procedure, problems)

    replayed = _replay(case, claims, procedure) if case else None
    triples = itertools.product(listed, procedure.candidates, procedure.delta)
    applies = any(not named or covers(named.claim, c, d) for named, c, d in triples)
    if not applies or replayed == []:
        raise InputError("None of these claims applies to these candidates or this problem.")

    def tried(folder: Path) -> Iterator[Values]:
        """Yield the rows of every claim. Each claim's are stored, so that the run can resume."""
        keep = Progress(folder)
        start = len(list(itertools.takewhile(keep.stored, by_name)))
        with progress("Trying claims", len(listed) - start) as advance:
            rest = verdicts(listed, procedure, problems, workers, start, advance)
            for place, name in enumerate(by_name):
                found = next(rest) if place >= start else []
                yield from keep(name, partial(_saved, folder, claims, procedure, found))["rows"]

    def work(folder: Path) -> Finished:
        if replayed is None:
            rows = list(tried(folder))
        else:
            rows = _saved(folder, claims, procedure, replayed)["rows"]
        table = to_table(rows, [named.claim for named in claims]).drop(columns="counterexample")
        # `command` keeps its place before the columns that later releases added.
        table.insert(list(table).index("caveat") + 1, "command", [row["command"] for row in rows])
        figures = [("verdicts", closeness_figure(table, width))]
        (png,) = write_figures(folder, figures, pdf=bool(width)).values()
        statements = {named.claim.name: named.claim.statement for named in claims}
        method = procedure.effort, procedure.trials, FALSE_REFUTATION
        write(folder / "report.html", verify_report(table, statements, *method, png))
        return Finished(for_spreadsheets(table), partial(_show, table, folder))

    files = [*paths, *([values["problem"]] if isinstance(case, Case) else [])]
    digests = [hashlib.sha256(user_path(path).read_bytes()).hexdigest() for path in files]
    settings = {"claim": list(by_name), **asdict(procedure)}
    settings |= settings.pop("own")
    settings["problem"] = asdict(case) if case and not isinstance(case, Case) else None
    return settings | {"problems": digests or None} | formula_records(claims), work


def _show(table: pd.DataFrame, folder: Path) -> None:
    show_table(overview(table))
    say("\nIn brackets: the measured value over the bound on the worst problem.")
    say(headline(table))
    if table["claim"].nunique() <= _MOST_EXPLAINED:
        for paragraph in explanations(table):
            say(f"\n{paragraph}")
    show_files(folder, "report.html", "results.csv", "verdicts.png")


def _replay(case: AnyCase, claims: Sequence[NamedClaim], procedure: Procedure) -> list[Values]:
    """Return the verdicts that this one stored case gives."""
    triples = list(itertools.product(claims, procedure.candidates, procedure.delta))
    alpha = FALSE_REFUTATION / max(len(triples), 1)
    rows = []
    for named, candidates, delta in triples:
        proposition = Proposition(named.claim, candidates, delta)
        example = as_example(proposition, case, procedure.trials, procedure.seed, alpha)
        for tested in try_example(example):
            rows.append(verdict_row(proposition, tested) | {"cases_tried": 1})
    return rows


def _saved(
    folder: Path, claims: Sequence[NamedClaim], procedure: Procedure, rows: list[Values]
) -> Values:
    """Return the rows as JSON values, with each refutation's problem replaced by its file."""
    addresses = {named.claim.name: named.address for named in claims}
    for row in rows:
        row["command"] = None
        if example := row.pop("counterexample", None):
            stem = f"problems/{file_stem(row['claim'])}-{row['candidates']}-{row['delta']!r}"
            example.save(file := folder / f"{stem}.json")
            row["command"] = _replay_command(row, file, addresses[row["claim"]], procedure)
            if isinstance(row["problem"], Problem):
                write_problem(row["problem"], buffer := io.BytesIO())
                write(folder / f"{stem}.npz", buffer.getvalue())
            row["problem"] = stem + (".npz" if isinstance(row["problem"], Problem) else ".json")
    return {"rows": rows}


def _replay_command(row: Values, file: Path, address: str, procedure: Procedure) -> str:
    keys: Values = {"problem": file.absolute(), "claim": address}
    keys |= {"candidates": row["candidates"], "delta": repr(row["delta"])}
    if row["method"] == "trials":
        keys |= {"trials": procedure.trials, "seed": procedure.seed}
    return shlex.join(["mbr-regret", "verify", *(f"{key}={value}" for key, value in keys.items())])


_KEYS = {
    "claim": CLAIM,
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
    "claim=[theorem1,mine.py:my_bound] effort=2",
    job_by_job(_prepare),
)
