"""The options of `decode`, and its work on one source."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mbr_regret._core import Array, InputError, Values, first_best, tied
from mbr_regret._core.checks import PROBABILITY, flag, one_of, whole
from mbr_regret._core.options import option
from mbr_regret._core.seeds import generator
from mbr_regret._core.statistics import normalised
from mbr_regret.pools._channels._explaining import explain
from mbr_regret.pools._decoding._certifying import certify, held_out_evidence, obstacle
from mbr_regret.pools._decoding._scores import CorpusScores
from mbr_regret.pools._decoding._split import split
from mbr_regret.pools._input_warnings import matrix_facts
from mbr_regret.pools._quality import Judging
from mbr_regret.pools._range import RANGE, Range
from mbr_regret.pools._samples import (
    LENGTHS,
    DecoderChoice,
    as_samples,
    empty_answers,
    probability_weights,
    vote_shares,
    without_empty,
)
from mbr_regret.pools._scored import Relation, Scored, firsts, mirrored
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
    independent: bool = option(
        False,
        flag,
        "whether the candidates were drawn independently of the references",
        topic="Input files",
    )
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

    def related(self, source: Scored) -> Scored:
        """Return the source as `independent` says, even if one of its lists contains the other."""
        has_two = source.pool is not None and bool(source.pool.pseudo_references)
        is_told = self.independent and (has_two or source.relation is Relation.UNKNOWN)
        return replace(source, relation=Relation.INDEPENDENT) if is_told else source

    def counts_votes(self, source: Scored) -> bool:
        """Return whether the source is decoded by counting its answers, with no matrix."""
        return bool(vote_of(source.utility)) and isinstance(self.decoder, MBR | MAP)


class _Pick(NamedTuple):
    """One decision: the source with the entries computed so far, the chosen row, its columns."""

    source: Scored
    row: int
    columns: Values
    scores: Array


def decode_source(
    given: Scored, position: int, settings: DecodeSettings, scorer: CorpusScores
) -> Values:
    """Return all that the result needs of one source's decoding."""
    span, pool, is_loss = settings.range, given.pool, settings.lower_is_better
    source = settings.related(mirrored(given, span) if is_loss else given)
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
        row["rivals"] = len(parts.held_out.rows)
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
    row = first_best(values := without_empty(values, empty))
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
