"""The keys and the input files of the commands that read real pools."""

import hashlib
import itertools
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from mbr_regret._core import InputError, Values
from mbr_regret._core.checks import flag
from mbr_regret._core.files import whole_file
from mbr_regret._core.options import Options, group, option, options_of, select, values_of
from mbr_regret.experiments._cli._command import default_of, typed_list
from mbr_regret.experiments._cli._console import progress, say
from mbr_regret.pools import EXAMPLE, Pool, Scored, make_utility, read_matrices, read_pools
from mbr_regret.pools._internal import (
    OWN_KEYS,
    ReadOptions,
    UtilityOptions,
    counted,
    jsonl_line,
    matrix_writer,
    model_references,
    require_matrix_memory,
)
from mbr_regret.simulate import Decoder
from mbr_regret.simulate._internal import Channel


@dataclass(frozen=True)
class CorpusOptions(Options):
    """Where the samples or matrices are, and what scores them."""

    _topic = "Input files"
    pool: Any = option(
        None, None, "the samples: a file, a folder or a * pattern (an example)", verbatim=True
    )
    layout: ReadOptions = group(ReadOptions)
    matrix: Any = option(
        None, None, "files of precomputed utilities, a row for each candidate", verbatim=True
    )
    independent: bool = option(
        False, flag, "whether matrix's candidates were drawn independently of its references"
    )
    utility: str = option(
        default_of(make_utility, "utility"),
        None,
        f"the utility: {', '.join(OWN_KEYS)}, or your own as file.py:function",
        topic="Utility",
        verbatim=True,
    )
    scoring: UtilityOptions = group(UtilityOptions)
    export: bool = option(False, flag, "also write the utilities to matrices.npz", topic="Run")


CORPUS_KEYS, READER_KEYS = options_of(CorpusOptions), options_of(ReadOptions)
UTILITY_KEYS = ("utility", *options_of(UtilityOptions))
INPUT_DIGEST = "the input's SHA-256"  # among the settings in run.json
EXAMPLE_NOTE = "This is the example: t5-small's translations. Give pool=PATH for your own.\n"


class Corpus:
    """The input files of a command, and its utility.

    The files are read to the end at once, so that bad input is refused before any long work.
    `check` is called with each pool, or with None for a matrix without texts, and may raise.
    """

    def __init__(self, values: Values, check: Callable[[Pool | None], object] | None = None):
        self.values = {key: values[key] for key in CORPUS_KEYS}
        self.is_example = values["pool"] is None and values["matrix"] is None
        self._refuse_conflicts()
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
        self.utility = make_utility(**{key: self.values[key] for key in UTILITY_KEYS})
        self.utility.require_source(None if sourceless else "")

    def _refuse_conflicts(self) -> None:
        values = values_of(select(CorpusOptions, self.values))
        for key, entry in CORPUS_KEYS.items():
            if values[key] == entry.default:
                continue
            if key in READER_KEYS and values["pool"] is None:
                raise InputError(f"{key}={values[key]} needs pool=PATH.")
            if key in UTILITY_KEYS and key != "tokenize" and values["matrix"] is not None:
                raise InputError(f"{key}={values[key]} cannot go with matrix=, which is computed.")
        if values["independent"] and values["matrix"] is None:
            raise InputError("independent=true needs matrix=. For pool=, give pseudo_references.")

    def require_usable(self, reading: str, negative: str) -> None:
        """Refuse given matrices that the channels cannot read, before a folder is reserved."""
        for position, source in enumerate(self.read() if self.values["matrix"] else ()):
            assert isinstance(source, Scored)
            counted(replace(source, id=source.id or str(position)), reading, negative)

    def decoder_keys(self, values: Values, decoder: Decoder) -> Values:
        """Return the keys of the chosen decoder as they were given, once it can read the corpus."""
        if isinstance(decoder, Channel):
            self.require_usable(decoder.reading, decoder.negative)
        return {key: values[key] for key in ("decoder", *options_of(type(decoder)))}

    def _files(self, key: str) -> Any:
        """Return the key's value as one location, a list of them, or None."""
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
        """Yield the sources from the start: pools, or matrices if those were given."""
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
    def streamed(self, folder: Path, description: str) -> Iterator[Iterator[Pool | Scored]]:
        """Yield an iterator over the sources that shows progress, and exports them if asked."""
        if self.is_example:
            say(EXAMPLE_NOTE)
        with ExitStack() as stack:
            advance, add = stack.enter_context(progress(description, len(self.sizes))), None
            if self.values["export"]:
                file = stack.enter_context(whole_file(folder / "matrices.npz"))
                add = stack.enter_context(matrix_writer(file))

            def stream() -> Iterator[Pool | Scored]:
                for source in self.read():
                    if add is not None:
                        if isinstance(source, Pool):
                            source = Scored.of(source, self.utility)
                        add(source.full())
                    yield source
                    advance(1)

            yield stream()

    @property
    def exported(self) -> list[str]:
        """The files that `streamed` writes."""
        return ["matrices.npz"] if self.values["export"] else []

    @property
    def utility_name(self) -> str:
        return self.utility.name if self.values["matrix"] is None else "the given matrices"
