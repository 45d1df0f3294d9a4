"""The `compare` command."""

import shlex
from pathlib import Path
from typing import Any

import pandas as pd

from mbr_regret._core import Values
from mbr_regret._core.options import options_of, select
from mbr_regret._core.rounding import with_intervals
from mbr_regret.experiments._cli._command import FIGURE_WIDTH, OUT, Command, figure_width, typed
from mbr_regret.experiments._cli._console import emit, say, show_files, show_table
from mbr_regret.experiments._cli._multirun import Finished, Job, job_by_job
from mbr_regret.experiments._commands._corpus import CORPUS_KEYS, Corpus
from mbr_regret.experiments._storage._files import write, write_figures
from mbr_regret.figures._internal import cheapest_choice, compare_figure, compare_report
from mbr_regret.pools import compare
from mbr_regret.pools._internal import CompareSettings


def _decode_command(values: Values, row: "pd.Series[Any]") -> str:
    keys = {k: values[k] for k, entry in CORPUS_KEYS.items() if values[k] != entry.default}
    keys.pop("export", None)  # it would compute the whole matrix
    keys |= {"decoder": row["decoder"]} | ({"budget": row["budget"]} if row["budget"] > 0 else {})
    return shlex.join(["mbr-regret", "decode", *(f"{k}={typed(v)}" for k, v in keys.items())])


def _prepare(values: Values) -> Job:
    width = figure_width(values)
    settings, corpus = select(CompareSettings, values), Corpus(values)

    def work(folder: Path) -> Finished:
        with corpus.streamed(folder, "Comparing") as sources:
            table = compare(sources, corpus.utility, **vars(settings))
        best = table[table["meets_target"]].iloc[0]
        lead = cheapest_choice(best, settings.target, _decode_command(values, best))
        figures = [("compare", compare_figure(table, settings.target, corpus.utility_name, width))]
        (png,) = write_figures(folder, figures, pdf=True).values()
        write(folder / "report.html", compare_report(table, lead, corpus.utility_name, png))

        def show() -> None:
            say(lead[0])
            emit(f"{lead[1]}\n")  # on one line, so that it can be pasted
            shown = ["decoder", "budget", "call_share", "loss", "quality"]
            show_table(with_intervals(table.dropna(axis=1, how="all"), shown))
            files = "report.html", "results.csv", "compare (.png, .pdf)"
            show_files(folder, *files, *corpus.exported)

        return Finished(table, show)

    return corpus.settings | vars(settings), work


COMMAND = Command(
    {**CORPUS_KEYS, **options_of(CompareSettings), "figure_width": FIGURE_WIDTH, "out": OUT},
    ("pool", "num_samples", "references", "utility", "budget", "target", "out"),
    "pool=pools.jsonl target=0.001",
    job_by_job(_prepare),
)
