"""The decoders that the key `decoder` names."""

from mbr_regret._core.options import by_name
from mbr_regret.simulate._decoders._beam import Beam
from mbr_regret.simulate._decoders._channel import Channel
from mbr_regret.simulate._decoders._cheap import (
    Aggregated,
    FewerReferences,
    FewerSamples,
    Halving,
    LowRank,
    Pruned,
    Rerank,
)
from mbr_regret.simulate._decoders._map import MAP
from mbr_regret.simulate._decoders._mbr import MBR

DECODERS = by_name(
    MBR,
    MAP,
    Channel,
    Beam,
    Halving,
    Pruned,
    LowRank,
    Aggregated,
    Rerank,
    FewerSamples,
    FewerReferences,
)
