"""Channel-weighted decoding of simulated trials."""

import numpy as np

from mbr_regret._core.memory import require_memory
from mbr_regret._core.parallel import blocks
from mbr_regret._core.types import Array, Indices
from mbr_regret.simulate._decoders import _scoring as scoring
from mbr_regret.simulate._decoders._channel_score import (
    Channel,
    Counted,
    log_scores,
    non_negative,
    relative_scores,
)
from mbr_regret.simulate._decoders._mbr import Decoder
from mbr_regret.simulate._engine._random import Words
from mbr_regret.simulate._utility import EmbeddingUtility, FiniteUtility

_ENTRIES = 2**20  # in a block
_LARGEST_WHOLE = 2048  # hypotheses, up to which trials may share products with the whole matrix
_COPIES = 10  # of a trial's matrix, held at once
_WHAT = "The utility of decoder=channel"


def require_non_negative(utility: FiniteUtility) -> None:
    """Refuse a utility that has a negative value."""
    if isinstance(utility, EmbeddingUtility) and utility.embeddings.min() >= 0:
        return
    for rows in blocks(len(utility), _ENTRIES // len(utility)):
        non_negative(utility.rows(rows), _WHAT)


def _part(utility: FiniteUtility, rows: Indices, columns: Indices) -> Array:
    if isinstance(utility, EmbeddingUtility):
        return (utility.embeddings[rows] @ utility.embeddings[columns].T).clip(0)
    return utility.matrix[np.ix_(rows, columns)].clip(0)


def _trial_scores(
    channel: Channel, utility: FiniteUtility, counts: Array, candidates: str
) -> Array:
    """For each row of reference counts, every hypothesis's score over the best; -inf if it is out.

    Sampled candidates count as often as they were drawn. With all of Y, each counts once.
    """
    columns = np.flatnonzero(counts.any(axis=0)).astype(np.uint32)
    rows = np.arange(len(utility), dtype=np.uint32) if candidates == "all" else columns
    require_memory(8 * _COPIES * len(rows) * len(columns), "decoder=channel on this world")
    references = counts[:, columns]
    hypotheses = np.ones((len(counts), len(rows))) if candidates == "all" else references
    forward = _part(utility, rows, columns)
    backward = forward if channel.reading == "joint" else _part(utility, columns, rows).T
    logs = log_scores(Counted(forward, backward, hypotheses, references), channel.exponents)
    present, scores = hypotheses > 0, np.full(counts.shape, -np.inf)
    scores[:, rows] = np.where(present, relative_scores(np.where(present, logs, -np.inf)), -np.inf)
    return scores


def channel_scores(
    channel: Channel, utility: FiniteUtility, counts: Array, candidates: str
) -> Array:
    """`_trial_scores` of a checked utility, for any number of rows."""
    require_non_negative(utility)
    parts = blocks(len(counts), _ENTRIES // len(utility))
    return np.concatenate([_trial_scores(channel, utility, counts[p], candidates) for p in parts])


def channel_decoder(channel: Channel, candidates: str, utility: FiniteUtility, n: int) -> Decoder:
    """Ties are broken by the same lottery as plain MBR's, so plain weights give its very picks."""
    require_non_negative(utility)
    size = len(utility)
    names = np.arange(size, dtype=np.uint32)
    together = _ENTRIES // size if size <= _LARGEST_WHOLE else 1

    def pick(references: Indices, keys: Words) -> Indices:
        picks = []
        for part in blocks(len(keys), together):
            counts = scoring.count_references(references[part], size)
            scores = _trial_scores(channel, utility, counts, candidates)
            picks.append(scoring.pick_best(np.maximum(scores, -1.0), names, keys[part]))
        return np.concatenate(picks)

    return Decoder(pick, min(max(together, 16), 2**12, _ENTRIES // n))
