"""Compiled loops that draw references: a row of hypothesis numbers for each trial key."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mbr_regret._core import Array, Indices
from mbr_regret._core.compiled import compiled, compiled_in_order
from mbr_regret.simulate._engine._random import (
    DATASET,
    DATASET_REST,
    REFERENCES,
    Words,
    fraction,
    mix,
    offset,
    uniform,
    word,
)


@compiled
def alias_table(p: Array) -> Words:
    """Return Vose's alias table, padded to 2^b columns, with a column in one word.

    The high 64 - b bits are the chance of keeping the column and the low b bits its alias.
    One random word then gives a draw whose probabilities have a resolution of 2^-64, and a
    hypothesis of probability 0 is never drawn.
    """
    bits = 12  # leaves 52 bits of threshold, which a float holds exactly
    while (1 << bits) < len(p):
        bits += 1
    columns = 1 << bits
    mass = np.zeros(columns)
    table = np.empty(columns, np.uint64)
    stacks = np.empty(columns, np.int64)  # light columns from the left, heavy from the right
    light, heavy, mode = 0, columns, 0
    for y in range(columns):
        if y < len(p):
            mass[y] = p[y] * columns
            mode = y if p[y] > p[mode] else mode
        if mass[y] < 1:
            stacks[light] = y
            light += 1
        else:
            heavy -= 1
            stacks[heavy] = y
    for y in range(columns):  # what a column does if rounding leaves it without a partner
        table[y] = y if mass[y] > 0 else mode
    while light > 0 and heavy < columns:
        y, alias = stacks[light - 1], stacks[heavy]
        threshold = np.uint64(mass[y] * 2.0 ** (64 - bits))
        table[y] = (threshold << np.uint64(bits)) | np.uint64(alias)
        mass[alias] -= 1 - mass[y]
        if mass[alias] < 1:
            stacks[light - 1] = alias
            heavy += 1
        else:
            light -= 1
    return table


@compiled
def _look_up(table: Words, random: Any) -> Any:
    mask = np.uint64(len(table) - 1)
    column = random & mask
    entry = table[column]
    return column if (random | mask) < entry else entry & mask


@compiled_in_order
def _slot(random: Any, dataset_size: int) -> Any:
    """Return the slot of D that a word stands for. Adding 2^52 puts it in a float's low bits."""
    shifted = np.float64(np.floor(fraction(random) * dataset_size) + 2.0**52)
    return shifted.view(np.int64) & (2**52 - 1)


@compiled
def draw(table: Words, keys: Words, n: int, dataset_size: int) -> Indices:
    """Draw n references a trial from the table, or through a fresh D if `dataset_size` > 0.

    D is never built. A reference reads a uniform slot of D, whose content is a pure function of
    the trial's key and the slot. That is exactly the two-stage law, at a cost free of |D|.
    """
    out = np.empty((len(keys), n), np.uint32)
    random, offsets = np.empty(n, np.uint64), np.empty(n, np.uint64)
    for i in range(n):
        offsets[i] = offset(i)
    for t in range(len(keys)):  # short loops vectorise, and overlap, better than one long one
        stream, dataset = word(keys[t], REFERENCES), word(keys[t], DATASET)
        for i in range(n):
            random[i] = mix(stream + offsets[i])
        if dataset_size > 0:
            for i in range(n):
                random[i] = _slot(random[i], dataset_size)
            for i in range(n):
                random[i] = word(dataset, random[i])
        row = out[t]
        for i in range(n):
            row[i] = _look_up(table, random[i])
    return out


@compiled
def weigh_counts(counts: Array, weights: Array) -> None:
    """Replace each count c in row t by weights[t, c]."""
    for t in range(len(counts)):
        row, table = counts[t], weights[t]
        for y in range(len(row)):
            row[y] = table[np.uint32(row[y])]


@compiled
def draw_from_rows(weights: Array, keys: Words, n: int) -> Indices:
    """Draw n references a trial, each trial from its own row of weights."""
    size = weights.shape[1]
    out = np.zeros((len(keys), n), np.uint32)
    cumulative, levels = np.empty(size), np.empty(n)
    for t in range(len(keys)):
        stream, total, places = word(keys[t], REFERENCES), 0.0, out[t]
        for y in range(size):
            total += weights[t, y]
            cumulative[y] = total
        for i in range(n):
            levels[i] = uniform(stream, i) * total
        width = size
        while width > 1:  # all n binary searches step together, so that they vectorise
            half = np.uint32(width >> 1)
            before = cumulative[half - 1 :]
            for i in range(n):
                places[i] += half * np.uint32(before[places[i]] <= levels[i])
            width -= half
    return out


@compiled
def _count_slots(table: Words, key: Any, slots: NDArray[np.int64], counts: Array) -> None:
    dataset = word(key, DATASET)
    draws = np.empty(len(slots), np.uint32)
    for i in range(len(slots)):  # apart from the counting, which cannot be vectorised
        draws[i] = _look_up(table, word(dataset, slots[i]))
    for y in draws:
        counts[y] += 1


@compiled
def _count_datasets(table: Words, keys: Words, dataset_size: int, counts: Array) -> None:
    slots = np.arange(dataset_size)
    for t in range(len(keys)):
        _count_slots(table, keys[t], slots, counts[t])


@compiled
def _slots_read(key: Any, n: int, dataset_size: int) -> NDArray[np.int64]:
    stream, slots = word(key, REFERENCES), np.empty(n, np.int64)
    for i in range(n):
        slots[i] = _slot(word(stream, i), dataset_size)
    return slots


def is_listed(dataset_size: int, size: int) -> bool:
    """Return whether a fresh D is small enough to be drawn slot by slot."""
    return dataset_size <= 5000 + 20 * size


@compiled
def list_datasets(table: Words, keys: Words, dataset_size: int) -> Indices:
    """Return the content of every slot of each trial's fresh D, if it `is_listed`."""
    out = np.empty((len(keys), dataset_size), np.uint32)
    random, offsets = np.empty(dataset_size, np.uint64), np.empty(dataset_size, np.uint64)
    for i in range(dataset_size):
        offsets[i] = offset(i)
    for t in range(len(keys)):
        dataset, row = word(keys[t], DATASET), out[t]
        for i in range(dataset_size):
            random[i] = mix(dataset + offsets[i])
        for i in range(dataset_size):
            row[i] = _look_up(table, random[i])
    return out


def dataset_counts(p: Array, table: Words, keys: Words, n: int, dataset_size: int) -> Array:
    """Return each trial's fresh D as counts, consistent with the n references that `draw` reads.

    A small D is listed. For a large one the slots that were read are listed and the rest is one
    multinomial draw, so the cost stops growing with |D|.
    """
    counts = np.zeros((len(keys), len(p)))
    if is_listed(dataset_size, len(p)):
        _count_datasets(table, keys, dataset_size, counts)
        return counts
    support = np.flatnonzero(p)  # NumPy gives what rounding leaves over to the last category
    for key, row in zip(keys, counts, strict=True):
        read = np.unique(_slots_read(key, n, dataset_size))
        _count_slots(table, key, read, row)
        rest = np.random.default_rng(word(key, DATASET_REST))
        row[support] += rest.multinomial(dataset_size - len(read), p[support])
    return counts


@compiled
def tally(references: Indices, weights: Array, size: int) -> Array:
    """Return, for each trial, the total weight of its references on each hypothesis."""
    totals = np.zeros((len(references), size))
    for t in range(len(references)):
        for i in range(references.shape[1]):
            totals[t, references[t, i]] += weights[t, i]
    return totals
