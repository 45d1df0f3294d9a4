"""The `sample` command."""

import hashlib
import json
import os
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from mbr_regret._core import InputError, Values
from mbr_regret._core.files import user_path, writing
from mbr_regret._core.options import Option, options_of, select
from mbr_regret.experiments._cli._command import OUT, Command, typed_list
from mbr_regret.experiments._cli._console import progress, say, show_files
from mbr_regret.experiments._cli._multirun import Job, job_by_job
from mbr_regret.experiments._commands._corpus import CORPUS_KEYS, INPUT_DIGEST, READER_KEYS
from mbr_regret.experiments._storage._folder import MODEL_DTYPE
from mbr_regret.pools import Pool
from mbr_regret.pools._internal import (
    Sampler,
    Sampling,
    fingerprint,
    jsonl_line,
    lines,
    located,
    read_references,
)

_KEYS = {
    "model": Option(
        None, None, "a sequence-to-sequence or causal model: hub name or folder", verbatim=True
    ),
    **{key: READER_KEYS[key] for key in ("sources", "references")},
    **options_of(Sampling),
    "device": CORPUS_KEYS["device"]._replace(topic="Run"),
    "out": OUT,
}

# The latest job's sampler. A multirun checks all jobs first, and their models may not fit together.
_LOADED: dict[object, Sampler] = {}


def _prepare(values: Values) -> Job:
    sampling = select(Sampling, values)
    for key in ("model", "sources"):
        if values[key] is None:
            raise InputError(f"sample needs {key}=: {_KEYS[key].meaning}.")
    path = user_path(values["sources"])
    sources = list(lines(path))
    while sources and not sources[-1].strip():
        sources.pop()
    if not sources:
        raise InputError(f"{path} holds no sources.")
    references: list[list[str]] = [[] for _ in sources]
    if values["references"] is not None:
        files = typed_list("references", values["references"])
        references = list(read_references(files, len(sources)))
    for line, source in enumerate(sources, 1):
        if not source.strip():
            raise InputError(f"{path}, line {line} is blank, and each line must be a source.")

    def load() -> Sampler:
        _LOADED.clear()
        return Sampler(values["model"], sampling, values["device"])

    checked = _LOADED[load] = load()
    for source in sources:
        checked.encode(source)
    # A batch's size and the device change only rounding, so a run may go on with others.
    settings = {key: values[key] for key in ("model", "sources", "references")} | asdict(sampling)
    del settings["batch_size"]
    weights = hashlib.sha256(fingerprint(located(values["model"])).encode()).hexdigest()
    digest = hashlib.sha256(json.dumps([sources, references]).encode()).hexdigest()

    def work(folder: Path) -> pd.DataFrame:
        sampler = _LOADED.pop(load, None) or load()
        say(f"Read {len(sources):,} sources from {path}.")
        final, partial = folder / "pool.jsonl", folder / "pool.jsonl.partial"
        stored = final if final.exists() else partial
        if rows := _finished(stored):
            say(f"{len(rows)} of {len(sources)} sources were already done.")
        with (
            progress("Sampling", len(sources) - len(rows)) as advance,
            writing(stored),
            stored.open("ab") as file,
        ):
            for position in range(len(rows), len(sources)):
                draws = sampler.draw(sources[position], position)
                texts, logprobs = [d.text for d in draws], [d.logprob for d in draws]
                pool = Pool(texts, str(position), sources[position], references[position], logprobs)
                line = jsonl_line(pool, cut_off=sum(not draw.finished for draw in draws))
                file.write(line.encode())
                file.flush()
                os.fsync(file.fileno())
                rows.append(_row(json.loads(line)))
                advance(1)
        stored.replace(final)
        table = pd.DataFrame(rows)
        say(
            f"{len(table):,} pools of {sampling.num_samples} samples, "
            f"with {table['distinct'].mean():.1f} distinct ones on average."
        )
        if cut := table["cut_off"].sum():
            say(f"Warning: {cut} samples were cut off at max_new_tokens={sampling.max_new_tokens}.")
        show_files(folder, "pool.jsonl", "results.csv")
        return table

    settings[MODEL_DTYPE] = str(checked.model.dtype).removeprefix("torch.")
    return settings | {INPUT_DIGEST: digest, "the model's fingerprint": weights}, work


def _row(record: Values) -> Values:
    """Return the row of results.csv for a line of pool.jsonl."""
    samples = record["samples"]
    return {
        "id": record["id"],
        "samples": len(samples),
        "distinct": len(set(samples)),
        "cut_off": record["cut_off"],
        "logprob_mean": sum(record["logprobs"]) / len(samples),
    }


def _finished(path: Path) -> list[Values]:
    """Return the rows of the sources that are stored whole, and remove an unfinished line."""
    rows: list[Values] = []
    if not path.exists():
        return rows
    with path.open("r+b") as file:
        kept = 0
        for line in file:
            if not line.endswith(b"\n"):
                break
            try:
                row = _row(json.loads(line))
            except (ValueError, KeyError, TypeError):
                row = {}
            if row.get("id") != str(len(rows)):
                raise InputError(
                    f"{path}, line {len(rows) + 1} is not as sample wrote it. "
                    "Remove it and the lines after it, or choose another folder."
                )
            rows.append(row)
            kept += len(line)
        file.truncate(kept)
    return rows


COMMAND = Command(
    _KEYS,
    ("model", "sources", "prompt", "num_samples", "out"),
    "model=./t5 sources=en.txt 'prompt=In German: {source}'",
    job_by_job(_prepare),
)
