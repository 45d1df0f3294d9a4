"""The keys and the input files of the commands that read real pools."""

import hashlib
import itertools
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from mbr_regret._core import InputError, Values
from mbr_regret._core.checks import flag, one_of
from mbr_regret._core.files import whole_file
from mbr_regret._core.memory import require_memory
from mbr_regret._core.options import Option, Options, group, option, options_of, select, values_of
from mbr_regret.experiments._cli._command import default_of, typed_list
from mbr_regret.experiments._cli._console import emit, progress, say
from mbr_regret.experiments._storage._files import digest
from mbr_regret.experiments._storage._folder import UTILITY_DIGEST
from mbr_regret.pools import EXAMPLE, Pool, Scored, Utility, make_utility, read_matrices
from mbr_regret.pools._internal import (
    FIELDS,
    OWN_KEYS,
    Judging,
    PoolReader,
    ReadOptions,
    UtilityOptions,
    counted,
    jsonl_line,
    lexical_name,
    matrix_writer,
    require_matrix_memory,
    unscored,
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


FIELD_KEYS = {
    f"fields.{name}": Option(None, None, meaning, "Fields of a record", verbatim=True)
    for name, meaning in FIELDS.items()
}
CORPUS_KEYS, READER_KEYS = (
    {key: entry for key, entry in options_of(kind).items() if key != "fields"} | FIELD_KEYS
    for kind in (CorpusOptions, ReadOptions)
)
UTILITY_KEYS = ("utility", *options_of(UtilityOptions))
J = TypeVar("J", bound=Judging)
INPUT_DIGEST = "the input's SHA-256"  # among the settings in run.json
EXAMPLE_NOTE = "This is the example: t5-small's translations. Give pool=PATH for your own.\n"


def _content(source: Pool | Scored) -> bytes:
    """Return all that a source holds, to be hashed."""
    pool, matrix = (
        (source, b"") if isinstance(source, Pool) else (source.pool, source.matrix.tobytes())
    )
    return matrix + (b"" if pool is None else jsonl_line(pool).encode(errors="replace"))


def fingerprints(*utilities: Utility | None) -> Values:
    """Return the setting that changes with a utility's code or model, unless all are lexical."""
    signatures = [each.signature for each in utilities if each and not lexical_name(each)]
    return {UTILITY_DIGEST: digest(signatures)} if signatures else {}


def require_whole_matrix(source: Scored) -> None:
    """Refuse a source whose matrix of distinct texts is yet to be computed, and would not fit."""
    if not source.matrix.size:
        require_matrix_memory(*source._shape)


class Corpus:
    """The input files of a command, and its utility.

    The files are read to the end at once, so that bad input is refused before any long work.
    `check` is called with each pool, or with None for a matrix without texts, and may raise.
    `fits` is called with each source, whose matrix may still be empty, and may raise.
    """

    def __init__(
        self,
        values: Values,
        check: Callable[[Pool | None], object] | None = None,
        fits: Callable[[Scored], None] = require_whole_matrix,
    ):
        self.values = {key: values[key] for key in CORPUS_KEYS}
        self.is_example = values["pool"] is None and values["matrix"] is None
        self._refuse_conflicts(has_holdout=bool(values.get("holdout")))
        self.sizes, digest, sourceless = list[int](), hashlib.sha256(), False
        self._marks, self._heights = list[int](), set[int]()
        keys = {key: self.values[key] for key in UTILITY_KEYS}
        if values.get("quality") == "exact" != keys["utility"]:
            keys["extract"] = None  # it is meant for the quality
        # Only a vote changes which texts are equal, and a neural utility is slow to load.
        merging = make_utility(**keys) if keys["utility"] == "exact" else make_utility()
        for source in self._sources():
            pool = source if isinstance(source, Pool) else source.pool
            scored = source if isinstance(source, Scored) else unscored(source, merging)
            height, width = len(scored.rows), len(scored.columns)
            fits(replace(scored, id=scored.id or str(len(self.sizes))))
            if values["export"]:
                what = f"With export=true, a matrix of {height:,} x {width:,} with its duplicates"
                require_memory(16 * height * width, what)
            digest.update(content := _content(source))
            self._marks.append(hash(content))
            self._heights.add(height)
            self.sizes.append(width)
            sourceless |= pool is not None and pool.source is None
            if check is not None:
                check(pool)
        self.digest = digest.hexdigest()
        self.utility = make_utility(**keys)
        self.utility.require_source(None if sourceless else "")
        self.settings = self.values | {INPUT_DIGEST: self.digest} | fingerprints(self.utility)

    def _refuse_conflicts(self, has_holdout: bool) -> None:
        values = self.values | values_of(select(CorpusOptions, self.values))
        for key, entry in CORPUS_KEYS.items():
            if values[key] == entry.default:
                continue
            if key in READER_KEYS and values["pool"] is None:
                raise InputError(f"{key}={values[key]} needs pool=PATH.")
            if (
                key in UTILITY_KEYS
                and key not in ("tokenize", "extract")
                and values["matrix"] is not None
            ):
                raise InputError(f"{key}={values[key]} cannot go with matrix=, which is computed.")
        if values["independent"] and values["matrix"] is None and not has_holdout:
            raise InputError("independent=true needs matrix=. For pool=, give pseudo_references.")

    def require_usable(self, reading: str, negative: str) -> None:
        """Refuse given matrices that the channels cannot read, before a folder is reserved."""
        for position, source in enumerate(self.read() if self.values["matrix"] else ()):
            assert isinstance(source, Scored)
            counted(replace(source, id=source.id or str(position)), reading, negative)

    def with_quality(self, settings: J) -> tuple[J, Values]:
        """Return the settings with their quality metric loaded, and what identifies the run."""
        name = settings.quality
        if name is None or name == self.values["utility"]:
            return replace(settings, quality=name and self.utility), self.settings
        keys = {key: self.values[key] for key in ("tokenize", "cache", "batch_size")}
        if ":" not in str(name):
            taken = OWN_KEYS[one_of(OWN_KEYS)("quality", name)]
            keys |= {key: self.values[key] for key in taken if key in ("extract", "device")}
        quality = make_utility(name, **keys)
        return replace(settings, quality=quality), self.settings | fingerprints(
            self.utility, quality
        )

    def decoder_keys(self, values: Values, decoder: Decoder) -> Values:
        """Return the keys of the chosen decoder as they were given, once it can read the corpus."""
        if isinstance(decoder, Channel):
            self.require_usable(decoder.reading, decoder.negative)
        return {key: values[key] for key in ("decoder", *options_of(type(decoder)))}

    def _files(self, key: str) -> Any:
        """Return the key's value as one location, a list of them, or None."""
        listed = typed_list(key, self.values[key])
        return listed[0] if len(listed) == 1 else listed

    @cached_property
    def _reader(self) -> PoolReader:
        options = self.values | {"references": self._files("references")}
        options["fields"] = {name: self.values[f"fields.{name}"] for name in FIELDS}
        return PoolReader(self._files("pool") or EXAMPLE, select(ReadOptions, options))

    @cached_property
    def _ids(self) -> list[str]:
        return [str(pool.id) for pool in self._reader]

    def announce(self) -> None:
        """Print a line on what was read, and a note on whatever had to be interpreted."""
        if self.is_example:
            say(EXAMPLE_NOTE)
        values, count = self.values, len(self.sizes)
        sizes = " to ".join(f"{n:,}" for n in sorted({min(self._heights), max(self._heights)}))
        has_texts = values["pool"] is not None
        origins = [self._reader.origin] if has_texts else ["the example"] * self.is_example
        files = ("matrix", "sources", "references", "logprobs", "pseudo_references")
        origins += [f"{key}={values[key]}" for key in files if values[key] is not None]
        line = f"Read {count:,} source{'s' * (count > 1)} of {sizes} samples from "
        line += f"{', '.join(origins)}."
        emit("".join(letter if letter.isprintable() else " " for letter in line))
        for note in self.notes:
            say(f"Note: {note}")

    @property
    def notes(self) -> list[str]:
        """What the reader had to interpret, such as null samples."""
        counts = self._reader.notes if self.values["pool"] is not None else {}
        return [f"{count:,} {what}." for what, count in counts.items() if count]

    def read(self) -> Iterator[Pool | Scored]:
        """Yield the sources from the start, as they were when they were checked."""
        for source, mark in itertools.zip_longest(self._sources(), self._marks):
            if source is None or hash(_content(source)) != mark:
                raise InputError(
                    "The input has changed since the run began. Restore it to go on, or run again "
                    "into another folder."
                )
            yield source

    def _sources(self) -> Iterator[Pool | Scored]:
        """Yield the sources as they are now: pools, or matrices if those were given."""
        values = self.values
        if values["matrix"] is None:
            yield from self._reader
            return
        has_texts = values["pool"] is not None
        matrices = read_matrices(self._files("matrix"), ids=self._ids if has_texts else None)
        pairs = itertools.zip_longest(self._reader if has_texts else (), matrices)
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
        self.announce()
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
