"""One source under channel weights: its matrices, and each term's share in its pick."""

import math

import numpy as np

from mbr_regret._core import TIE_TOLERANCE, Values, first_best
from mbr_regret.pools._samples import as_samples
from mbr_regret.pools._scored import Scored, firsts
from mbr_regret.simulate import Decoder, Samples
from mbr_regret.simulate._internal import (
    MBR,
    TERMS,
    Channel,
    Counted,
    contributions,
    is_constant,
    weights_text,
)


def counted(source: Scored, reading: str, negative: str) -> Counted:
    """Return the source as the channels need it: in both directions, and with no negative value."""
    channel = Channel(reading=reading, negative=negative)
    return channel.counted(as_samples(source), f"The utility of source {source.id}")


def explain(channel: Channel, samples: Samples, source: Scored, pick: int) -> Values:
    """Return plain MBR's pick, and each term's share in the lead of the row `pick`, as columns."""
    parts = contributions(channel.counted(samples), channel.exponents, pick)
    lead, plain = float(parts.sum()), first_best(samples.mean_utility())
    shares = parts / lead if lead > TIE_TOLERANCE else np.full(len(parts), math.nan)
    columns = {"plain_index": int(firsts(source.rows)[plain]), "log_lead": lead}
    return columns | {f"share_{name}": share for name, share in zip(TERMS, shares, strict=True)}


def constant_notes(decoder: Decoder, constant: int, sources: int) -> list[str]:
    """Return a warning if the score is always constant, or was so on `constant` sources."""
    if isinstance(decoder, Channel) and is_constant(decoder.exponents):
        weights = weights_text((decoder.exponents * (1 + decoder.root)).tolist())
        return [
            f"The score of weights={weights} is constant: it cannot tell candidates apart, so the "
            "pick is merely the first one."
        ]
    note = f"The score is constant for {constant} of {sources} sources; their pick is the first."
    return [note] if constant and not isinstance(decoder, MBR) else []
