"""The grid search over channel weights, each weight's effect, and how well searches agree."""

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
from mbr_regret.pools._quality import Metric, make_metric
from mbr_regret.pools._resuming import Keep
from mbr_regret.pools._scored import Scored, numbered_sources
from mbr_regret.pools._utilities._utility import UtilityLike
from mbr_regret.simulate._internal import PRESETS, TERMS, is_constant

_FEW_SOURCES = 30


@dataclass(frozen=True)
class ChannelStudy:
    """The result of `channels`. Quality is on a scale of 0 to 100, and gains are over plain MBR.

    Attributes:
        table: A row for each grid point: the weights `w_alpha`, `w_beta`, `w_gamma` and `w_delta`,
            `quality`, `gain`, `constant` (whether the score is the same for all candidates), and
            with a test set, `test_quality`.
        trends: A row for each `weight` and `value`: `quality` and `gain` averaged over the other
            three weights, and the `change` in quality from the weight's least value, with the 95%
            interval `change_low` to `change_high`.
        importance: A row for each `weight` and its `term`, with Sobol's indices: the share of the
            variance of quality that it explains `alone`, and in `total` with its interactions.
        baselines: A row for each `method`: plain MBR, the presets, and the random, MAP and oracle
            picks. The columns are `kind` (`preset` or `baseline`), `quality`, `gain` with the 95%
            interval `gain_low` to `gain_high`, `picks` (the rule in words) and any `test_quality`.
        tuned: The best (alpha, beta, gamma, delta) on the tuning sources, or None if no point
            beats plain MBR there.
        tuned_gain: Their gain on those same sources, which is optimistic.
        held_out: The gain of tuning on sources that took no part in it, with its 95% interval, as
            the named tuple (gain, low, high).
        test_sources: The number of sources in the test set, or None after cross-validation.
        notes: Warnings about the input.

    Example:
        >>> pools = [Pool([f"{k} cats", f"{k} hats"], references=[f"{k} cats"]) for k in range(4)]
        >>> study = channels(pools, grid=[0, 1])
        >>> study.metric, study.sources, study.plain, study.recommended
        ('corpus chrF', 4, 100.0, None)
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
        """The tuned weights if their held-out gain is significantly above 0, else None.

        Pass it to `decode` as `weights`, where None is plain MBR.
        """
        return self.tuned if self.held_out.is_positive else None

    @property
    def settings(self) -> ChannelSettings:
        """The options of the search."""
        return self._search.settings

    @property
    def metric(self) -> str:
        """The name of the measure of quality, such as `corpus chrF`."""
        return self._search.metric.name

    @property
    def sources(self) -> int:
        """The number of tuning sources."""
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
    """Search a grid of weights for noisy-channel MBR, and test whether tuning them helps.

    The score is from Sakai, Kamigaito and Watanabe, "Noisy-Channel Minimum Bayes Risk Decoding":

        score(h) = sum over r of (P(r|h)^alpha P(h)^beta P(h|r)^gamma P(r)^delta)^s

    where s is 1/2, or 1 with `root=False`. Their poster does not define the terms. Here P(h|r) is
    u(h, r) over its column's sum, and P(r) is that sum over the total. P(r|h) and P(h) come
    likewise from the rows of u(h, r), or of u(r, h) with `reading="reverse"`.

    Args:
        sources: At least 4 pools with human references, or matrices with such pools. They are
            read one at a time.
        utility: Scores the pools: a name, a function of two texts, or from `make_utility`.
        test: Sources on which to test the tuned weights. The default is to cross-validate.
        quality: `chrf` or `bleu` for the corpus score, or another utility for its mean. The
            default is the utility's own metric.
        tokenize: sacreBLEU's tokenizer, for BLEU.
        {options}

    Returns:
        A `ChannelStudy`. Its `table` has the weights, `quality` and `gain` of each grid point, and
        `recommended` has the weights to decode with. `help(ChannelStudy)` defines every column.

    Example:
        >>> pools = [Pool([f"{k} cats", f"{k} hats"], references=[f"{k} cats"]) for k in range(4)]
        >>> study = channels(pools, grid=[0, 1])
        >>> len(study.table)
        16
        >>> decode(pools, weights=study.recommended).table["text"].tolist()
        ['0 cats', '1 cats', '2 cats', '3 cats']
    """
    options = from_keys(ChannelSettings, settings)
    metric = make_metric(utility if quality is None else quality, tokenize)
    return channels_resumably(sources, utility, test, metric, tokenize, options, Keep())


def channels_resumably(
    sources: Iterable[Pool | Scored],
    utility: UtilityLike,
    test: Iterable[Pool | Scored] | None,
    metric: Metric,
    tokenize: str,
    options: ChannelSettings,
    keep: Keep,
) -> ChannelStudy:
    """Do the work of `channels`, with each source's result passing through `keep`."""
    found = search(
        numbered_sources(sources, utility, tokenize=tokenize), metric, options, keep, "tuning"
    )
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
        tested = search(
            numbered_sources(test, utility, tokenize=tokenize), metric, options, keep, "test"
        )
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
    """Return the search's column for a grid point, or plain MBR's for None."""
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
    notes = found.notes + [f"In the test set: {note}" for note in (tested.notes if tested else ())]
    held_out_sources = len(found if tested is None else tested)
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
    """Compare channel studies, such as those of several corpora or utilities.

    Args:
        studies: Results of `channels` by name, with the same `grid`, `reading` and `root`.

    Returns:
        A row for each ordered pair of studies. A correlation is NaN if either side is constant.

        - `first`, `second`: their names.
        - `alpha`, `beta`, `gamma`, `delta`: Pearson's correlation of their trends in that weight.
        - `grid`: Spearman's correlation of their quality over all grid points.
        - `transfer`, `transfer_low`, `transfer_high`: the gain on `second` of the weights tuned on
          `first`, with a paired 95% interval. It is held out only if they share no sources.

    Example:
        >>> pools = [Pool([f"{k} cats", f"{k} hats"], references=[f"{k} cats"]) for k in range(4)]
        >>> studies = {name: channels(pools, name, grid=[0, 1]) for name in ("chrf", "bleu")}
        >>> channel_agreement(studies)[["first", "second", "transfer"]]
          first second  transfer
        0  chrf   bleu       0.0
        1  bleu   chrf       0.0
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
    """Return `ChannelStudy.trends`, with standard errors from the scores on `halves`."""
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
    """Return Sobol's indices, exact on the grid, from quality with an axis for each weight.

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
    """Return Pearson's correlation, or NaN if either side is constant."""
    if min(np.ptp(left.to_numpy()), np.ptp(right.to_numpy())) <= QUALITY_TOLERANCE:
        return math.nan
    return float(np.corrcoef(left, right)[0, 1])
