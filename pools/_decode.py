"""Decoding real pools: each source in turn is scored, decoded and certified."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

import pandas as pd

from mbr_regret._core import ANY_TEXT, InputError, Values, first_best, tied
from mbr_regret._core.checks import PROBABILITY, one_of, whole
from mbr_regret._core.options import from_keys, like, option, options_of, takes
from mbr_regret._core.statistics import normalised
from mbr_regret.pools._certifying import certify, obstacle
from mbr_regret.pools._channels._explaining import constant_notes, explain
from mbr_regret.pools._input_warnings import InputWarnings, is_unspaced, matrix_facts
from mbr_regret.pools._pool import Pool
from mbr_regret.pools._quality import corpus_quality
from mbr_regret.pools._range import LOWER_IS_BETTER, RANGE, Range
from mbr_regret.pools._resuming import Keep
from mbr_regret.pools._samples import DecoderChoice, as_samples, probability_weights
from mbr_regret.pools._scored import Scored, firsts, mirrored, numbered_sources
from mbr_regret.pools._utilities._catalogue import EXACT, UtilityOptions
from mbr_regret.pools._utilities._utility import UtilityLike
from mbr_regret.simulate._internal import MBR, Channel


@dataclass(frozen=True)
class DecodeSettings(DecoderChoice):
    """The options of `decode`."""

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
    lower_is_better: bool = LOWER_IS_BETTER.field()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.is_weighted and not isinstance(self.decoder, MBR | Channel):
            raise InputError("weighting=probability needs decoder=mbr or decoder=channel.")

    @property
    def is_weighted(self) -> bool:
        return self.weighting == "probability"


@dataclass(frozen=True)
class Decoding:
    """The result of `decode`.

    Attributes:
        table: A row for each source, with these columns.

            - `id`: the source's name.
            - `index`, `text`: the pick's position among the samples as given, from 0, and its
              text, which is None for a matrix without texts.
            - `expected_utility`: the pick's mean utility over the model's samples. It is NaN if
              the decoder did not ask for the pick's whole row.
            - `certificate`: a bound on the pick's regret under the model, in the utility's units.
            - `no_certificate`: why `certificate` is NaN, or "" where it is not.
            - `candidates`, `distinct`: the number of candidates, with and without duplicates.
            - `utility_calls`: the number of distinct pairs that the decoder asked for.

            The channel decoder adds these.

            - `plain_index`: plain MBR's pick.
            - `log_lead`: ln(the pick's score / the candidates' mean score).
            - `share_alpha`, `share_beta`, `share_gamma`, `share_delta`: each term's Shapley value
              in `log_lead`, as a fraction of it. They are NaN if there is no lead.
        quality: Corpus `chrf` and `bleu` of the picks from 0 to 100, over the sources that have
            human references. It is empty if none has. With the utility `exact` it also has
            `accuracy`, the share of picks that equal a reference.
        notes: Warnings about the input.

    Example:
        >>> result = decode([Pool(["a cat", "a dog", "a cat"], references=["a cat"])])
        >>> result.table[["index", "text", "candidates", "distinct", "utility_calls"]]
           index   text  candidates  distinct  utility_calls
        0      0  a cat           3         2              4
        >>> round(result.quality["chrf"])
        100
    """

    table: pd.DataFrame
    quality: dict[str, float]
    notes: list[str]


class _Pick(NamedTuple):
    """One decision: the source with the entries computed so far, the chosen row, its columns."""

    source: Scored
    row: int
    columns: Values
    all_tied: bool


@takes(options_of(DecodeSettings))
def decode(
    sources: Iterable[Pool | Scored], utility: UtilityLike = "chrf", **options: Any
) -> Decoding:
    """Pick a candidate for each source, and bound the regret of that pick.

    By default this is MBR: the candidate h with the highest mean of u(h, r) over the model's
    samples r, which are the pool's pseudo-references if it has any. Of tied scores, the first wins.

    With probability 1 - delta for each source, no candidate's expected utility under the model
    exceeds the pick's by more than its certificate (see `bounds.certificate`). That assumes
    independent samples and a utility within `range`, and applies only to plain, unweighted MBR.

    `decoder` is a name or an instance of your own `simulate.Decoder`. Giving `weights`, `preset`,
    or another value than the default for `reading`, `root` or `negative` chooses `channel`, whose
    score `channels` describes.

    Args:
        sources: Pools, or matrices from `Scored.from_matrix`. They are read one at a time.
        utility: Scores the pools: a name, a function of two texts, or from `make_utility`.
        {options}

    Returns:
        A `Decoding`, with the corpus `quality`, any `notes`, and a `table` with a row for each
        source: `id`, `index`, `text`, `expected_utility`, `certificate`, `no_certificate`,
        `candidates`, `distinct` and `utility_calls`. `help(Decoding)` defines each column, and
        those that the channel decoder adds.

    Example:
        >>> pool = Pool(["a dog", "a dog", "the cat sat", "the cat sat down", "the cat sat up"])
        >>> decode([pool]).table[["text", "utility_calls"]]
                       text  utility_calls
        0  the cat sat down             16
        >>> decode([pool], decoder="map").table[["text", "expected_utility", "utility_calls"]]
            text  expected_utility  utility_calls
        0  a dog               NaN              0
    """
    return decode_resumably(sources, utility, from_keys(DecodeSettings, options), Keep())


def decode_resumably(
    sources: Iterable[Pool | Scored], utility: UtilityLike, settings: DecodeSettings, keep: Keep
) -> Decoding:
    """Do the work of `decode`, with each source's result passing through `keep`."""
    warnings, rows, references, all_tied = InputWarnings(), [], [], 0
    for position, source in enumerate(numbered_sources(sources, utility, settings.tokenize)):
        found = keep(position, partial(_decoded, source, position, settings))
        warnings.see(source, found["matrix"])
        rows.append(found["row"])
        references.append(source.pool.references if source.pool else ())
        all_tied += found["all_tied"]
    with pd.option_context(*ANY_TEXT):
        table = pd.DataFrame(rows)
    notes = warnings.notes(settings.range, settings.lower_is_better)
    notes += constant_notes(settings.decoder, all_tied, len(table))
    if not settings.range.holds(warnings.least, warnings.greatest):
        # One value outside shows that the range is wrong, which voids every certificate.
        seen = settings.range.as_given(warnings.least, warnings.greatest, settings.lower_is_better)
        request = settings.range.request(*seen)
        table["certificate"] = math.nan
        table["no_certificate"] = table["no_certificate"].replace("", request)
    quality = corpus_quality(table["text"].tolist(), references, tokenize=settings.tokenize)
    if quality and source.utility is EXACT:
        pairs = zip(table["text"], references, strict=True)
        quality["accuracy"] = fmean(EXACT([text], each).max() for text, each in pairs if each)
    return Decoding(table, quality, notes + _quality_notes(references, settings.tokenize))


def _decoded(source: Scored, position: int, settings: DecodeSettings) -> Values:
    """Return all that the result needs of one source's decoding."""
    span = settings.range
    pick = _pick(mirrored(source, span) if settings.lower_is_better else source, position, settings)
    facts = matrix_facts(pick.source)
    row = _row(
        pick,
        settings,
        not facts["least"] <= facts["greatest"] or span.holds(facts["least"], facts["greatest"]),
    )
    if settings.lower_is_better:
        row["expected_utility"] = span.mirrored(row["expected_utility"])
    return {"row": row, "matrix": facts, "all_tied": pick.all_tied}


def _pick(source: Scored, position: int, settings: DecodeSettings) -> _Pick:
    """Run the decoder on the source at this position in the corpus."""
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
    """Return the pick's row of the table. It is certified only if the utility is `in_range`."""
    source, index = pick.source, int(firsts(pick.source.rows)[pick.row])
    reason, limit = obstacle(source, settings.decoder, settings.is_weighted), math.nan
    if in_range and not reason:
        limit = certify(source, pick.row, settings.delta, settings.range)
    row = {"id": source.id, "index": index, "text": source.pool and source.pool.samples[index]}
    row["expected_utility"] = None  # fixes the column's place; `pick.columns` has its value
    return row | {"certificate": limit, "no_certificate": reason} | pick.columns


def _quality_notes(references: list[Sequence[str]], tokenize: str) -> list[str]:
    """Return warnings about the corpus scores, given each source's human references."""
    joined, notes = ["".join(each) for each in references if each], []
    if 0 < len(joined) < len(references):
        notes.append(f"Corpus quality covers the {len(joined)} sources that have references.")
    if 2 * sum(map(is_unspaced, joined)) > len(joined) and tokenize == "13a":
        notes.append("Corpus BLEU needs tokenize=zh, ja-mecab or char for this language.")
    return notes
