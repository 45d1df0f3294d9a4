"""One source under channel weights: its matrices, its pick, and each term's share in that."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mbr_regret._core.checks import one_of
from mbr_regret._core.errors import InputError
from mbr_regret._core.tolerances import TIE_TOLERANCE, tied
from mbr_regret._core.types import Array
from mbr_regret.pools._pool import Distinct
from mbr_regret.pools._scored import Relation, Scored, firsts, model_references
from mbr_regret.simulate._internal import (
    TERMS,
    Channel,
    Counted,
    contributions,
    is_constant,
    log_scores,
    non_negative,
    relative_scores,
    weights_text,
)

NEGATIVES = ("refuse", "shift", "clip")
_ADVICE = (
    "Say negative=shift to raise such a source's least value to 0, which keeps plain MBR's picks, "
    "or negative=clip to set negative values to 0."
)


def requested(
    weights: Sequence[float] | None, preset: str | None, reading: str, root: bool, negative: str
) -> Channel | None:
    """The checked channel, or None if every key is at its default, which is plain MBR."""
    channel = Channel.of(weights, preset, reading, root)
    is_default = one_of(NEGATIVES)("negative", negative) == "refuse" and channel == Channel.of()
    return None if is_default and weights is None else channel


def counted(scored: Scored, reading: str, negative: str) -> Counted:
    """The source as the channels need it: in both directions, and with no negative value."""
    matrices = [scored.matrix] if reading == "joint" else [scored.matrix, _reversed(scored)]
    if negative == "shift":
        least = min(0, *(matrix.min() for matrix in matrices))
        matrices = [matrix - least for matrix in matrices]
    elif negative == "clip":
        matrices = [matrix.clip(0) for matrix in matrices]
    matrices = [non_negative(m, f"The utility of source {scored.id}", _ADVICE) for m in matrices]
    hypotheses = np.bincount(scored.rows).astype(np.float64)
    return Counted(matrices[0], matrices[-1], hypotheses, scored.counts)


def _reversed(scored: Scored) -> Array:
    if scored.relation is Relation.SAME:
        return scored.matrix.T
    if scored.utility is None or (pool := scored.pool) is None:
        raise InputError(
            f"reading=reverse needs u(reference, hypothesis), and the matrix of source {scored.id} "
            "is not of candidates against themselves. Use reading=joint, or a pool with a utility."
        )
    rows, columns = Distinct.of(pool.samples), Distinct.of(model_references(pool))
    return scored.utility(columns.texts, rows.texts, pool.source).T


def best_and_ties(source: Counted, exponents: Array) -> tuple[int, int]:
    """The first row that ties for the best score, and how many do."""
    ties = tied(relative_scores(log_scores(source, exponents)))
    return int(ties.argmax()), int(ties.sum())


class Choice(NamedTuple):
    """A pick as a row of the matrix, the columns that explain it, and whether all rows tied."""

    pick: int
    columns: dict[str, Any]
    is_tied: bool


def choose(
    scored: Scored, channel: Channel, negative: str, plain: int, masses: Array | None = None
) -> Choice:
    """`plain` is plain MBR's row. `masses` replaces the counts on both sides."""
    source = counted(scored, channel.reading, negative)
    if masses is not None:
        source = source._replace(hypotheses=masses, references=masses)
    pick, ties = best_and_ties(source, channel.exponents)
    if keeps_plain(channel, negative):  # a shift can move a gap across the tolerance for ties
        pick = plain
    parts = contributions(source, channel.exponents, pick)
    lead = float(parts.sum())
    shares = parts / lead if lead > TIE_TOLERANCE else np.full(len(parts), math.nan)
    columns = {"plain_index": int(firsts(scored.rows)[plain]), "log_lead": lead}
    columns |= {f"share_{name}": share for name, share in zip(TERMS, shares, strict=True)}
    return Choice(pick, columns, 1 < ties == len(scored.matrix))


def keeps_plain(channel: Channel, negative: str) -> bool:
    """Whether the picks are always those of plain MBR."""
    return channel.is_plain and negative != "clip"


def constant_notes(channel: Channel, constant: int, sources: int) -> list[str]:
    """The warning, if the score is constant in theory or was so on `constant` sources."""
    if is_constant(channel.exponents):
        return [
            f"The score of weights={weights_text(channel.weights)} is constant: it cannot tell "
            "candidates apart, so the pick is merely the first one."
        ]
    if constant:
        return [
            f"The score is constant for {constant} of {sources} sources; their pick is the first."
        ]
    return []
