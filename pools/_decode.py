"""MBR decoding of real pools, with a certificate for each pick."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mbr_regret._core.checks import PROBABILITY, one_of
from mbr_regret._core.errors import InputError
from mbr_regret._core.tolerances import first_best
from mbr_regret._core.types import Array
from mbr_regret.bounds._internal import regret_limit
from mbr_regret.pools._channels._pick import choose, constant_notes, keeps_plain, requested
from mbr_regret.pools._input_warnings import NOT_IID, InputWarnings, is_unspaced
from mbr_regret.pools._pool import Distinct, Pool
from mbr_regret.pools._quality import CorpusQuality
from mbr_regret.pools._scored import (
    Range,
    Relation,
    Scored,
    distinct_logprobs,
    firsts,
    scored_sources,
)
from mbr_regret.pools._utilities._utility import UtilityLike

WEIGHTINGS = ("uniform", "probability")
_WEIGHTED = "it is for plain MBR, and these references are weighted by probability"
_CHANNELS = "it is for plain MBR, and these channel weights pick by another score"
_UNKNOWN = (
    "the matrix is not square: say independent=true if its candidates were drawn independently "
    "of its references"
)


@dataclass(frozen=True)
class Decoding:
    """What `decode` found.

    Attributes:
        table: A row for each source: `id`, `index` (into the samples as given), `text`,
            `expected_utility`, `certificate`, and `no_certificate` (why, where there is none).
            Channel weights add `plain_index`, `log_lead`, and `share_alpha` to `share_delta`.
        quality: Corpus `chrf` and `bleu` from 0 to 100, if there are human references.
        notes: Warnings about the input.
    """

    table: pd.DataFrame
    quality: dict[str, float]
    notes: list[str]


def decode(
    sources: Iterable[Pool | Scored],
    utility: UtilityLike = "chrf",
    *,
    delta: float = 0.1,
    weighting: str = "uniform",
    range: Sequence[float] = (0, 1),
    tokenize: str = "13a",
    weights: Sequence[float] | None = None,
    preset: str | None = None,
    reading: str = "joint",
    root: bool = True,
    negative: str = "refuse",
) -> Decoding:
    """For each source, the candidate with the highest mean utility over the model's samples.

    With probability 1 - delta for each source, no candidate's expected utility under the model
    exceeds the pick's by more than its certificate. That assumes independent samples.

    Args:
        sources: Pools, or matrices from `Scored.from_matrix`. They are read one at a time.
        utility: Scores the pools: a name, a function of two texts, or from `make_utility`.
        delta: The allowed failure probability of each certificate.
        weighting: `probability` weights each distinct sample by its probability under the model.
        range: The least and the greatest value that the utility can take.
        tokenize: sacreBLEU's tokenizer, for corpus BLEU and for `utility="bleu"`.
        weights: Pick by the noisy-channel score with these [alpha, beta, gamma, delta].
        preset: Names the weights: `original`, `conditional`, `swap`, `inverse` or `uniform`.
        reading: Whether P(r|h) and P(h) come from u(h, r), `joint`, or from u(r, h), `reverse`.
        root: Whether the score takes the square root of each product.
        negative: What the channels do with negative utilities: `refuse`, `shift` or `clip`.
    """
    channel, constant = requested(weights, preset, reading, root, negative), 0
    delta, span = PROBABILITY("delta", delta), Range.checked("range", range)
    weighted = one_of(WEIGHTINGS)("weighting", weighting) == "probability"
    rows: list[dict[str, Any]] = []
    warnings, quality, unspaced = InputWarnings(), CorpusQuality(tokenize), 0
    for scored in scored_sources(sources, utility, tokenize):
        warnings.see(scored)
        masses = probability_weights(scored) if weighted else scored.counts / len(scored.columns)
        expected = scored.matrix @ masses
        pick, shares = first_best(expected), dict[str, Any]()
        if channel:
            choice = choose(scored, channel, negative, pick, masses if weighted else None)
            pick, shares, constant = choice.pick, choice.columns, constant + choice.is_tied
        index, text = int(firsts(scored.rows)[pick]), None
        if scored.pool is not None:
            text = scored.pool.samples[index]
            quality.add(text, scored.pool.references)
            unspaced += is_unspaced("".join(scored.pool.references))
        reason = _WEIGHTED if weighted else _obstacle(scored)
        reason = _CHANNELS if channel and not keeps_plain(channel, negative) else reason
        fits = span.holds(warnings.least, warnings.greatest)
        limit = _certificate(scored, pick, delta, span) if fits and not reason else math.nan
        rows.append(
            {"id": scored.id, "index": index, "text": text, "expected_utility": expected[pick]}
            | {"certificate": limit, "no_certificate": reason}
            | {"candidates": len(scored.rows), "distinct": len(expected)}
            | shares
        )
    table, notes = pd.DataFrame(rows), warnings.notes(span)
    notes += constant_notes(channel, constant, len(table)) if channel else []
    if not span.holds(warnings.least, warnings.greatest):  # then it is no range for any source
        table["certificate"] = math.nan
        request = span.request(warnings.least, warnings.greatest)
        table["no_certificate"] = table["no_certificate"].replace("", request)
    if 0 < quality.segments < len(table):
        notes.append(f"Corpus quality covers the {quality.segments} sources that have references.")
    if 2 * unspaced > quality.segments and tokenize == "13a":
        notes.append("Corpus BLEU needs tokenize=zh, ja-mecab or char for this language.")
    return Decoding(table, quality.scores(), notes)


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


def _obstacle(scored: Scored) -> str:
    if scored.pool is not None and not scored.pool.iid:
        return NOT_IID
    return _UNKNOWN if scored.relation is Relation.UNKNOWN else ""


def _certificate(scored: Scored, pick: int, delta: float, span: Range) -> float:
    matrix, drawn = span.rescaled(scored.matrix), len(scored.rows)
    pairs, own = drawn * (drawn - 1), np.arange(len(matrix))
    unsure = scored.relation is Relation.OVERLAPPING
    if scored.relation is Relation.INDEPENDENT:
        pairs, own = len(matrix) - 1, np.full(len(matrix), -1)
    elif unsure and (pool := scored.pool) is not None:
        columns = {text: j for j, text in enumerate(Distinct.of(pool.pseudo_references).texts)}
        own = np.array([columns.get(text, -1) for text in Distinct.of(pool.samples).texts])
    return span.width * regret_limit(matrix, pick, scored.counts, pairs, delta, own, unsure=unsure)
