"""Compiled loops that score candidates against references and pick the winner."""

from typing import Any

import numpy as np

from mbr_regret._core import TIE_TOLERANCE, Array, Indices
from mbr_regret._core.compiled import compiled, compiled_in_order
from mbr_regret.simulate._engine._random import TIES, Words, word

_NARROW = 4  # embeddings of this width have unrolled loops


def block_of_trials(n: int) -> int:
    """Return enough trials to hide Python's overhead, while their references stay in cache."""
    return min(2**18 // n, 2**15)


def padded(embeddings: Array) -> Array:
    """Return embeddings with at least the width that the compiled loops expect."""
    missing = _NARROW - embeddings.shape[1]
    return np.pad(embeddings, ((0, 0), (0, missing))) if missing > 0 else embeddings


@compiled
def _winner(scores: Array, names: Indices, count: int, key: Any) -> Any:
    """Return the best of the first `count` candidates, uniform among the distinct tied hypotheses.

    Each hypothesis holds one lottery ticket for the trial, however often it is listed.
    """
    a = b = c = d = scores[count - 1]
    for i in range(0, count - 3, 4):
        a, b = max(a, scores[i]), max(b, scores[i + 1])
        c, d = max(c, scores[i + 2]), max(d, scores[i + 3])
    for i in range(count - count % 4, count):
        a = max(a, scores[i])
    best = max(max(a, b), max(c, d))
    floor, stream = best - TIE_TOLERANCE * abs(best), word(key, TIES)
    pick, top = names[0], np.uint64(0)
    for i in range(count):
        if scores[i] >= floor:
            ticket = word(stream, names[i])
            if ticket >= top:
                pick, top = names[i], ticket
    return pick


@compiled
def pick_best(scores: Array, names: Indices, keys: Words) -> Indices:
    """Return the winner of each row of scores, whose columns are the hypotheses `names`."""
    picks = np.empty(len(keys), np.uint32)
    for t in range(len(keys)):
        picks[t] = _winner(scores[t], names, len(names), keys[t])
    return picks


@compiled
def _distinct(references: Indices, seen: Indices, names: Indices, counts: Array) -> int:
    """List the distinct references and their counts. `seen` is all zero before and after."""
    found = 0
    for y in references:
        names[found] = y
        found += seen[y] == 0
        seen[y] += 1
    for i in range(found):
        counts[i] = seen[names[i]]
        seen[names[i]] = 0
    return found


@compiled
def count_distinct(references: Indices, size: int) -> Array:
    """Return the number of distinct references in each trial."""
    found, latest = np.zeros(len(references)), np.full(size, -1, np.int32)
    for t in range(len(references)):
        count = 0
        for y in references[t]:
            count += latest[y] != t
            latest[y] = t
        found[t] = count
    return found


@compiled
def pick_mode(references: Indices, keys: Words, size: int) -> Indices:
    """Return each trial's most frequent reference, which is MAP decoding (Eq. 10)."""
    picks, seen = np.empty(len(keys), np.uint32), np.zeros(size, np.uint32)
    names, counts = np.empty(references.shape[1], np.uint32), np.empty(references.shape[1])
    for t in range(len(keys)):
        picks[t] = _winner(counts, names, _distinct(references[t], seen, names, counts), keys[t])
    return picks


@compiled_in_order
def _narrow_sum(flat: Array, references: Indices) -> tuple[float, float, float, float]:
    a = b = c = d = 0.0
    for i in range(len(references)):
        at = np.int64(references[i]) * _NARROW
        a, b, c, d = a + flat[at], b + flat[at + 1], c + flat[at + 2], d + flat[at + 3]
    return a, b, c, d


@compiled
def _mean_embedding(embeddings: Array, references: Indices, mean: Array) -> None:
    if embeddings.shape[1] == _NARROW:
        mean[0], mean[1], mean[2], mean[3] = _narrow_sum(embeddings.ravel(), references)
    else:
        for k in range(len(mean)):
            mean[k] = 0.0
        for y in references:
            for k in range(len(mean)):
                mean[k] += embeddings[y, k]
    for k in range(len(mean)):
        mean[k] /= len(references)


@compiled
def mean_embeddings(embeddings: Array, references: Indices) -> Array:
    """Return each trial's mean reference embedding, which is all that an inner product needs."""
    means = np.empty((len(references), embeddings.shape[1]))
    for t in range(len(references)):
        _mean_embedding(embeddings, references[t], means[t])
    return means


@compiled_in_order
def _pick_narrow(flat: Array, references: Indices, keys: Words) -> Indices:
    """Return the picks, listing only the references that lead or tie when they are reached."""
    n = references.shape[1]
    picks, names, scores = np.empty(len(keys), np.uint32), np.empty(n, np.uint32), np.empty(n)
    for t in range(len(keys)):
        row, floor, found = references[t], -np.inf, 0
        a, b, c, d = _narrow_sum(flat, row)
        for i in range(n):
            at = np.int64(row[i]) * _NARROW
            score = a * flat[at] + b * flat[at + 1] + c * flat[at + 2] + d * flat[at + 3]
            if score >= floor:
                names[found], scores[found] = row[i], score
                floor, found = max(floor, score - TIE_TOLERANCE * abs(score)), found + 1
        picks[t] = _winner(scores, names, found, keys[t])
    return picks


@compiled
def pick_sampled(embeddings: Array, references: Indices, keys: Words) -> Indices:
    """Return each trial's MBR pick among its references (Eq. 6), in O(nd) for embeddings."""
    n, width = references.shape[1], embeddings.shape[1]
    if width == _NARROW:
        return _pick_narrow(embeddings.ravel(), references, keys)
    picks, scores, mean = np.empty(len(keys), np.uint32), np.empty(n), np.empty(width)
    for t in range(len(keys)):
        row = references[t]
        _mean_embedding(embeddings, row, mean)
        for i in range(n):
            y, score = row[i], 0.0
            for k in range(width):
                score += mean[k] * embeddings[y, k]
            scores[i] = score
        picks[t] = _winner(scores, row, n, keys[t])
    return picks


@compiled
def count_references(references: Indices, size: int) -> Array:
    """Return how often each trial drew each hypothesis."""
    counts = np.zeros((len(references), size))
    for t in range(len(references)):
        for y in references[t]:
            counts[t, y] += 1
    return counts


@compiled
def _weighted_sum(row: Array, names: Indices, counts: Array, found: int) -> float:
    total = 0.0
    for i in range(found):
        total += row[names[i]] * counts[i]
    return total


@compiled
def _add_both_ways(row: Array, names: Indices, counts: Array, i: int, scores: Array) -> None:
    """Add the utilities between hypothesis i and the later ones to the scores of both."""
    total, count = row[names[i]] * counts[i], counts[i]
    for j in range(np.uint32(i + 1), np.uint32(len(names))):
        value = row[names[j]]
        total += value * counts[j]
        scores[j] += value * count
    scores[i] += total


@compiled
def _fetched(row: Array, start: int, reads: int, spare: Array) -> Array:
    """Return the row, copied from `start` on if it is read often: memory is fastest in order."""
    if 8 * reads < len(row):
        return row
    for y in range(np.uint32(start), np.uint32(len(row))):
        spare[y] = row[y]
    return spare


@compiled
def pick_from_matrix(
    matrix: Array, references: Indices, keys: Words, all_candidates: bool, symmetric: bool
) -> Indices:
    """Return each trial's MBR pick for a large matrix, from distinct references with counts.

    The work goes row by row, not trial by trial, so that a row is fetched from memory once for
    all the trials in which it is a candidate. If the matrix is `symmetric`, each trial's references
    must be sorted, and only its upper half is read.
    """
    size, (trials, n) = len(matrix), references.shape
    names, counts = np.empty((trials, n), np.uint32), np.empty((trials, n))
    found, seen = np.empty(trials, np.int64), np.zeros(size, np.uint32)
    for t in range(trials):
        found[t] = _distinct(references[t], seen, names[t], counts[t])
    picks, spare = np.empty(trials, np.uint32), np.empty(size)
    if all_candidates:
        scores = np.empty((trials, size))
        for y in range(size):
            row = _fetched(matrix[y], 0, trials * found[0], spare)
            for t in range(trials):
                scores[t, y] = _weighted_sum(row, names[t], counts[t], found[t])
        return pick_best(scores, np.arange(size).astype(np.uint32), keys)

    # Chain the places (trial * n + position) at which each hypothesis is a candidate.
    first, following = np.full(size, -1), np.empty(trials * n, np.int64)
    reads = np.zeros(size, np.int64)
    for t in range(trials):
        for i in range(found[t]):
            reads[names[t, i]] += found[t]
            following[t * n + i] = first[names[t, i]]
            first[names[t, i]] = t * n + i
    scores = np.zeros((trials, n))
    for y in range(size):
        place, row = first[y], _fetched(matrix[y], y * symmetric, reads[y], spare)
        while place >= 0:
            t, i = divmod(place, n)
            if symmetric:
                _add_both_ways(row, names[t, : found[t]], counts[t], i, scores[t])
            else:
                scores[t, i] = _weighted_sum(row, names[t], counts[t], found[t])
            place = following[place]
    for t in range(trials):
        picks[t] = _winner(scores[t], names[t], found[t], keys[t])
    return picks
