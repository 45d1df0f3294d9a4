"""From stored cells to a table and plots, which is how `simulate` and `gather` end."""

from pathlib import Path

import pandas as pd

from mbr_regret._core import RunError, first_line
from mbr_regret.experiments._cli._console import show_files
from mbr_regret.experiments._storage._files import write_figures, write_table
from mbr_regret.experiments._storage._summaries import summarise, telling_keys
from mbr_regret.experiments._sweep._jobs import Plan
from mbr_regret.experiments._sweep._summary import show_summary
from mbr_regret.simulate._internal import tabulate

_MOST_NAMED = 20


def gather(plan: Plan, out: Path) -> None:
    """Write what the finished jobs give, then fail if any job is not finished."""
    varied = (key for key, value in summarise(plan.jobs).items() if isinstance(value, list))
    swept, done, unfinished = telling_keys(plan.jobs, varied), [], []
    for job, columns in enumerate(plan.jobs):
        outcomes = [plan.outcome(job, r) for r in range(columns["replicates"])]
        if None in outcomes:
            unfinished.append(job)
        else:
            done += [(columns, r, outcome) for r, outcome in enumerate(outcomes) if outcome]
    if done:
        table = tabulate(done, plan.deltas)
        write_table(out / "results.csv", table)
        names = ["results.csv"]
        if (table["replicates"] > 1).any():
            write_table(out / "replicates.csv", tabulate(done, plan.deltas, per_replicate=True))
            names.append("replicates.csv")
        swept_here = [key for key in swept if key in table and table[key].nunique(dropna=False) > 1]
        show_summary(table, swept_here)
        show_files(out, *names, *_plot(table, swept_here, out))
    if unfinished:
        lines = [_describe(plan, job, swept) for job in unfinished[:_MOST_NAMED]]
        if len(unfinished) > _MOST_NAMED:
            lines.append(f"  and {len(unfinished) - _MOST_NAMED} more")
        raise RunError(
            f"{len(unfinished)} of {len(plan.jobs)} jobs are not in the table. "
            "Run the same simulate command again to finish them.\n" + "\n".join(lines)
        )


def _describe(plan: Plan, job: int, swept: list[str]) -> str:
    name = " ".join([f"job {job}", *(f"{key}={plan.jobs[job].get(key)}" for key in swept)])
    if not plan.failure(job).exists():
        return f"  {name}: missing"
    message = first_line(plan.failure(job).read_text(encoding="utf-8", errors="replace"))
    return f"  {name}: failed: {message}"


def _plot(table: pd.DataFrame, swept: list[str], out: Path) -> list[str]:
    from mbr_regret.figures._internal import sweep_figures

    return [f"{name}.png" for name in write_figures(out, sweep_figures(table, swept))]
