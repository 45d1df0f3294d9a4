"""The `reproduce` command."""

from dataclasses import asdict
from pathlib import Path

import pandas as pd

from mbr_regret._core import RunError, Values
from mbr_regret._core.options import options_of, select
from mbr_regret._core.parallel import thread_count
from mbr_regret.experiments._cli._command import FIGURE_WIDTH, OUT, THREADS, Command, figure_width
from mbr_regret.experiments._cli._console import progress, say, show_files
from mbr_regret.experiments._cli._multirun import Job, job_by_job
from mbr_regret.experiments._storage._files import write, write_figures, write_table
from mbr_regret.experiments._studies._paper import Paper, paper_cells, paper_tables
from mbr_regret.experiments._sweep._cells import WORLD_KEYS, CellStore
from mbr_regret.experiments._sweep._jobs import world_arguments
from mbr_regret.figures._internal import paper_figure, paper_lead, paper_report
from mbr_regret.simulate import World
from mbr_regret.simulate._internal import Cell, Outcome, completed_outcome


def _prepare(values: Values) -> Job:
    paper = select(Paper, values)
    world = asdict(World(**world_arguments(values)))
    del world["family"]
    threads = thread_count(values["threads"])
    width = figure_width(values)
    cells = paper_cells(paper, world, threads)
    settings = asdict(paper) | {f"world.{key}": value for key, value in world.items()}

    def work(folder: Path) -> pd.DataFrame:
        store = CellStore(folder, paper.delta)
        missing = store.missing(cells)
        with progress("Reproducing", len(missing)) as advance:
            store.fill(missing, threads, advance)

        def outcome(cell: Cell) -> Outcome:
            if found := store.load(cell.setting.columns(), cell.replicate):
                return completed_outcome(cell, found, paper.delta)
            raise RunError(f"A cell has vanished from {folder}. Run the command again.")

        tables = paper_tables(paper, world, outcome)
        for number, table in tables.items():
            write_table(folder / f"figure{number}.csv", table)
        figures = (
            (f"figure{k}", paper_figure(k, table, settings, width)) for k, table in tables.items()
        )
        pictures = write_figures(folder, figures, pdf=True)
        write(folder / "report.html", paper_report(tables, settings, pictures))
        say(paper_lead(tables, settings)[0])
        show_files(folder, "report.html", "figure1 to figure5 (.png, .pdf, .csv)", "results.csv")
        stacked = pd.concat({n: tables[n] for n in (2, 3, 4, 5, 1)}, names=["figure"])
        return stacked.reset_index("figure").sort_values("figure", kind="stable").convert_dtypes()

    return settings, work


COMMAND = Command(
    {
        **options_of(Paper),
        **WORLD_KEYS,
        "threads": THREADS,
        "figure_width": FIGURE_WIDTH,
        "out": OUT,
    },
    ("out", "trials", "replicates", "candidates", "world.size"),
    "out=paper",
    job_by_job(_prepare),
)
