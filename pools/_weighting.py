"""`weighting=probability`: references weighted by their probability under the model."""

import math

import numpy as np

from mbr_regret._core import Array, InputError
from mbr_regret.pools._pool import Pool
from mbr_regret.pools._scored import Relation, Scored, distinct_logprobs


def require_probabilities(pool: Pool | None) -> Pool:
    """The pool, if `weighting=probability` can be used on it."""
    need = "weighting=probability needs"
    if pool is None or pool.logprobs is None:
        lacking = "a matrix alone has none" if pool is None else f"source {pool.id} has none"
        raise InputError(f"{need} log-probabilities, and {lacking}.")
    if pool.pseudo_references and pool.pseudo_references != pool.samples:
        raise InputError(
            f"{need} the references' probabilities, and source {pool.id} has only its samples'."
        )
    if max(pool.logprobs) == -math.inf:
        raise InputError(f"{need} a probability above 0, and source {pool.id} has none.")
    return pool


def probability_weights(scored: Scored) -> Array:
    """The model's probabilities, normalised over the distinct samples."""
    logprobs = distinct_logprobs(require_probabilities(scored.pool))
    if scored.relation is not Relation.SAME:
        raise InputError("weighting=probability needs a matrix of the samples against themselves.")
    weights: Array = np.exp(logprobs - logprobs.max())
    return weights / float(weights.sum())
