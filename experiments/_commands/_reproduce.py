"""The `reproduce` command."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from mbr_regret.experiments._command import OUT, THREADS, Command, RunError, Values, keys_of
from mbr_regret.experiments._commands import _captions as captions
from mbr_regret.experiments._console import progress, say, show_files
from mbr_regret.experiments._folder import write, write_table
from mbr_regret.experiments._multirun import job_by_job
from mbr_regret.experiments._studies._paper import Paper, experiments, paper_cells, paper_tables
from mbr_regret.experiments._sweep._cells import CellStore
from mbr_regret.figures._paper import bound_figure, comparison_figure, crossover_figure
from mbr_regret.figures._report import Section, report_html, settings_section
from mbr_regret.figures._style import render
from mbr_regret.simulate import World
from mbr_regret.simulate._evidence import Outcome
from mbr_regret.simulate._run import Cell, thread_count

_PAPER_KEYS = keys_of(Paper)
_WORLD_KEYS = {k: entry for k, entry in keys_of(World, "world.").items() if k != "world.family"}
_NUMBERS = ["claim", "bound", "regret_mean", "regret_mean_se", "regret_quantile", "tightness"]


def _prepare(values: Values) -> tuple[Values, Callable[[Path], pd.DataFrame]]:
    paper = Paper(**{key: values[key] for key in _PAPER_KEYS})
    world = asdict(World(**{key.removeprefix("world."): values[key] for key in _WORLD_KEYS}))
    del world["family"]
    threads = thread_count(values["threads"])
    cells = paper_cells(paper, world, threads)
    settings = asdict(paper) | {f"world.{key}": value for key, value in world.items()}

    def work(folder: Path) -> pd.DataFrame:
        store = CellStore(folder, paper.delta)
        missing = store.missing(cells)
        with progress("Reproducing", len(missing)) as advance:
            store.fill(missing, threads, advance)

        def outcome(cell: Cell) -> Outcome:
            if found := store.load(cell.setting.columns(), cell.replicate):
                return found
            raise RunError(f"A cell has vanished from {folder}. Run the command again.")

        tables = paper_tables(paper, world, outcome)
        sections = [_publish(folder, paper, world, *numbered) for numbered in tables.items()]
        sections.append(settings_section(settings))
        title = "The figures of “Theoretical Guarantees for Minimum Bayes Risk Decoding”"
        lead = _lead(paper, world, tables)
        write(folder / "report.html", report_html(title, lead, sections))
        say(lead[0])
        show_files(folder, "report.html", "figure1 to figure5 (.png, .pdf, .csv)", "results.csv")
        stacked = pd.concat({n: tables[n] for n in (2, 3, 4, 5, 1)}, names=["figure"])
        return stacked.reset_index("figure").sort_values("figure", kind="stable").convert_dtypes()

    return settings, work


def _publish(
    folder: Path, paper: Paper, world: Values, number: int, table: pd.DataFrame
) -> Section:
    """Write one figure's files, and return its part of the report."""
    utility = f"{paper.figure45_world} utility"
    title = (
        f"Figure {number}: "
        + {
            1: f"where the MBR bound is below the MAP bound (d = {paper.d})",
            2: f"MBR and MAP against n (|D| = {paper.dataset_size:,})",
            3: f"Theorem 1 against |D| (n = {paper.n:,}, embedding utility)",
            4: f"Theorem 2 against n (|D| = {paper.dataset_size:,}, {utility})",
            5: f"Theorem 2 against |D| (n = {paper.n:,}, {utility})",
        }[number]
    )
    if number == 1:
        figure, text, numbers = (
            crossover_figure(table, title),
            captions.crossover_caption(table),
            table,
        )
    else:
        x = experiments(paper, world)[number].x
        numbers = table[[x, "delta", "decoder", *_NUMBERS, "vacuous"]]
        if number == 2:
            figure, text = comparison_figure(table, title), captions.comparison_caption(table)
        else:
            figure, text = bound_figure(table, title, x), captions.bound_caption(table, x)
    png = render(figure, "png")
    write(folder / f"figure{number}.png", png)
    write(folder / f"figure{number}.pdf", render(figure, "pdf"))
    write_table(folder / f"figure{number}.csv", table)
    return Section(title, text, png, numbers, folded=True)


def _lead(paper: Paper, world: Values, tables: dict[int, pd.DataFrame]) -> list[str]:
    rows = pd.concat([tables[number] for number in (3, 4, 5)]).query("family == 'published'")
    ratios = rows["tightness"].dropna()
    size = f"are {captions.span(ratios)} times the measured quantile, " if len(ratios) else ""
    return [
        f"In Figures 3 to 5 the paper's bounds {size}are violated at "
        f"{(rows['verdict'] == 'violated').sum()} of {len(rows)} points, and are vacuous at "
        f"{rows['vacuous'].sum()} of them. Their assumptions are met at "
        f"{rows['assumptions_met'].sum()} points.",
        "The paper is by Ichihara, Jinnai, Ariu, Morimura and Uchibe (arXiv:2502.12685). These "
        "figures follow its captions and Appendix M. Its images and code were not available to "
        "us, so what the appendix leaves open is our choice, listed under Settings.",
        f"Each point has {paper.trials:,} trials in each of {paper.replicates} draws of a world "
        f"with {world['size']:,} hypotheses. Lines pool the draws, and bands span them (with one "
        "draw, bands are 95% intervals). A bound speaks of the (1 − δ) quantile of regret, and is "
        "vacuous when no output at all has a larger regret. Passing on these friendly problems "
        "does not prove a theorem.",
    ]


COMMAND = Command(
    {**_PAPER_KEYS, **_WORLD_KEYS, "threads": THREADS, "out": OUT},
    "out=paper",
    job_by_job(_prepare),
)
