"""The grid search over channel weights, and how well several searches agree."""

import itertools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from mbr_regret._core import QUALITY_TOLERANCE, Array, InputError
from mbr_regret._core.options import from_keys, options_of, takes
from mbr_regret.pools._channels._search import PLAIN, ChannelSettings, Search, search
from mbr_regret.pools._channels._tuning import (
    Gain,
    best_point,
    cross_validated,
    half_scores,
    paired_gains,
)
from mbr_regret.pools._pool import Pool
from mbr_regret.pools._quality import make_metric
from mbr_regret.pools._scored import Scored, completed, numbered_sources
from mbr_regret.pools._utilities._utility import UtilityLike
from mbr_regret.simulate._internal import PRESETS, TERMS, is_constant

_FEW_SOURCES = 30


@dataclass(frozen=True)
class ChannelStudy:
    """What `channels` found. Quality runs from 0 to 100.

    Attributes:
        table: A row for each grid point: `w_alpha` to `w_delta`, `quality`, `gain` over plain MBR,
            `constant` (its score cannot tell candidates apart), and any `test_quality`.
        trends: Mean quality at each value of each weight.
        importance: Each weight's share of the variance of quality.
        baselines: Plain MBR, the presets, and the random, MAP and oracle picks.
        tuned: The best weights on the tuning sources; None if none beats plain MBR there.
        tuned_gain: Their gain on those same sources, which is optimistic.
        held_out: The gain of tuning, on sources that took no part in it.
        test_sources: How many there were in the test set; None after cross-validation.
        notes: Warnings about the input.
    """

    table: pd.DataFrame
    trends: pd.DataFrame
    importance: pd.DataFrame
    baselines: pd.DataFrame
    tuned: tuple[float, ...] | None
    tuned_gain: float
    held_out: Gain
    test_sources: int | None
    notes: list[str]
    _search: Search = field(repr=False)

    @property
    def recommended(self) -> tuple[float, ...] | None:
        """The tuned weights if their held-out gain is surely positive; None means plain MBR."""
        return self.tuned if self.held_out.is_positive else None

    @property
    def settings(self) -> ChannelSettings:
        return self._search.settings

    @property
    def metric(self) -> str:
        """What quality is, in words."""
        return self._search.metric.name

    @property
    def sources(self) -> int:
        return len(self._search)

    @property
    def plain(self) -> float:
        """Plain MBR's quality on the tuning sources."""
        return float(self._search.quality[PLAIN])


@takes(options_of(ChannelSettings))
def channels(
    sources: Iterable[Pool | Scored],
    utility: UtilityLike = "chrf",
    *,
    test: Iterable[Pool | Scored] | None = None,
    quality: UtilityLike | None = None,
    tokenize: str = "13a",
    **settings: Any,
) -> ChannelStudy:
    """Score every point of a grid of channel weights against the references, and tune on it.

    Args:
        sources: Pools with references, or matrices with such pools. They are read one at a time.
        utility: Scores the pools: a name, a function of two texts, or from `make_utility`.
        test: Sources on which to test the tuned weights. The default is to cross-validate.
        quality: `chrf` or `bleu` for the corpus score, or another utility for its mean. The
            default is the utility's own metric.
        tokenize: sacreBLEU's tokenizer, for BLEU.
        {options}
    """
    options = from_keys(ChannelSettings, settings)
    metric = make_metric(utility if quality is None else quality, tokenize)
    found = search(map(completed, numbered_sources(sources, utility, tokenize)), metric, options)
    options.require_memory(len(found))
    point, halves = best_point(found), half_scores(found)
    column = _column(found, point)
    table = pd.DataFrame(options.points, columns=[f"w_{name}" for name in TERMS])
    table["quality"] = found.quality[found.point_columns]
    table["gain"] = table["quality"] - found.quality[PLAIN]
    table["constant"] = is_constant(options.exponents)
    baselines, tested = _baselines(found), None
    if test is None:
        held_out = cross_validated(found, halves)
    else:
        tested = search(map(completed, numbered_sources(test, utility, tokenize)), metric, options)
        (held_out,) = paired_gains(tested, [column])
        table["test_quality"] = tested.quality[tested.point_columns]
        baselines["test_quality"] = _baselines(tested)["quality"]
    return ChannelStudy(
        table=table,
        trends=trends(found, halves),
        importance=importance(table["quality"].to_numpy().reshape([len(options.grid)] * 4)),
        baselines=baselines,
        tuned=None if point is None else tuple(options.points[point].tolist()),
        tuned_gain=float(found.quality[column] - found.quality[PLAIN]),
        held_out=held_out,
        test_sources=None if tested is None else len(tested),
        notes=_notes(table, found, tested),
        _search=found,
    )


def _column(found: Search, point: int | None) -> int:
    return PLAIN if point is None else int(found.point_columns[point])


def _baselines(found: Search) -> pd.DataFrame:
    by_map = {0: "the most frequent sample", len(found): "the highest log-probability"}
    meanings = {
        "plain": "the highest mean utility",
        "original": "P(h|r) P(r)",
        "conditional": "P(h|r)",
        "swap": "P(r|h) P(h)",
        "inverse": "P(r|h), a constant: the first candidate",
        "uniform": "a constant: the first candidate",
        "random": "a uniform pick, in expectation",
        "map": by_map.get(found.by_logprob, "the highest log-probability, or else count"),
        "oracle": "the best candidate against the references",
    }
    columns = [found.named_columns[name] for name in meanings]
    kinds = ["preset" if name in PRESETS else "baseline" for name in meanings]
    table = pd.DataFrame({"method": list(meanings), "kind": kinds})
    table["quality"] = found.quality[columns]
    table[["gain", "gain_low", "gain_high"]] = paired_gains(found, columns)
    return table.assign(picks=list(meanings.values()))


def _notes(table: pd.DataFrame, found: Search, tested: Search | None) -> list[str]:
    notes, held_out_sources = [], len(found if tested is None else tested)
    tuning = set(found.marks)
    if tested is None:
        shared, others = len(found) - len(tuning), "an earlier source"
    else:
        shared, others = sum(each in tuning for each in tested.marks), "a tuning source"
    if shared:
        notes.append(
            f"In {shared:,} of {held_out_sources:,} held-out sources the references are those of "
            f"{others}. If the sources are the same too, the held-out gain is optimistic."
        )
    if table["quality"].max() - table["quality"].min() <= QUALITY_TOLERANCE:
        notes.append("Quality is constant over the grid, so there is nothing to tune.")
    if constant := table["constant"].sum():
        notes.append(
            f"The score is constant at {constant} grid points, and for the presets inverse and "
            "uniform. They pick the first candidate, and take no part in tuning."
        )
    if held_out_sources < _FEW_SOURCES:
        notes.append(f"With only {held_out_sources} sources, the intervals are rough.")
    return notes


def channel_agreement(studies: Mapping[str, ChannelStudy]) -> pd.DataFrame:
    """A row for each ordered pair of named studies on one grid.

    `alpha` to `delta` are Pearson's correlations of the two trends, and `grid` is Spearman's over
    all points. `transfer` is the gain on `second` of the weights tuned on `first`, with a paired
    95% interval. It is held out only if the two share no sources.
    """
    forms = {(s.settings.grid, s.settings.reading, s.settings.root) for s in studies.values()}
    if len(forms) > 1:
        raise InputError("Studies can be compared only if grid, reading and root are the same.")
    columns = [_column(study._search, best_point(study._search)) for study in studies.values()]
    transfers = {
        name: dict(zip(studies, paired_gains(study._search, columns), strict=True))
        for name, study in studies.items()
    }
    rows = []
    for (first, one), (second, other) in itertools.permutations(studies.items(), 2):
        curves = [study.trends.set_index("weight")["quality"] for study in (one, other)]
        alike = [correlation(*(curve.loc[[name]] for curve in curves)) for name in TERMS]
        ranks = correlation(*(study.table["quality"].rank() for study in (one, other)))
        rows.append((first, second, *alike, ranks, *transfers[second][first]))
    names = ["first", "second", *TERMS, "grid", "transfer", "transfer_low", "transfer_high"]
    return pd.DataFrame(rows, columns=names)


def trends(found: Search, halves: Array) -> pd.DataFrame:
    """For each weight and value, the mean quality over the other three weights.

    `gain` is over plain MBR. `change` is from the weight's least value, with its 95% interval.
    """
    settings, tables = found.settings, []
    size, halves = len(settings.grid), halves.reshape(-1, halves.shape[-1])
    for name, weights in zip(TERMS, settings.points.T, strict=True):
        entries = np.searchsorted(settings.grid, weights), found.point_columns
        shares = np.full(len(weights), size / len(weights))
        averages = sparse.csr_array((shares, entries), shape=(size, len(found.quality)))
        means, resampled = averages @ found.quality, averages @ halves.T
        errors = (resampled - resampled[0]).std(axis=1)
        changes = [Gain.of(m - means[0], e, len(found)) for m, e in zip(means, errors, strict=True)]
        table = pd.DataFrame(changes, columns=["change", "change_low", "change_high"])
        front = {"weight": name, "value": settings.grid, "quality": means}
        tables.append(pd.DataFrame(front | {"gain": means - found.quality[PLAIN]}).join(table))
    return pd.concat(tables, ignore_index=True)


def importance(cube: Array) -> pd.DataFrame:
    """Sobol's indices of quality with an axis for each weight, exact on the grid.

    `alone` is the share of the variance that a weight explains by itself, and `total` adds its
    interactions. They are NaN if quality is constant.
    """
    variance = cube.var() if np.ptp(cube) > QUALITY_TOLERANCE else math.nan
    rows = []
    for axis, name in enumerate(TERMS):
        means = np.moveaxis(cube, axis, 0).reshape(len(cube), -1).mean(axis=1)
        alone, total = means.var() / variance, cube.var(axis=axis).mean() / variance
        rows.append({"weight": name, "term": TERMS[name], "alone": alone, "total": total})
    return pd.DataFrame(rows)


def correlation(left: "pd.Series[float]", right: "pd.Series[float]") -> float:
    """Pearson's, or NaN if either side is flat."""
    if min(np.ptp(left.to_numpy()), np.ptp(right.to_numpy())) <= QUALITY_TOLERANCE:
        return math.nan
    return float(np.corrcoef(left, right)[0, 1])
