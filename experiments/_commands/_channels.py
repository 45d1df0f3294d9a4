"""The `channels` command."""

import shlex
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from mbr_regret._core import Values
from mbr_regret._core.options import select
from mbr_regret.experiments._cli._command import FIGURE_WIDTH, OUT, Command, figure_width, typed
from mbr_regret.experiments._cli._console import emit, progress, say, show_files, show_table
from mbr_regret.experiments._cli._multirun import Finished, Job, job_by_job
from mbr_regret.experiments._commands._channel_inputs import INPUT_KEYS, SETTING_KEYS, Run, runs_of
from mbr_regret.experiments._commands._corpus import CORPUS_KEYS, INPUT_DIGEST, Corpus, fingerprints
from mbr_regret.experiments._storage._files import (
    for_spreadsheets,
    write,
    write_figures,
    write_record,
    write_table,
)
from mbr_regret.experiments._storage._progress import Progress
from mbr_regret.figures import channels_report
from mbr_regret.figures._internal import channel_figures, verdict
from mbr_regret.pools import ChannelStudy, Pool, Scored, channel_agreement
from mbr_regret.pools._internal import ChannelSettings, channels_resumably, make_metric
from mbr_regret.simulate._internal import TERMS, weights_text

_SUMMARISED = ("metric", "sources", "test_sources", "plain", "tuned", "tuned_gain")


def _study(run: Run, settings: ChannelSettings, folder: Path) -> ChannelStudy:
    """Run the grid search of one run, under a progress bar."""
    corpora = [corpus for corpus in (run.corpus, run.test) if corpus is not None]
    with progress("Searching", sum(len(corpus.sizes) for corpus in corpora)) as advance:

        def stream(corpus: Corpus) -> Iterator[Pool | Scored]:
            for source in corpus.read():
                yield source
                advance(1)

        utility, tokenize = run.utility or CORPUS_KEYS["utility"].default, run.keys["tokenize"]
        test = None if run.test is None else stream(run.test)
        keep = Progress(folder, run.name, fingerprints(run.utility, run.quality))
        metric = make_metric(run.quality, tokenize)
        return channels_resumably(
            stream(run.corpus), utility, test, metric, tokenize, settings, keep
        )


def _decode_command(run: Run, study: ChannelStudy) -> str:
    """Return the `decode` command line that applies the recommended weights."""
    keys = {key: value for key, value in run.keys.items() if value != CORPUS_KEYS[key].default}
    if study.recommended is not None:
        keys["weights"] = weights_text(study.recommended)
        for key in ("reading", "root", "negative"):
            if (value := getattr(study.settings, key)) != SETTING_KEYS[key].default:
                keys[key] = value
    return shlex.join(["mbr-regret", "decode", *(f"{k}={typed(v)}" for k, v in keys.items())])


def _summary(name: str, study: ChannelStudy, command: str) -> Values:
    """Return a run's entry in summary.json."""
    return {
        "run": name,
        **{field: getattr(study, field) for field in _SUMMARISED},
        "held_out": study.held_out._asdict(),
        "recommended": study.recommended,
        "command": command,
        "notes": study.notes,
    }


def _stacked(studies: dict[str, ChannelStudy], part: str) -> pd.DataFrame:
    """Return the table `part` of all studies, with a column that names the run."""
    tables = [getattr(s, part).assign(run=name) for name, s in studies.items()]
    return for_spreadsheets(pd.concat(tables, ignore_index=True))


def _show(name: str, study: ChannelStudy, command: str) -> None:
    say(f"{name}: {study.metric} at {len(study.table):,} points, on {study.sources:,} sources\n")
    numbers = study.baselines.select_dtypes("number").map("{:.2f}".format)
    show_table(study.baselines[["method"]].join(numbers))
    say("\n" + " ".join(verdict(study)))
    emit(f"  {command}\n")


def _prepare(values: Values) -> Job:
    settings, width = select(ChannelSettings, values), figure_width(values)
    runs = runs_of(values, settings)
    corpora = dict.fromkeys(c for run in runs for c in (run.corpus, run.test) if c is not None)

    def work(folder: Path) -> Finished:
        for corpus in corpora:
            corpus.announce()
        studies, commands = dict[str, ChannelStudy](), dict[str, str]()
        for run in runs:
            study = studies[run.name] = _study(run, settings, folder)
            commands[run.name] = _decode_command(run, study)
        tables = {part: _stacked(studies, part) for part in ("trends", "importance", "baselines")}
        if len(studies) > 1:
            pairs = channel_agreement(studies)
            tables["agreement"] = for_spreadsheets(pairs)
        for name, table in tables.items():
            write_table(folder / f"{name}.csv", table)
        summaries = [_summary(name, study, commands[name]) for name, study in studies.items()]
        write_record(folder / "summary.json", {"runs": summaries}, indent=2)
        pictures = write_figures(folder, channel_figures(studies, width), pdf=bool(width))
        write(folder / "report.html", channels_report(studies, commands, pictures))

        def show() -> None:
            for name, study in studies.items():
                _show(name, study, commands[name])
            if len(studies) > 1:
                say("Correlation of each weight's trend, and of the whole grid:\n")
                once = pairs[pairs["first"] < pairs["second"]]
                show_table(once[["first", "second", *TERMS, "grid"]].round(2))
            for note in dict.fromkeys(note for study in studies.values() for note in study.notes):
                say(f"Warning: {note}")
            csv_names = (f"{name}.csv" for name in ("results", *tables))
            show_files(folder, "report.html", *csv_names, "summary.json", "figures (.png)")

        return Finished(_stacked(studies, "table"), show)

    inputs = {key: values[key] for key in INPUT_KEYS}
    inputs |= fingerprints(*(each for run in runs for each in (run.utility, run.quality)))
    return inputs | asdict(settings) | {INPUT_DIGEST: [c.digest for c in corpora]}, work


COMMAND = Command(
    {**INPUT_KEYS, **SETTING_KEYS, "figure_width": FIGURE_WIDTH, "out": OUT},
    ("pool", "references", "test_pool", "utility", "grid", "out"),
    "pool=dev.jsonl test_pool=test.jsonl 'utility=[chrf,bleu]'",
    job_by_job(_prepare),
)
