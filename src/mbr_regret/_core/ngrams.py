"""Exact pairwise chrF, chrF++ and BLEU over strings of integer symbols.

The k-th occurrence of an n-gram in a string is a binary feature of its own, so the clipped number
of matches between two strings is the number of bits that their bitsets share.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from mbr_regret._core.compiled import compiled
from mbr_regret._core.memory import require_memory
from mbr_regret._core.types import Array, Integers, Positions

Bits = NDArray[np.uint64]

CHRF_ORDER, WORD_ORDER, BLEU_ORDER = 6, 2, 4


class Symbols(NamedTuple):
    """Strings end to end, with values below 2^32; each one's length; and the n-gram orders used."""

    values: Integers
    lengths: Integers
    orders: int


class Features(NamedTuple):
    """The n-grams of some strings.

    Attributes:
        bits: A column of 64-bit words for each string.
        edges: The row of `bits` at which each order begins, and then the number of rows.
        grams: The number of n-grams, with a row for each order and a column for each string.
    """

    bits: Bits
    edges: Integers
    grams: Integers


def _count_bits(context: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, values: builder.ctpop(values[0])


_popcount: Any = intrinsic(_count_bits)


@compiled
def _extend(symbols: Integers, starts: Integers, order: int, grams: Integers) -> int:
    """Renumber `grams` from n-grams of `order` symbols to those one longer; return their count."""
    bits = 4
    while (1 << bits) < 2 * len(symbols):
        bits += 1
    slots, pairs, kinds = np.full(1 << bits, -1, np.int32), np.empty(len(symbols), np.int64), 0
    for string in range(len(starts) - 1):
        for at in range(starts[string], starts[string + 1] - order):
            pair = grams[at] << 32 | symbols[at + order]
            slot = np.int64(np.uint64(pair) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - bits))
            while slots[slot] >= 0 and pairs[slots[slot]] != pair:
                slot = (slot + 1) & ((1 << bits) - 1)
            if slots[slot] < 0:
                slots[slot], pairs[kinds] = kinds, pair
                kinds += 1
            grams[at] = slots[slot]
    return kinds


@compiled
def _features(grams: Integers, kinds: int, starts: Integers, order: int, out: Any) -> int:
    """Number in `out` the features that several strings have, others -1; return their count."""
    owner, latest = np.full(kinds, -1), np.empty(kinds, np.int64)
    following, holders = np.full(len(grams), -1, np.int32), np.zeros(len(grams), np.int32)
    count = kinds
    for string in range(len(starts) - 1):
        for at in range(starts[string], starts[string + 1] - order):
            feature = gram = grams[at]
            if owner[gram] == string:
                if following[latest[gram]] < 0:
                    following[latest[gram]] = count
                    count += 1
                feature = following[latest[gram]]
            owner[gram], latest[gram], out[at] = string, feature, feature
            holders[feature] += 1
    shared = 0
    for feature in range(count):
        following[feature] = shared if holders[feature] > 1 else -1
        shared += holders[feature] > 1
    for at in range(len(out)):
        if out[at] >= 0:
            out[at] = following[out[at]]
    return shared


@compiled
def _set_bits(features: Any, starts: Integers, bits: Bits) -> None:
    for string in range(len(starts) - 1):
        for at in range(starts[string], starts[string + 1]):
            if features[at] >= 0:
                bits[features[at] >> 6, string] |= np.uint64(1) << np.uint64(features[at] & 63)


def bitsets(parts: list[Symbols]) -> Features:
    """Return the features of the same strings under each encoding, one order after another."""
    count, size = len(parts[0].lengths), sum(len(part.values) for part in parts)
    what = f"Comparing {count:,} texts with {size:,} symbols"
    require_memory(80 * size, what)
    numbered, edges, grams = [], [0], []
    for symbols, lengths, orders in parts:
        starts, codes = np.concatenate([[0], np.cumsum(lengths)]), np.zeros(len(symbols), np.int64)
        for order in range(orders):
            features = np.full(len(symbols), -1, np.int32)
            kinds = _extend(symbols, starts, order, codes)
            edges.append(edges[-1] + (_features(codes, kinds, starts, order, features) + 63) // 64)
            numbered.append((features, starts))
            grams.append(np.maximum(lengths - order, 0))
    require_memory(8 * edges[-1] * count, what)
    bits = np.zeros((edges[-1], count), np.uint64)
    for order, (features, starts) in enumerate(numbered):
        _set_bits(features, starts, bits[edges[order] : edges[order + 1]])
    return Features(bits, np.array(edges), np.array(grams))


@compiled
def count_matches(features: Features, string: int, count: int, out: Any) -> None:
    """Set out[order, j] to the string's matches with string j, for each j below `count`."""
    bits, edges, grams = features
    for order in range(len(out)):
        found = out[order]
        for j in range(count):
            found[j] = 0
        for word in range(edges[order], edges[order + 1]):
            mine, theirs = bits[word, string], bits[word]
            if mine:
                for j in range(count):
                    found[j] += _popcount(mine & theirs[j])
        if string < count:  # features that no other string has were dropped
            found[string] = grams[order, string]


@compiled
def _chrf(features: Features, rows: Positions, out: Array) -> None:
    width, grams = out.shape[1], features.grams
    mirrored = len(rows) == width and bool((rows == np.arange(len(rows))).all())
    shares = 1 / np.maximum(grams, 1)  # of one n-gram among its string's
    lengths = grams[0]
    words = grams[CHRF_ORDER] if len(grams) > CHRF_ORDER else np.zeros_like(lengths)
    found = np.empty((len(grams), width), np.int64)
    precision, recall = np.empty(width), np.empty(width)
    for row in range(len(rows)):
        i, count = rows[row], row + 1 if mirrored else width
        count_matches(features, i, count, found)
        for j in range(count):
            precision[j] = recall[j] = 0.0
        for order in range(len(grams)):
            share, matched, theirs = shares[order, i], found[order], shares[order]
            for j in range(count):
                precision[j] += matched[j] * share
                recall[j] += matched[j] * theirs[j]
        mine, my_words, scores = min(lengths[i], CHRF_ORDER), min(words[i], WORD_ORDER), out[row]
        for j in range(count):  # precision and recall are still sums over the effective orders
            p, r = precision[j], recall[j]
            orders = min(mine, lengths[j]) + min(my_words, words[j])
            scores[j] = min(5 * p * r / max((4 * p + r) * orders, 1e-100), 1.0)
            recall[j] = min(5 * p * r / max((4 * r + p) * orders, 1e-100), 1.0)
        if mirrored:
            for j in range(row):
                out[j, row] = recall[j]


@compiled
def _sentence_bleu(found: Any, j: int, length: int, reference_length: int) -> float:
    """Return BLEU from the matches in column j, with exponential smoothing and effective order."""
    if found[0, j] == 0:
        return 0.0
    orders, matched, total, smoothing = min(length, BLEU_ORDER), 1.0, 1.0, 1.0
    for order in range(orders):
        if found[order, j] == 0:
            smoothing /= 2
        matched *= found[order, j] if found[order, j] else smoothing
        total *= length - order
    ratio = matched / total
    score: float = np.sqrt(np.sqrt(ratio)) if orders == BLEU_ORDER else ratio ** (1 / orders)
    if length < reference_length:
        score *= np.exp(1 - reference_length / length)
    return score


@compiled
def _bleu(features: Features, rows: Positions, out: Array) -> None:
    found, lengths = np.empty((BLEU_ORDER, out.shape[1]), np.int64), features.grams[0]
    for row in range(len(rows)):
        length = lengths[rows[row]]
        count_matches(features, rows[row], out.shape[1], found)
        for j in range(out.shape[1]):
            out[row, j] = _sentence_bleu(found, j, length, lengths[j])


def scores(metric: str, parts: list[Symbols], rows: Positions, width: int) -> Array:
    """Return BLEU, or else chrF, of the strings `rows` against the first `width` strings."""
    out = np.empty((len(rows), width))
    (_bleu if metric == "bleu" else _chrf)(bitsets(parts), rows, out)
    return out
