"""The last step of `simulate` and `gather`: tables, plots and a report of the stored cells."""

from pathlib import Path

import pandas as pd

from mbr_regret._core import InputError, Values
from mbr_regret.experiments._cli._console import say, show_files
from mbr_regret.experiments._storage._files import (
    for_spreadsheets,
    write,
    write_figures,
    write_table,
)
from mbr_regret.experiments._storage._folder import summarise
from mbr_regret.experiments._sweep._cells import StoredCell
from mbr_regret.experiments._sweep._jobs import Plan
from mbr_regret.experiments._sweep._points import Point, points_of
from mbr_regret.experiments._sweep._slopes import slope_table
from mbr_regret.experiments._sweep._terminal import show_summary, warnings_of
from mbr_regret.simulate._internal import Outcome, tabulate


def gather(plan: Plan, out: Path, figure_width: float | None = None) -> None:
    """Write what the finished jobs give, then fail if any job is not finished."""
    finished: dict[int, list[StoredCell]] = {}
    for job, columns in enumerate(plan.jobs):
        stored = [plan.store.read(columns, r) for r in range(columns["replicates"])]
        if None not in stored:
            cells = enumerate(filter(None, stored))
            finished[job] = [plan.up_to_date(job, replicate, cell) for replicate, cell in cells]
    _refuse_mixed_revisions(
        [(plan.jobs[job], cell) for job, cells in finished.items() for cell in cells]
    )

    if finished:
        outcomes = {job: [cell.outcome for cell in cells] for job, cells in finished.items()}
        _write_and_show(plan, outcomes, out, figure_width)
    plan.raise_if_unfinished([job for job in range(len(plan.jobs)) if job not in finished])


def _write_and_show(
    plan: Plan, outcomes: dict[int, list[Outcome]], out: Path, figure_width: float | None
) -> None:
    """Write every file, and print the summary. `outcomes` has each finished job's replicates."""
    from mbr_regret.figures._internal import sweep_figures

    cells = [
        (plan.jobs[job], replicate, outcome)
        for job, replicates in outcomes.items()
        for replicate, outcome in enumerate(replicates)
    ]
    table = tabulate(cells, plan.deltas)
    write_table(out / "results.csv", for_spreadsheets(table))
    names = ["results.csv"]
    if (table["replicates"] > 1).any():
        each = tabulate(cells, plan.deltas, per_replicate=True)
        write_table(out / "replicates.csv", for_spreadsheets(each))
        names.append("replicates.csv")

    points = [
        point
        for job, replicates in outcomes.items()
        for point in points_of(plan.jobs[job], replicates, plan.deltas)
    ]
    varied = [*plan.swept, "delta"] if len(plan.deltas) > 1 else plan.swept
    show_summary(points, varied, claims_are_chosen=bool(plan.claims))
    if plan.claims:
        _note_absent(table, tried=cells[0][2].tried)
    may_lack_claims = not plan.claims or table["claim"].nunique() < len(plan.claims)
    if may_lack_claims and table["wd"].isna().any() and (table["wd_trials"] == 0).any():
        say("With a fresh D, bounds that need WD are left out. wd_trials=100 adds them.")

    plotted = [key for key in plan.swept if key in table and table[key].nunique(dropna=False) > 1]
    figures = sweep_figures(table, plotted, figure_width, "all" if plan.claims else "best")
    pictures = write_figures(out, figures, pdf=bool(figure_width))
    if varied:
        _report_slopes(plan, points, varied, pictures, out)
        names = ["report.html", *names, "slopes.csv"]
    names += [f"{name} (.png, .pdf)" if figure_width else f"{name}.png" for name in pictures]
    show_files(out, *names)


def _report_slopes(
    plan: Plan, points: list[Point], varied: list[str], pictures: dict[str, bytes], out: Path
) -> None:
    """Write slopes.csv and report.html, and print the report's first paragraph."""
    from mbr_regret.figures._internal import sweep_lead, sweep_report

    slopes = slope_table(points, plan.swept)
    write_table(out / "slopes.csv", for_spreadsheets(slopes))

    means = [point.keys | {"regret_mean": point.rows[0]["regret_mean"]} for point in points]
    answers = sweep_lead(slopes, means, varied)
    lead = answers + [text.removeprefix("! ") for text in warnings_of(points, varied)]
    if missing := len(plan.jobs) - len(points) // len(plan.deltas):
        lead.append(f"This leaves out {missing} of the {len(plan.jobs)} jobs, as unfinished.")
    settings = {key: value for key, value in summarise(plan.jobs).items() if value is not None}
    page = sweep_report(slopes, lead, varied, pictures, settings | {"delta": plan.deltas})
    write(out / "report.html", page)
    say(f"\n{answers[0]}")


def _refuse_mixed_revisions(cells: list[tuple[Values, StoredCell]]) -> None:
    """Raise if a method's evidence is still outdated in one cell, and up to date in another."""
    outdated = {
        method.name: (method, columns.get("world.path"))
        for columns, cell in cells
        for method in cell.outdated.values()
    }
    for method, problem_file in outdated.values():
        for columns, cell in cells:
            if method.claims_in(cell.still_valid, columns):
                raise InputError(
                    f"Some cells have an earlier revision of {method.title} than the others. "
                    f"To compute it again, restore {problem_file} as it was when the run began."
                )


def _note_absent(table: pd.DataFrame, tried: list[str]) -> None:
    """Name the chosen claims that have no row."""
    if absent := [name for name in tried if name not in set(table["claim"])]:
        say(
            f"Note: there is no row for {', '.join(absent)}. A claim has one only where the "
            "setting has its decoder and all its inputs, and for a sound claim all its assumptions."
        )
