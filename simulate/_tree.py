"""Every string up to some length, and laws over them as probabilities of the next token."""

import itertools
from dataclasses import dataclass

import numpy as np

from mbr_regret._core import Array, Integers
from mbr_regret._core.compiled import compiled


@dataclass(frozen=True)
class Tree:
    """Strings numbered by length and then alphabetically, from the empty one.

    String y followed by token v is string `vocabulary * y + 1 + v`. A prefix is a string shorter
    than `length`. Its steps are to stop, in column 0, or to add a token; the longest strings stop.
    """

    vocabulary: int
    length: int

    def _shorter(self, length: int) -> int:
        return sum(self.vocabulary**shorter for shorter in range(length))

    @property
    def size(self) -> int:
        return self._shorter(self.length + 1)

    def strings(self) -> list[tuple[int, ...]]:
        """Return each string's tokens."""
        tokens = range(self.vocabulary)
        return [s for k in range(self.length + 1) for s in itertools.product(tokens, repeat=k)]

    def contexts(self, order: int) -> Integers:
        """Return, for each prefix, the number of the string of its last `order - 1` tokens."""
        kept = min(order - 1, self.length)
        levels = [
            self._shorter(min(k, kept)) + np.arange(self.vocabulary**k) % self.vocabulary**kept
            for k in range(self.length)
        ]
        return np.concatenate(levels)

    def steps(self, weights: Array) -> Array:
        """Return the weight that takes each step, as rows x prefixes x steps."""
        return _steps(np.array(weights, ndmin=2, order="C"), self.vocabulary)

    def law(self, steps: Array) -> Array:
        """Return each string's probability, from rows x prefixes x the steps' probabilities."""
        return _law(np.ascontiguousarray(steps))


@compiled
def _steps(weights: Array, vocabulary: int) -> Array:
    prefixes = (weights.shape[1] - 1) // vocabulary
    out = np.empty((len(weights), prefixes, vocabulary + 1))
    for t in range(len(weights)):
        below = weights[t]  # becomes the weight of the strings that begin with each
        for y in range(prefixes - 1, -1, -1):
            out[t, y, 0] = below[y]
            for v in range(1, vocabulary + 1):
                out[t, y, v] = below[vocabulary * y + v]
                below[y] += out[t, y, v]
    return out


@compiled
def _law(steps: Array) -> Array:
    prefixes, vocabulary = steps.shape[1], steps.shape[2] - 1
    out = np.ones((len(steps), prefixes * vocabulary + 1))
    for t in range(len(steps)):
        for y in range(prefixes):
            for v in range(1, vocabulary + 1):
                out[t, vocabulary * y + v] = out[t, y] * steps[t, y, v]
            out[t, y] *= steps[t, y, 0]
    return out


@compiled
def conditional(steps: Array) -> Array:
    """Normalise each prefix's steps in place. They are uniform at a prefix of no weight."""
    width = steps.shape[2]
    for t in range(len(steps)):
        for y in range(steps.shape[1]):
            total = 0.0
            for v in range(width):
                total += steps[t, y, v]
            for v in range(width):
                steps[t, y, v] = steps[t, y, v] / total if total > 0 else 1 / width
    return steps
