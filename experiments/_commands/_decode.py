"""The `decode` command."""

from pathlib import Path

import pandas as pd

from mbr_regret._core import Values
from mbr_regret._core.options import options_of, select
from mbr_regret.experiments._cli._command import OUT, Command
from mbr_regret.experiments._cli._console import say, show_files
from mbr_regret.experiments._cli._multirun import Finished, Job, job_by_job
from mbr_regret.experiments._commands._corpus import CORPUS_KEYS, Corpus, require_whole_matrix
from mbr_regret.experiments._commands._decode_text import (
    certificate_statement,
    show_certificates,
    show_picks,
    show_scores,
)
from mbr_regret.experiments._storage._files import (
    for_spreadsheets,
    write,
    write_record,
    write_table,
)
from mbr_regret.experiments._storage._progress import Progress
from mbr_regret.pools import Scored
from mbr_regret.pools._internal import (
    DecodeSettings,
    decode_resumably,
    require_probabilities,
    require_split,
)


def _prepare(values: Values) -> Job:
    given = select(DecodeSettings, values)

    def fits(source: Scored) -> None:
        require_split(given.related(source), given.n, given.holdout)
        if not given.counts_votes(source):
            require_whole_matrix(source)

    corpus = Corpus(values, require_probabilities if given.is_weighted else None, fits)
    settings, identity = corpus.with_quality(given)

    def work(folder: Path) -> Finished:
        with corpus.streamed(folder, "Decoding") as sources:
            result = decode_resumably(
                sources, corpus.utility, settings, Progress(folder, corpus.utility.signature)
            )
        # chrF and BLEU may mean nothing beside a utility of the user's.
        is_own = ":" in values["utility"]
        hidden = [key for key in ("chrf", "bleu") if is_own and key != result.metric]
        ends = [key + end for key in hidden for end in ("", "_low", "_high")]
        table, scores = result.table, result.corpus.drop(columns=ends, errors="ignore")
        picks = table["index"].astype(str) if table["text"].isna().all() else table["text"]
        lines = [" ".join(text.splitlines()) for text in picks]
        write(folder / "selected.txt", "".join(f"{line}\n" for line in lines))
        summary = {"sources": len(table), "quality": result.quality}
        summary |= {"signatures": result.signatures, "notes": corpus.notes + result.notes}
        statement = certificate_statement(result, corpus.utility_name, settings)
        if settings.holdout:
            summary |= {"mean_certificate": result.mean_certificate, "statement": statement}
        if statement:
            scores = scores if len(scores) else pd.DataFrame({"system": [settings.decoder.name]})
            facts = {"rivals": table["rivals"].min(), "delta": settings.delta}
            scores = scores.join(
                pd.DataFrame([facts | {"mean_certificate": result.mean_certificate}])
            )
        write_record(folder / "summary.json", summary, indent=2)
        tables = {"quality.csv": scores, "best.csv": result.best}
        tables = {name: each for name, each in tables.items() if len(each)}
        for name, each in tables.items():
            write_table(folder / name, for_spreadsheets(each))

        def show() -> None:
            show_picks(result, corpus.utility_name)
            show_scores(result, hidden)
            show_certificates(table, settings.delta, statement)
            for note in result.notes:
                say(f"Warning: {note}")
            names = "selected.txt", "results.csv", "summary.json", *tables, *corpus.exported
            show_files(folder, *names)

        return Finished(for_spreadsheets(table), show)

    return identity | vars(given) | corpus.decoder_keys(values, given.decoder), work


COMMAND = Command(
    {**CORPUS_KEYS, **options_of(DecodeSettings), "out": OUT},
    ("pool", "num_samples", "references", "utility", "holdout", "out"),
    "pool=samples.txt num_samples=256 references=refs.txt",
    job_by_job(_prepare),
)
