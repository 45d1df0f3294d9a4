"""The certificate of a source's pick, and its part in the certificate of a test set."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mbr_regret._core import Array, InputError, Positions, Values
from mbr_regret._core.statistics import normalised
from mbr_regret.bounds._internal import lead_terms, regret_limit
from mbr_regret.pools._input_warnings import NOT_IID
from mbr_regret.pools._pool import Distinct
from mbr_regret.pools._range import Range
from mbr_regret.pools._samples import empty_answers, reference_numbers, vote_shares
from mbr_regret.pools._scored import Relation, Scored, completed, firsts, model_references, subset
from mbr_regret.pools._utilities._vote import vote_of
from mbr_regret.simulate import Decoder
from mbr_regret.simulate._internal import Channel

_NOT_SQUARE = (
    "the matrix is not square: say independent=true if its candidates were drawn "
    "independently of its references"
)


def obstacle(source: Scored, decoder: Decoder, weighted: bool) -> str:
    """Return why a pick can have no certificate, or "" if it can."""
    if isinstance(decoder, Channel) and not decoder.is_plain:
        return "it is for plain MBR, and these channel weights pick by another score"
    if not isinstance(decoder, Channel) and decoder.implements != "mbr":
        return f"it is for plain MBR, and decoder={decoder.name} picks by another rule"
    if np.isnan(source.matrix).any():
        return f"it needs the whole matrix, and decoder={decoder.name} asked for a part"
    if weighted:
        return "it is for plain MBR, and these references are weighted by probability"
    if source.pool is not None and not source.pool.iid:
        return NOT_IID
    if source.relation is Relation.UNKNOWN:
        return _NOT_SQUARE
    return ""


def _contenders(source: Scored, pick: int) -> tuple[Positions, Array]:
    """Return the pick and the rivals that can decide a certificate, with their rows of utilities.

    In a vote a rival's evidence grows with its votes, so the strongest stands for all the others.
    """
    if not (vote_of(source.utility) and source.utility and source.pool):
        matrix = completed(source).matrix
        return np.arange(len(matrix)), matrix
    leaders = np.argsort(-vote_shares(source, source.counts))[:2]
    rows = np.unique([pick, *leaders, *np.flatnonzero(empty_answers(source))])
    answers = [source.pool.samples[i] for i in firsts(source.rows)[rows]]
    return rows, source.utility(answers, Distinct.of(model_references(source.pool)).texts)


def certify(source: Scored, pick: int, delta: float, span: Range) -> float:
    """Return the certificate of the pick, a row of the matrix, in the utility's own units."""
    (rows, matrix), drawn = _contenders(source, pick), len(source.rows)
    height = int(source.rows.max()) + 1
    pairs, own = height - 1, np.full(height, -1)
    if source.relation is not Relation.INDEPENDENT:
        numbers, pairs = reference_numbers(source), drawn * (drawn - 1)
        own[numbers[numbers < height]] = np.flatnonzero(numbers < height)
    unsure, row = source.relation is Relation.OVERLAPPING, int(rows.searchsorted(pick))
    return span.width * regret_limit(
        span.rescaled(matrix), row, source.counts, pairs, delta, own[rows], unsure=unsure
    )


class Split(NamedTuple):
    """A source as the decoder sees it, the positions of those candidates, and the held-out part.

    `held_out` has the decoder's candidates first, so a row has the same number in both.
    """

    seen: Scored
    positions: Positions
    held_out: Scored | None


def require_split(source: Scored, n: int | None, holdout: int | None) -> None:
    """Refuse a source that is too small for the split, or whose held-out part proves nothing."""
    size, pool = len(source.columns), source.pool
    if (needed := (n or 1) + (holdout or 0)) > size:
        keys = " ".join(f"{k}={v}" for k, v in (("n", n), ("holdout", holdout)) if v)
        raise InputError(f"{keys} needs {needed:,} samples, and source {source.id} has {size:,}.")
    cause = ""
    if source.relation is Relation.SAME and pool is not None and not pool.iid:
        cause = f"{NOT_IID}. Give a model's samples as pseudo_references"
    elif source.relation is Relation.UNKNOWN:
        cause = _NOT_SQUARE
    elif source.relation is Relation.OVERLAPPING and source.rows.any():
        cause = (
            "one of samples and pseudo_references contains the other. Give the longer as samples"
        )
    if holdout and cause:
        raise InputError(
            f"holdout needs independent references, and in source {source.id} {cause}."
        )


def split(source: Scored, n: int | None, holdout: int | None, rng: Generator) -> Split:
    """Hold out references at random, and give the decoder n of the others.

    The decoder gets its samples in random order if any are held out, because the order of a sorted
    file could tell it about those.
    """
    require_split(source, n, holdout)
    everyone = np.arange(len(source.rows))
    if not (n or holdout):
        return Split(source, everyone, None)
    held, rest = np.split(rng.permutation(len(source.columns)), [holdout or 0])
    used = rest[:n] if holdout else np.sort(rest[:n])
    candidates, rivals = (used, rest) if source.relation is Relation.SAME else (everyone, everyone)
    judged = subset(source, rivals, held, Relation.INDEPENDENT) if holdout else None
    return Split(subset(source, candidates, used, source.relation), candidates, judged)


def held_out_evidence(held_out: Scored, pick: int, span: Range) -> Values:
    """Return the pick's held-out utility, its `lead_terms`, and the extreme utilities seen."""
    rows, matrix = _contenders(held_out, pick)
    row, counts = int(rows.searchsorted(pick)), held_out.counts
    return {
        "utility": matrix[row] @ normalised(counts),
        "terms": lead_terms(span.rescaled(matrix).clip(0, 1), row, counts),
        "extremes": (float(matrix.min()), float(matrix.max())),
    }
