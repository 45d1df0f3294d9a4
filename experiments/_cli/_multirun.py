"""`--multirun` for commands whose jobs are whole runs: a folder each, and one table."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from mbr_regret._core import InputError, Values
from mbr_regret.experiments._cli._command import Invocation
from mbr_regret.experiments._cli._console import show_files
from mbr_regret.experiments._storage._files import write_table
from mbr_regret.experiments._storage._folder import reserve, summarise

# The settings for run.json, and the work, which fills a folder and returns the table of results.
Job = tuple[Values, Callable[[Path], pd.DataFrame]]


def job_by_job(prepare: Callable[[Values], Job]) -> Callable[[Invocation], None]:
    """Return a command's `run`, which checks all jobs with `prepare` and then runs each in turn."""

    def run(invocation: Invocation) -> None:
        if invocation.launcher:
            raise InputError(f"{invocation.name} runs in one process; launchers are for simulate.")
        jobs = [prepare(values) for values in invocation.jobs]
        summary = summarise([settings for settings, _ in jobs])
        with reserve(invocation.out, invocation, summary) as folder:
            if len(jobs) == 1:
                write_table(folder / "results.csv", jobs[0][1](folder))
                return
            tables = []
            for number, (settings, work) in enumerate(jobs):
                with reserve(folder / f"job{number}", invocation, settings) as own:
                    if not (own / "results.csv").exists():
                        write_table(own / "results.csv", work(own))
                    table = pd.read_csv(own / "results.csv", dtype=str, keep_default_na=False)
                swept = {k: v for k, v in settings.items() if v != summary[k] and k not in table}
                tables.append(table.assign(job=number, **{k: str(v) for k, v in swept.items()}))
            write_table(folder / "results.csv", pd.concat(tables))
            show_files(folder, "results.csv with the rows of every job")

    return run
