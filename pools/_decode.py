"""Decoding real pools: each source in turn is scored, decoded and certified."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mbr_regret._core import ANY_TEXT, Array, InputError, Values, first_best, tied
from mbr_regret._core.checks import PROBABILITY, one_of, whole
from mbr_regret._core.options import from_keys, option, options_of, takes
from mbr_regret._core.seeds import generator
from mbr_regret._core.statistics import normalised
from mbr_regret.bounds._internal import mean_regret_limit
from mbr_regret.pools._certifying import certify, held_out_evidence, obstacle, split
from mbr_regret.pools._channels._explaining import constant_notes, explain
from mbr_regret.pools._corpus_scores import ANY_RIGHT, CorpusScores
from mbr_regret.pools._input_warnings import InputWarnings, is_unspaced, matrix_facts
from mbr_regret.pools._pool import Pool
from mbr_regret.pools._quality import Judging
from mbr_regret.pools._range import RANGE, Range
from mbr_regret.pools._resuming import Keep
from mbr_regret.pools._samples import (
    LENGTHS,
    DecoderChoice,
    as_samples,
    empty_answers,
    probability_weights,
    vote_shares,
)
from mbr_regret.pools._scored import Scored, firsts, mirrored, numbered_sources
from mbr_regret.pools._utilities._utility import UtilityLike
from mbr_regret.pools._utilities._vote import as_written, vote_of
from mbr_regret.simulate._internal import MAP, MBR, Channel


@dataclass(frozen=True)
class DecodeSettings(DecoderChoice, Judging):
    """The options of `decode`."""

    _topic = "Decoder"
    delta: float = option(0.1, PROBABILITY, "allowed failure probability of each certificate")
    weighting: str = option(
        "uniform",
        one_of(("uniform", "probability")),
        "uniform counts every sample; probability weights each distinct text by its probability",
    )
    length_norm: str = option(
        "none", one_of(LENGTHS), "divide those log-probabilities by the words or the characters"
    )
    holdout: int | None = option(
        None, whole(1), "samples kept from the decoder, to certify the mean regret of its picks"
    )
    n: int | None = option(None, whole(1), "decode from this many samples, chosen at random (all)")
    best: int | None = option(None, whole(1), "also list this many of the best candidates")
    range: Range = RANGE.field()
    seed: int = option(0, whole(0), "seed of the split, of a random decoder and of the bootstrap")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.is_weighted and not isinstance(self.decoder, MBR | Channel):
            raise InputError("weighting=probability needs decoder=mbr or decoder=channel.")
        if self.length_norm != "none" and not self.is_weighted:
            raise InputError(f"length_norm={self.length_norm} needs weighting=probability.")

    @property
    def is_weighted(self) -> bool:
        return self.weighting == "probability"

    def counts_votes(self, source: Scored) -> bool:
        """Return whether the source is decoded by counting its answers, with no matrix."""
        return bool(vote_of(source.utility)) and isinstance(self.decoder, MBR | MAP)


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
            - `answer`, with `utility=exact`: the pick's answer.
            - `system`, if the pools name systems: the first of those that wrote the pick.
            - `heldout_utility`, with `holdout`: the pick's mean utility over the held-out samples.

            The channel decoder adds these.

            - `plain_index`: plain MBR's pick.
            - `log_lead`: ln(the pick's score / the candidates' mean score).
            - `share_alpha`, `share_beta`, `share_gamma`, `share_delta`: each term's Shapley value
              in `log_lead`, as a fraction of it. They are NaN if there is no lead.
        quality: Corpus scores of the picks, over the sources that have human references. It is
            empty if none has.

            - `chrf`, `bleu`, and `chrf++` if that is the utility or the quality: from 0 to 100.
              A vote has none of these.
            - `accuracy`, `any_right`, with `exact`: the shares of sources whose pick, and of whose
              samples any, has a reference's answer.
            - `mean_utility`, with any other utility: its mean against each pick's best reference.
        notes: Warnings about the input.
        corpus: The same scores in a row, named in `system` after the decoder. Each has a 95%
            bootstrap interval over the `sources`, as `_low` and `_high`. Each system that was
            combined has a row too, with its paired `lead` over the combination in the quality
            metric, and the share of sources in which its text was `picked`.
        metric: The key in `quality` of the quality metric.
        signatures: sacreBLEU's signature for each of its scores.
        mean_certificate: With `holdout`, a bound on the mean regret of the picks, in the utility's
            units (see `bounds.mean_certificate`). It is None if the utility leaves `range`.
        best: With `best`, the best distinct candidates of each source by the decoder's own score:
            `id`, `rank` from 1, `index`, `text` and `score`.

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
    corpus: pd.DataFrame = field(default_factory=pd.DataFrame)
    metric: str = "chrf"
    signatures: dict[str, str] = field(default_factory=dict)
    mean_certificate: float | None = None
    best: pd.DataFrame = field(default_factory=pd.DataFrame)


class _Pick(NamedTuple):
    """One decision: the source with the entries computed so far, the chosen row, its columns."""

    source: Scored
    row: int
    columns: Values
    scores: Array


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

    With `holdout`, that many of each source's samples are kept from the decoder, and bound the mean
    regret of all the picks, for any decoder. Samples that `n` leaves unused still count as rivals.
    If the candidates are not the references, both keys count references, and all candidates stay.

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
        the results that options add.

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
    stream = numbered_sources(sources, utility, **settings.utility_options(utility))
    first, warnings, records, references = next(stream), InputWarnings(), [], []
    scorer, span = CorpusScores(settings, first.utility), settings.range
    for position, source in enumerate(itertools.chain([first], stream)):
        work = partial(_decoded, source, position, settings, scorer)
        records.append(keep(["source", position], work))
        warnings.see(source, records[-1]["matrix"])
        references.append(source.pool.references if source.pool else ())
    judged = [record["quality"] for record in records if record["quality"]]
    with pd.option_context(*ANY_TEXT):
        table = pd.DataFrame([record["row"] for record in records])
        best = pd.DataFrame([row for record in records for row in record["best"]])
        corpus = scorer.table(judged, settings.decoder.name, settings.seed)
    notes, limit = warnings.notes(span, settings.lower_is_better), None
    notes += constant_notes(settings.decoder, sum(r["all_tied"] for r in records), len(table))
    if not span.holds(warnings.least, warnings.greatest):
        # One value outside shows that the range is wrong, which voids every certificate.
        seen = span.as_given(warnings.least, warnings.greatest, settings.lower_is_better)
        table["certificate"] = math.nan
        table["no_certificate"] = table["no_certificate"].replace("", span.request(*seen))
        if settings.holdout:
            notes.append(f"The mean regret has no certificate, because {span.request(*seen)}.")
    elif settings.holdout:
        terms = np.array([record["terms"] for record in records])
        limit = span.width * mean_regret_limit(terms, settings.holdout, settings.delta)
    quality = {key: float(corpus[key][0]) for key in (*scorer.metrics, ANY_RIGHT) if key in corpus}
    if judged and scorer.own.key not in quality:
        notes.append(f"There is no {scorer.own.name}: the utility fails on a human reference.")
    notes += _quality_notes(references, settings.tokenize if "bleu" in quality else None)
    return Decoding(
        table, quality, notes, corpus, scorer.own.key, scorer.signatures(judged), limit, best
    )


def _decoded(
    given: Scored, position: int, settings: DecodeSettings, scorer: CorpusScores
) -> Values:
    """Return all that the result needs of one source's decoding."""
    span, pool, is_loss = settings.range, given.pool, settings.lower_is_better
    source = mirrored(given, span) if is_loss else given
    parts = split(source, settings.n, settings.holdout, generator("split", settings.seed, position))
    pick, indices = _pick(parts.seen, position, settings), parts.positions[firsts(parts.seen.rows)]
    facts, index = matrix_facts(pick.source), int(indices[pick.row])

    def named(row: int) -> Values:
        return {"index": int(indices[row]), "text": pool and as_written(pool.samples[indices[row]])}

    row: Values = {"id": source.id, **named(pick.row), "expected_utility": None}  # fixes its place
    row |= _certified(pick, settings, facts) | pick.columns
    if "plain_index" in row:
        row["plain_index"] = int(parts.positions[row["plain_index"]])
    row |= {"answer": str(pool.samples[index])} if pool and vote_of(source.utility) else {}
    row |= {"system": pool.systems[index]} if pool and pool.systems else {}
    found = {"row": row, "matrix": facts, "quality": scorer.statistics(pool, index)}
    if parts.held_out is not None:
        evidence = held_out_evidence(parts.held_out, pick.row, span)
        row["heldout_utility"], found["terms"] = evidence["utility"], evidence["terms"]
        facts["least"] = float(np.fmin(facts["least"], evidence["extremes"][0]))
        facts["greatest"] = float(np.fmax(facts["greatest"], evidence["extremes"][1]))
    for name in row.keys() & {"expected_utility", "heldout_utility"} if is_loss else ():
        row[name] = span.mirrored(row[name])
    is_mean_loss = is_loss and isinstance(settings.decoder, MBR)
    scores = span.mirrored(pick.scores) if is_mean_loss else pick.scores
    best = [
        {"id": source.id, "rank": rank, **named(y), "score": float(scores[y])}
        for rank, y in enumerate(_best_rows(pick, settings.best or 0), 1)
    ]
    return found | {"best": best, "all_tied": len(scores) > 1 and bool(tied(pick.scores).all())}


def _best_rows(pick: _Pick, count: int) -> list[int]:
    """Return the pick and the next best rows, without those that the decoder ruled out."""
    order = np.argsort(-pick.scores, kind="stable")[:count].tolist()
    return [pick.row, *(y for y in order if y != pick.row and pick.scores[y] > -np.inf)][:count]


def _pick(source: Scored, position: int, settings: DecodeSettings) -> _Pick:
    """Run the decoder on the source at this position in the corpus."""
    decoder, columns = settings.decoder, {"candidates": len(source.rows)}
    weights = probability_weights(source, settings.length_norm) if settings.is_weighted else None
    empty, extra = empty_answers(source), Values()
    if settings.counts_votes(source):
        values = means = vote_shares(source, source.counts if weights is None else weights)
        calls = 0
    else:
        samples = as_samples(source, settings.seed, position)
        if weights is not None:
            samples.candidate_counts = samples.reference_counts = weights
        _, values, calls = decoder._scored(samples)
        means = samples._asked() @ normalised(samples.reference_counts)
        source = source if source.matrix.size else replace(source, matrix=samples._asked())
    values = values if empty.all() else np.where(empty, -np.inf, values)
    row = first_best(values)
    if empty[row]:  # the decoder ruled out every other answer
        row = int(empty.argmin())
    if isinstance(decoder, Channel):
        extra = explain(decoder, samples, source, row)
    columns = {"expected_utility": means[row], **columns, "distinct": len(values)}
    return _Pick(source, row, columns | extra | {"utility_calls": calls}, values)


def _certified(pick: _Pick, settings: DecodeSettings, facts: Values) -> Values:
    """Return the columns of the pick's certificate, which needs the utility to be in its range."""
    reason, limit = obstacle(pick.source, settings.decoder, settings.is_weighted), math.nan
    if not reason and settings.range.holds(facts["least"], facts["greatest"]):
        limit = certify(pick.source, pick.row, settings.delta, settings.range)
    return {"certificate": limit, "no_certificate": reason}


def _quality_notes(references: list[Sequence[str]], tokenize: str | None) -> list[str]:
    """Return warnings about the corpus scores, given each source's human references."""
    joined, notes = ["".join(each) for each in references if each], []
    if 0 < len(joined) < len(references):
        notes.append(f"Corpus quality covers the {len(joined)} sources that have references.")
    if 2 * sum(map(is_unspaced, joined)) > len(joined) and tokenize == "13a":
        notes.append("Corpus BLEU needs tokenize=zh, ja-mecab or char for this language.")
    return notes
