"""A source as a decoder's input, its weights by probability, and the keys that choose a decoder."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import cast

import numpy as np

from mbr_regret._core import Array, InputError, Mask, Positions, Values
from mbr_regret._core.options import Options, choice, options_of
from mbr_regret._core.seeds import generator
from mbr_regret._core.statistics import normalised
from mbr_regret.pools._aggregate import aggregate_chrf
from mbr_regret.pools._pool import Distinct, Pool
from mbr_regret.pools._scored import Relation, Scored, firsts, model_references, text_logprobs
from mbr_regret.pools._utilities._catalogue import lexical_name
from mbr_regret.pools._utilities._utility import require_matrix_memory
from mbr_regret.pools._utilities._vote import as_written, vote_of
from mbr_regret.simulate import Decoder, Samples
from mbr_regret.simulate._internal import DECODERS

LENGTHS: dict[str, Callable[[str], int]] = {
    "none": lambda _: 1,
    "words": lambda text: len(text.split()),
    "characters": len,
}


@dataclass(frozen=True)
class DecoderChoice(Options):
    """The decoder of `decode` and `audit`. Giving one of a decoder's own keys chooses it."""

    decoder: Decoder = choice(
        None, DECODERS, Decoder, "the rule that picks, by default mbr", topic="Decoder"
    )

    @classmethod
    def _complete(cls, values: Values) -> Values:
        chosen = values.get("decoder")
        for kind in DECODERS.values():
            for key, declared in options_of(kind).items():
                value = values.get(key)
                if value is not None and (declared.default is None or value != declared.default):
                    owners = [name for name, each in DECODERS.items() if key in options_of(each)]
                    chosen = owners[0] if chosen is None else chosen
                    if chosen not in owners:
                        raise InputError(f"{key}={value} needs decoder={' or '.join(owners)}.")
        return values | {"decoder": "mbr" if chosen is None else chosen}


def reference_numbers(source: Scored) -> Positions:
    """Return a number for each distinct reference: an equal candidate's row, or else a new one."""
    height, width = source._shape
    if source.relation is Relation.SAME:
        return np.arange(width)
    if source.pool is None or not source.pool.pseudo_references:
        return np.arange(height, height + width)
    places = Distinct.of([*source.pool.samples, *source.pool.pseudo_references]).places
    return places[len(source.rows) :][firsts(source.columns)]


def as_samples(source: Scored, seed: int = 0, position: int = 0) -> Samples:
    """Return what a decoder sees of the source at this position in a corpus.

    Entries come from its matrix if that has them, and otherwise from its utility, when asked for.
    """
    numbers, pool = reference_numbers(source), source.pool
    require_matrix_memory(*source._shape)
    column_of = np.full(len(source.rows) + len(numbers), -1)
    column_of[numbers] = np.arange(len(numbers))
    texts = Distinct.of([*pool.samples, *pool.pseudo_references]).texts if pool else []

    def entries(rows: Positions, references: Positions) -> Array:
        if rows.max() < len(source.matrix) and column_of[references].min() >= 0:
            return cast(Array, source.matrix[np.ix_(rows, column_of[references])])
        if source.utility is None or pool is None:
            raise InputError(
                f"The decoder needs u(reference, hypothesis), and the matrix of source {source.id} "
                "is not of candidates against themselves. Use reading=joint, or a pool with a "
                "utility."
            )
        return source.utility([texts[y] for y in rows], [texts[y] for y in references], pool.source)

    make_rng = partial(generator, "decode", seed, position)
    samples = Samples(source.rows, numbers[source.columns], entries, make_rng)
    if pool is not None and lexical_name(source.utility) == "chrf":
        candidates = texts[: len(samples.candidates)]
        samples._aggregate = partial(aggregate_chrf, candidates, model_references(pool))
    if pool is not None and pool.scores is not None:  # of equal texts, the highest counts
        samples._given_scores = np.full(len(samples.candidates), -np.inf)
        np.maximum.at(samples._given_scores, source.rows, np.array(pool.scores))
    return samples


def require_probabilities(pool: Pool | None) -> Pool:
    """Return the pool, after checking that `weighting=probability` can be used on it."""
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


def probability_weights(scored: Scored, length_norm: str) -> Array:
    """Return each distinct candidate's share of the probability of the distinct texts."""
    pool = require_probabilities(scored.pool)
    if scored.relation is not Relation.SAME:
        raise InputError("weighting=probability needs a matrix of the samples against themselves.")
    logprobs, places = text_logprobs(pool)
    lengths = [LENGTHS[length_norm](as_written(pool.samples[i])) for i in firsts(places)]
    logprobs /= np.maximum(lengths, 1)
    weights = np.bincount(scored.rows[firsts(places)], np.exp(logprobs - logprobs.max()))
    return normalised(weights.astype(np.float64))


def vote_shares(source: Scored, weights: Array) -> Array:
    """Return each answer's mean utility under `exact`, in linear time. `weights` are by column."""
    height = source._shape[0]
    shares = np.bincount(reference_numbers(source), weights, height)[:height] / weights.sum()
    return np.where(empty_answers(source), 0.0, shares)


def empty_answers(source: Scored) -> Mask:
    """Return which distinct candidates are an empty answer in a vote, and so may not win it."""
    empty = np.zeros(source._shape[0], bool)
    if vote_of(source.utility) and source.pool and "" in source.pool.samples:
        empty[source.rows[source.pool.samples.index("")]] = True
    return empty


def barred_row(source: Scored) -> int:
    """Return the row of a vote's empty answer, or -1, for compiled code."""
    return int(np.flatnonzero(empty_answers(source)).max(initial=-1))


def without_empty(scores: Array, empty: Mask) -> Array:
    """Return scores by which the `empty` answer loses, even if they had ruled out all others."""
    if empty.all() or not empty.any():
        return scores
    return np.where(empty, -np.inf, scores if scores[~empty].max() > -np.inf else 0.0)
