"""One pass over a corpus: what each point of the grid and each baseline picks, and how well."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mbr_regret._core import Array, InputError, Positions, Values, first_best
from mbr_regret._core.checks import whole
from mbr_regret._core.memory import require_memory
from mbr_regret._core.options import Options, like, option
from mbr_regret._core.parallel import blocks, serial_blas
from mbr_regret.pools._alignment import Alignment
from mbr_regret.pools._channels._explaining import counted
from mbr_regret.pools._channels._grid import POSTER_GRID, Formulas, checked_grid, grid_points
from mbr_regret.pools._pool import Distinct, Pool
from mbr_regret.pools._quality import Metric
from mbr_regret.pools._resuming import Keep
from mbr_regret.pools._samples import as_samples
from mbr_regret.pools._scored import Scored, completed, firsts, informative_logprobs
from mbr_regret.simulate._internal import MBR, PRESETS, Channel

BASELINES = ("plain", "random", "map", "oracle")
PLAIN = 0  # the column of plain MBR in a `Search`
FEWEST_SOURCES = 4  # two in each half
_ENTRIES = 2**21  # in a block of gathered statistics


@dataclass(frozen=True)
class ChannelSettings(Options):
    """The grid, the form of the score, and the resampling."""

    _topic = "Search"
    grid: Sequence[float] = option(POSTER_GRID, checked_grid, "the values that each weight takes")
    reading: str = like(Channel, "reading", topic="Search")
    root: bool = like(Channel, "root", topic="Search")
    negative: str = like(Channel, "negative", topic="Search")
    splits: int = option(200, whole(20, 1e4), "random halvings of the sources, to cross-validate")
    seed: int = option(0, whole(0), "seed of the halvings and of the bootstrap")

    @cached_property
    def points(self) -> Array:
        """The weights of each grid point."""
        return grid_points(tuple(self.grid))

    @cached_property
    def exponents(self) -> Array:
        """The powers of the four terms at each grid point."""
        return self.points / (1 + self.root)

    @cached_property
    def formulas(self) -> Formulas:
        """The distinct formulas of the grid points, and then of the presets."""
        return Formulas(np.vstack([self.exponents, list(PRESETS.values())]), self.reading)

    def require_memory(self, sources: int) -> None:
        """Refuse a search whose picks and half-sample scores do not fit."""
        size = len(self.formulas) * (4 * sources + 48 * self.splits) + 32 * self.splits * sources
        what = f"A grid of {len(self.points):,} points on {sources:,} sources"
        require_memory(size, what, "Give grid fewer values, or splits a smaller one.")


def require_references(pool: Pool | None) -> Pool:
    """Return the pool, after checking that it exists and has a human reference."""
    if pool is None:
        raise InputError(
            "channels scores picks against references, and a matrix alone has none: "
            "give its texts too, as pool=PATH."
        )
    if not any(reference.strip() for reference in pool.references):
        raise InputError(
            f"channels scores picks against human references, and source {pool.id} has none: "
            "give references=FILE, or the field references."
        )
    return pool


def mark(*lists: Sequence[str]) -> bytes:
    """Return a digest of lists of texts that ignores the order within each list."""
    return hashlib.sha256(json.dumps([sorted(texts) for texts in lists]).encode()).digest()


def require_sources(count: int) -> None:
    """Refuse a corpus that is too small for any interval."""
    if count < FEWEST_SOURCES:
        raise InputError(
            f"channels needs at least {FEWEST_SOURCES} sources for an interval, and has {count}."
        )


@dataclass(frozen=True, eq=False)
class Search:
    """The picks of every method on a corpus. Its columns are the baselines, then the formulas.

    Attributes:
        choices: For each source and column, the pick among the source's own rows of `statistics`.
        starts: The row of `statistics` at which each source begins.
        statistics: The metric's statistics of the candidates that some column picks.
        by_logprob: How many sources have log-probabilities for `map`; the others use counts.
        marks: A digest of each source's references, to recognise the source in another corpus.
        notes: Warnings about the corpus.
    """

    settings: ChannelSettings
    metric: Metric
    choices: NDArray[Any]
    starts: Positions
    statistics: Array
    by_logprob: int
    marks: list[bytes]
    notes: list[str]

    def __len__(self) -> int:
        return len(self.choices)

    @property
    def point_columns(self) -> Positions:
        """The column of each grid point."""
        return len(BASELINES) + self.settings.formulas.places[: -len(PRESETS)]

    @property
    def named_columns(self) -> dict[str, int]:
        """The column of each baseline and preset."""
        presets = len(BASELINES) + self.settings.formulas.places[-len(PRESETS) :]
        columns = [*range(len(BASELINES)), *presets.tolist()]
        return dict(zip([*BASELINES, *PRESETS], columns, strict=True))

    @cached_property
    def quality(self) -> Array:
        """Each column's quality on the whole corpus."""
        return self.scores(np.ones((1, len(self)))).ravel()

    def scores(self, counts: Array, columns: Sequence[int] | None = None) -> Array:
        """Return the columns' quality on resampled corpora, shaped corpora x columns.

        A row of `counts` says how often a corpus holds each source. Columns with the same picks
        are scored once, so they tie exactly.
        """
        chosen = self.choices if columns is None else self.choices[:, columns]
        places = Distinct.of(picks.tobytes() for picks in chosen.T).places
        kept, width = firsts(places), self.statistics.shape[1]
        scores = np.empty((len(counts), len(kept)))
        for part in blocks(len(kept), _ENTRIES // (width * max(counts.shape))):
            rows = self.statistics[self.starts[:, None] + chosen[:, kept[part]]]
            totals = counts @ rows.reshape(len(self), -1)
            scores[:, part] = self.metric.score(totals.reshape(len(counts), -1, width))
        return scores[:, places]


def _picks(scored: Scored, metric: Metric, settings: ChannelSettings) -> Values:
    """Return one source's choice for each column, and the statistics of the candidates chosen."""
    pool, scored = require_references(scored.pool), completed(scored)
    source = counted(scored, settings.reading, settings.negative)
    rows = metric.statistics(Distinct.of(pool.samples).texts, pool.references, pool.source)
    with serial_blas():
        picks = settings.formulas.picks(source)
    logprobs = informative_logprobs(pool)
    baselines = {
        "plain": first_best(MBR().scores(as_samples(scored))),
        "random": len(rows),  # the row appended below: a uniform pick's expected statistics
        "map": (source.hypotheses if logprobs is None else logprobs).argmax(),
        "oracle": metric.sentence(rows).argmax(),
    }
    rows = np.vstack([rows, source.hypotheses @ rows / len(scored.rows)])
    picks = np.concatenate([[baselines[name] for name in BASELINES], picks])
    used = np.bincount(picks, minlength=len(rows)) > 0
    choices = (np.cumsum(used) - 1)[picks]
    return {"choices": choices, "statistics": rows[used], "by_logprob": logprobs is not None}


def search(
    sources: Iterable[Scored], metric: Metric, settings: ChannelSettings, keep: Keep, part: str
) -> Search:
    """Return the picks of every method, in one pass that keeps no matrix and no text."""
    choices, statistics, marks, by_logprob, alignment = [], [], [], 0, Alignment()
    for position, scored in enumerate(sources):
        pool = require_references(scored.pool)
        found = keep([part, position], partial(_picks, scored, metric, settings))
        statistics.append(np.asarray(found["statistics"], float))
        choices.append(np.asarray(found["choices"], np.min_scalar_type(len(statistics[-1]))))
        by_logprob += found["by_logprob"]
        marks.append(mark(pool.references))
        alignment.see(pool)
    require_sources(len(choices))
    starts = np.cumsum([0, *map(len, statistics[:-1])])
    stacked = np.vstack(statistics)
    return Search(
        settings, metric, np.array(choices), starts, stacked, by_logprob, marks, alignment.notes()
    )
