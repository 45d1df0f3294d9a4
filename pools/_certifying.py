"""The certificate of a source's pick, or the reason why it has none."""

import numpy as np

from mbr_regret.bounds._internal import regret_limit
from mbr_regret.pools._input_warnings import NOT_IID
from mbr_regret.pools._range import Range
from mbr_regret.pools._samples import reference_numbers
from mbr_regret.pools._scored import Relation, Scored
from mbr_regret.simulate import Decoder
from mbr_regret.simulate._internal import Channel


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
        return (
            "the matrix is not square: say independent=true if its candidates were drawn "
            "independently of its references"
        )
    return ""


def certify(source: Scored, pick: int, delta: float, span: Range) -> float:
    """Return the certificate of the pick, a row of the matrix, in the utility's own units."""
    matrix, drawn = span.rescaled(source.matrix), len(source.rows)
    pairs, own = len(matrix) - 1, None
    if source.relation is not Relation.INDEPENDENT:
        numbers = reference_numbers(source)
        pairs, own = drawn * (drawn - 1), np.full(len(matrix), -1)
        own[numbers[numbers < len(matrix)]] = np.flatnonzero(numbers < len(matrix))
    unsure = source.relation is Relation.OVERLAPPING
    return span.width * regret_limit(matrix, pick, source.counts, pairs, delta, own, unsure=unsure)
