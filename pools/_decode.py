"""Decoding real pools: each source is read, picked from, certified and summed up in turn."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import pandas as pd

from mbr_regret._core import InputError, Values, first_best, tied
from mbr_regret._core.checks import PROBABILITY, one_of, whole
from mbr_regret._core.options import from_keys, like, option, options_of, takes
from mbr_regret._core.statistics import normalised
from mbr_regret.pools._certifying import certify, obstacle
from mbr_regret.pools._channels._explaining import constant_notes, explain
from mbr_regret.pools._input_warnings import InputWarnings, is_unspaced
from mbr_regret.pools._pool import Pool
from mbr_regret.pools._quality import corpus_quality
from mbr_regret.pools._range import RANGE, Range
from mbr_regret.pools._samples import DecoderChoice, as_samples, probability_weights
from mbr_regret.pools._scored import Scored, firsts, numbered_sources
from mbr_regret.pools._utilities._catalogue import UtilityOptions
from mbr_regret.pools._utilities._utility import UtilityLike
from mbr_regret.simulate._internal import MBR, Channel


@dataclass(frozen=True)
class DecodeSettings(DecoderChoice):
    """How to pick and to certify."""

    _topic = "Decoder"
    delta: float = option(0.1, PROBABILITY, "allowed failure probability of each certificate")
    weighting: str = option(
        "uniform",
        one_of(("uniform", "probability")),
        "uniform counts every sample; probability weights each distinct text by its probability",
    )
    range: Range = RANGE.field()
    tokenize: str = like(UtilityOptions, "tokenize")
    seed: int = option(0, whole(0), "seed of a decoder that is random")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.is_weighted and not isinstance(self.decoder, MBR | Channel):
            raise InputError("weighting=probability needs decoder=mbr or decoder=channel.")

    @property
    def is_weighted(self) -> bool:
        return self.weighting == "probability"


@dataclass(frozen=True)
class Decoding:
    """What `decode` found.

    Attributes:
        table: A row for each source: `id`, `index` (into the samples as given), `text`,
            `expected_utility`, `certificate`, and `no_certificate` (why, where there is none).
            Channel weights add `plain_index`, `log_lead`, and `share_alpha` to `share_delta`.
        quality: Corpus `chrf` and `bleu` from 0 to 100, if there are human references.
        notes: Warnings about the input.
    """

    table: pd.DataFrame
    quality: dict[str, float]
    notes: list[str]


class _Pick(NamedTuple):
    """A source with the entries that are now known, the row picked, and the columns about it."""

    source: Scored
    row: int
    columns: Values
    all_tied: bool


@takes(options_of(DecodeSettings))
def decode(
    sources: Iterable[Pool | Scored], utility: UtilityLike = "chrf", **options: Any
) -> Decoding:
    """For each source, pick the candidate with the highest mean utility over the model's samples.

    With probability 1 - delta for each source, no candidate's expected utility under the model
    exceeds the pick's by more than its certificate. That assumes independent samples.

    Args:
        sources: Pools, or matrices from `Scored.from_matrix`. They are read one at a time.
        utility: Scores the pools: a name, a function of two texts, or from `make_utility`.
        {options}
    """
    settings, warnings = from_keys(DecodeSettings, options), InputWarnings()
    rows, references, all_tied = [], [], 0
    for position, source in enumerate(numbered_sources(sources, utility, settings.tokenize)):
        pick = _pick(source, position, settings)
        warnings.see(pick.source)
        rows.append(_row(pick, settings, settings.range.holds(warnings.least, warnings.greatest)))
        references.append(source.pool.references if source.pool else ())
        all_tied += pick.all_tied
    table, notes = pd.DataFrame(rows), warnings.notes(settings.range)
    notes += constant_notes(settings.decoder, all_tied, len(table))
    if not settings.range.holds(warnings.least, warnings.greatest):
        # One value outside shows that the range is wrong, which voids every certificate.
        request = settings.range.request(warnings.least, warnings.greatest)
        table["certificate"] = math.nan
        table["no_certificate"] = table["no_certificate"].replace("", request)
    quality = corpus_quality(table["text"].tolist(), references, tokenize=settings.tokenize)
    return Decoding(table, quality, notes + _quality_notes(references, settings.tokenize))


def _pick(source: Scored, position: int, settings: DecodeSettings) -> _Pick:
    samples, decoder = as_samples(source, settings.seed, position), settings.decoder
    if settings.is_weighted:
        samples.candidate_counts = samples.reference_counts = probability_weights(source)
    scores = decoder._scored(samples)
    row, asked = first_best(scores.values), samples._asked()
    columns = {"expected_utility": (asked @ normalised(samples.reference_counts))[row]}
    columns |= {"candidates": len(source.rows), "distinct": len(asked)}
    columns |= explain(decoder, samples, source, row) if isinstance(decoder, Channel) else {}
    known = source if source.matrix.size else replace(source, matrix=asked)
    all_tied = len(asked) > 1 and bool(tied(scores.values).all())
    return _Pick(known, row, columns | {"utility_calls": scores.calls}, all_tied)


def _row(pick: _Pick, settings: DecodeSettings, in_range: bool) -> Values:
    source, index = pick.source, int(firsts(pick.source.rows)[pick.row])
    reason, limit = obstacle(source, settings.decoder, settings.is_weighted), math.nan
    if in_range and not reason:
        limit = certify(source, pick.row, settings.delta, settings.range)
    row = {"id": source.id, "index": index, "text": source.pool and source.pool.samples[index]}
    row["expected_utility"] = None  # fixes the column's place; `pick.columns` has its value
    return row | {"certificate": limit, "no_certificate": reason} | pick.columns


def _quality_notes(references: list[Sequence[str]], tokenize: str) -> list[str]:
    joined, notes = ["".join(each) for each in references if each], []
    if 0 < len(joined) < len(references):
        notes.append(f"Corpus quality covers the {len(joined)} sources that have references.")
    if 2 * sum(map(is_unspaced, joined)) > len(joined) and tokenize == "13a":
        notes.append("Corpus BLEU needs tokenize=zh, ja-mecab or char for this language.")
    return notes
