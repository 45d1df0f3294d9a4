"""The input of the commands that read real pools: its keys, checked whole before any long work."""

import hashlib
import itertools
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from mbr_regret._core.checks import flag
from mbr_regret._core.errors import InputError
from mbr_regret._core.files import whole_file
from mbr_regret._core.types import Values
from mbr_regret.experiments._cli._command import Key, typed_list
from mbr_regret.experiments._cli._console import progress, say
from mbr_regret.pools import EXAMPLE, Pool, Scored, Utility, make_utility, read_matrices, read_pools
from mbr_regret.pools._internal import (
    FORMATS,
    OPTIONS,
    jsonl_line,
    matrix_writer,
    model_references,
    require_matrix_memory,
    sacrebleu_bleu,
)

READER_KEYS = {
    "format": Key(None, f"of pool: {', '.join(FORMATS)} (told from the content)"),
    "num_samples": Key(None, "the lines of one source in flat text"),
    "sources": Key(None, "a file with a line for each source", verbatim=True),
    "references": Key(None, "such a file, or a list, folder or * pattern of them", verbatim=True),
    "logprobs": Key(None, "a file with a natural log-probability for each sample", verbatim=True),
    "pseudo_references": Key(None, "flat text to score the samples against", verbatim=True),
}
UTILITY_KEYS = {
    "utility": Key("chrf", f"{', '.join(OPTIONS)}, or file.py:function", verbatim=True),
    "tokenize": Key("13a", "sacreBLEU's tokenizer for BLEU: 13a, intl, zh, char, ja-mecab, ..."),
    "model": Key(None, "a neural utility's hub name or folder", verbatim=True),
    "device": Key(None, "a neural utility's device (a GPU if there is one)"),
    "layer": Key(None, "the layer that BERTScore compares"),
    "batch_size": Key(64, "texts encoded together"),
    "comet_python": Key(None, "the environment that has unbabel-comet", verbatim=True),
    "cache": Key(None, "folder for neural matrices, or off (~/.cache/mbr-regret)", verbatim=True),
}
CORPUS_KEYS = {
    "pool": Key(None, "samples: a file, a folder or a * pattern (the example)", verbatim=True),
    **READER_KEYS,
    "matrix": Key(None, "precomputed utilities, with a row for each candidate", verbatim=True),
    "independent": Key(False, "the matrix's candidates were drawn independently of its references"),
    **UTILITY_KEYS,
    "export": Key(False, "also write the utilities to matrices.npz"),
}
INPUT_DIGEST = "the input's SHA-256"  # among the settings in run.json
EXAMPLE_NOTE = "This is the example: t5-small's translations. Give pool=PATH for your own.\n"


class Corpus:
    """Files that were read once to the end, and a utility that is ready.

    `check` may refuse any pool, or None for a matrix without texts.
    """

    def __init__(self, values: Values, check: Callable[[Pool | None], object] | None = None):
        self.values = {key: values[key] for key in CORPUS_KEYS}
        self.is_example = values["pool"] is None and values["matrix"] is None
        self._refuse_conflicts()
        sacrebleu_bleu(values["tokenize"])
        self.sizes, digest, sourceless = list[int](), hashlib.sha256(), False
        for source in self.read():
            pool = source if isinstance(source, Pool) else source.pool
            if isinstance(source, Scored):
                self.sizes.append(len(source.columns))
                digest.update(source.matrix.tobytes())
            else:
                self.sizes.append(len(model_references(source)))
                require_matrix_memory(len(set(source.samples)), len(set(model_references(source))))
            if pool is not None:
                sourceless |= pool.source is None
                digest.update(jsonl_line(pool).encode(errors="replace"))
            if check is not None:
                check(pool)
        self.digest = digest.hexdigest()
        self.settings = self.values | {INPUT_DIGEST: self.digest}
        self.utility: Utility | None = None
        if values["matrix"] is None:
            self.utility = make_utility(**{key: values[key] for key in UTILITY_KEYS})
            self.utility.require_source(None if sourceless else "")

    def _refuse_conflicts(self) -> None:
        values = self.values
        for key in ("independent", "export"):
            flag(key, values[key])
        for key, entry in CORPUS_KEYS.items():
            if values[key] == entry.default:
                continue
            if key in READER_KEYS and values["pool"] is None:
                raise InputError(f"{key}={values[key]} needs pool=PATH.")
            if key in UTILITY_KEYS and key != "tokenize" and values["matrix"] is not None:
                raise InputError(f"{key}={values[key]} cannot go with matrix=, which is computed.")
        if values["independent"] and values["matrix"] is None:
            raise InputError("independent=true needs matrix=. For pool=, give pseudo_references.")

    def _files(self, key: str) -> Any:
        """One location, a list of them, or None."""
        listed = typed_list(key, self.values[key])
        return listed[0] if len(listed) == 1 else listed

    def _pools(self) -> Iterator[Pool]:
        options = {key: self.values[key] for key in READER_KEYS}
        options["references"] = self._files("references")
        return read_pools(self._files("pool") or EXAMPLE, **options)

    @cached_property
    def _ids(self) -> list[str]:
        return [str(pool.id) for pool in self._pools()]

    def read(self) -> Iterator[Pool | Scored]:
        """The sources from the start: pools, or matrices if they were given."""
        values = self.values
        if values["matrix"] is None:
            yield from self._pools()
            return
        has_texts = values["pool"] is not None
        matrices = read_matrices(self._files("matrix"), ids=self._ids if has_texts else None)
        pairs = itertools.zip_longest(self._pools() if has_texts else (), matrices)
        for count, (pool, matrix) in enumerate(pairs):
            if matrix is None or (has_texts and pool is None):
                few, more = ("matrix", "pool") if matrix is None else ("pool", "matrix")
                raise InputError(
                    f"{few}={values[few]} has {count} sources, and {more}={values[more]} has "
                    f"{count + 1 + sum(1 for _ in pairs)}."
                )
            yield Scored.from_matrix(matrix, independent=values["independent"], pool=pool)

    @contextmanager
    def scored(self, folder: Path, description: str) -> Iterator[Iterator[Scored]]:
        """The sources one by one, under a progress bar, and exported if that was asked for."""
        if self.is_example:
            say(EXAMPLE_NOTE)
        with ExitStack() as stack:
            advance, add = stack.enter_context(progress(description, len(self.sizes))), None
            if self.values["export"]:
                file = stack.enter_context(whole_file(folder / "matrices.npz"))
                add = stack.enter_context(matrix_writer(file))

            def stream() -> Iterator[Scored]:
                for source in self.read():
                    if isinstance(source, Pool):
                        source = Scored.of(source, self.utility or "chrf")
                    if add is not None:
                        add(source.full())
                    yield source
                    advance(1)

            yield stream()

    @property
    def exported(self) -> list[str]:
        """The files that `scored` writes."""
        return ["matrices.npz"] if self.values["export"] else []

    @property
    def utility_name(self) -> str:
        return "the given matrices" if self.utility is None else self.utility.name
