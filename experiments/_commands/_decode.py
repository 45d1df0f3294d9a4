"""The `decode` command."""

import sys
from pathlib import Path

from mbr_regret._core import Values
from mbr_regret._core.options import options_of, select
from mbr_regret.experiments._cli._command import OUT, Command
from mbr_regret.experiments._cli._console import say, show_files, show_table
from mbr_regret.experiments._cli._multirun import Finished, Job, job_by_job
from mbr_regret.experiments._commands._corpus import CORPUS_KEYS, Corpus
from mbr_regret.experiments._storage._files import for_spreadsheets, write, write_record
from mbr_regret.experiments._storage._progress import Progress
from mbr_regret.pools import Decoding
from mbr_regret.pools._internal import DecodeSettings, decode_resumably, require_probabilities

_SHOWN = 5


def _prepare(values: Values) -> Job:
    settings = select(DecodeSettings, values)
    corpus = Corpus(values, require_probabilities if settings.is_weighted else None)
    options = vars(settings) | corpus.decoder_keys(values, settings.decoder)

    def work(folder: Path) -> Finished:
        with corpus.streamed(folder, "Decoding") as sources:
            result = decode_resumably(
                sources, corpus.utility, settings, Progress(folder, corpus.utility.signature)
            )
        table = result.table
        picks = table["index"].astype(str) if table["text"].isna().all() else table["text"]
        lines = [" ".join(text.splitlines()) for text in picks]
        write(folder / "selected.txt", "".join(f"{line}\n" for line in lines))
        summary = {
            "sources": len(table),
            "quality": result.quality,
            "notes": corpus.notes + result.notes,
        }
        write_record(folder / "summary.json", summary, indent=2)

        def show() -> None:
            _show(result, corpus.utility_name, options["delta"])
            show_files(folder, "selected.txt", "results.csv", "summary.json", *corpus.exported)

        return Finished(for_spreadsheets(table), show)

    return corpus.settings | options, work


def _printable(text: str) -> str:
    """Return a text as one short line in the terminal's encoding, without control characters."""
    line = "".join(letter if letter.isprintable() else " " for letter in text[:200])
    encoding = sys.stdout.encoding or "utf-8"
    line = line.encode(encoding, "replace").decode(encoding)
    return line if len(text) <= 200 else f"{line}..."


def _show(result: Decoding, utility: str, delta: float) -> None:
    table = result.table
    view = table.head(_SHOWN)[["id", "index", "expected_utility", "certificate", "text"]]
    view = view.dropna(axis=1, how="all")
    texts = {name: view[name].map(_printable) for name in view.columns.intersection(["id", "text"])}
    show_table(view.assign(**texts))
    count = f"{len(table):,} source{'s' * (len(table) > 1)}"
    rest = f"; above are the first {_SHOWN}" if len(table) > _SHOWN else ""
    say(f"\nDecoded {count} with {utility}{rest}.")
    if quality := result.quality:
        overlap = "corpus chrF {chrf:.2f}, BLEU {bleu:.2f}"
        scores = "accuracy {accuracy:.3g}" if "accuracy" in quality else overlap
        say(f"Against the references: {scores.format(**quality)}.")
    if "plain_index" in table:
        shares = table.filter(like="share_").median().dropna().rename(lambda k: k.split("_")[1])
        parts = ", ".join(f"{k} {share:.2f}" for k, share in shares.items())
        changed = (table["index"] != table["plain_index"]).sum()
        say(f"The weights change {changed} of plain MBR's picks.")
        if parts:
            say(f"Median shares in a pick's lead over the mean candidate: {parts}.")
    if len(limits := table["certificate"].dropna()):
        say(
            f"Certificates: median {limits.median():.3g}, largest {limits.max():.3g}. With "
            f"probability {1 - delta:.10g} for each source, no candidate's expected utility under "
            "the model exceeds the pick's by more. This assumes that the samples are independent "
            "draws, which beam search and deduplication break."
        )
    for reason, sources in table["no_certificate"].value_counts().items():
        if reason:
            say(f"No certificate for {sources} of {count}: {reason}.")
    for note in result.notes:
        say(f"Warning: {note}")


COMMAND = Command(
    {**CORPUS_KEYS, **options_of(DecodeSettings), "out": OUT},
    ("pool", "num_samples", "references", "utility", "delta", "out"),
    "pool=samples.txt num_samples=256 references=refs.txt",
    job_by_job(_prepare),
)
