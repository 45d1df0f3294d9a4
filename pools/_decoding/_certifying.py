"""The certificate of a source's pick, and its part in the certificate of a test set."""

import numpy as np

from mbr_regret._core import Array, Positions, Values
from mbr_regret._core.statistics import normalised
from mbr_regret.bounds._internal import lead_terms, regret_limit
from mbr_regret.pools._input_warnings import NOT_IID
from mbr_regret.pools._pool import Distinct
from mbr_regret.pools._range import Range
from mbr_regret.pools._samples import empty_answers, reference_numbers, vote_shares
from mbr_regret.pools._scored import Relation, Scored, completed, firsts, model_references
from mbr_regret.pools._utilities._vote import vote_of
from mbr_regret.simulate import Decoder
from mbr_regret.simulate._internal import Channel

NOT_SQUARE = (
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
        return NOT_SQUARE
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
    height = source._shape[0]
    pairs, own = height - 1, np.full(height, -1)
    if source.relation is not Relation.INDEPENDENT:
        numbers, pairs = reference_numbers(source), drawn * (drawn - 1)
        own[numbers[numbers < height]] = np.flatnonzero(numbers < height)
    unsure, row = source.relation is Relation.OVERLAPPING, int(rows.searchsorted(pick))
    return span.width * regret_limit(
        span.rescaled(matrix), row, source.counts, pairs, delta, own[rows], unsure=unsure
    )


def held_out_evidence(held_out: Scored, pick: int, span: Range) -> Values:
    """Return the pick's held-out utility, its `lead_terms`, and the extreme utilities seen."""
    rows, matrix = _contenders(held_out, pick)
    row, counts = int(rows.searchsorted(pick)), held_out.counts
    return {
        "utility": matrix[row] @ normalised(counts),
        "terms": lead_terms(span.rescaled(matrix).clip(0, 1), row, counts),
        "extremes": (float(matrix.min()), float(matrix.max())),
    }
