"""Counter-based randomness: each random word is a pure function of a key and a position.

Results therefore depend on neither threads nor blocks, and any trial can be replayed alone.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mbr_regret._core.compiled import compiled

Words = NDArray[np.uint64]

# The uses of randomness within a trial. Each has its own stream, keyed by word(trial key, use).
REFERENCES, DATASET, DATASET_REST, TIES, SIGNS, DECODER = range(6)
SECOND_DECODER = np.uint64(0x5555555555555555)  # changes a key, so that ties break independently


@compiled
def word(key: Any, position: Any) -> Any:
    """Return word `position` of the SplitMix64 stream that starts at `key`."""
    z = np.uint64(key) + (np.uint64(position) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@compiled
def uniform(key: Any, position: Any) -> Any:
    """Return the same word as a number in [0, 1), with 53 bits."""
    return np.int64(word(key, position) >> np.uint64(11)) * 2.0**-53


@compiled
def words(key: np.uint64, start: int, stop: int) -> Words:
    """Return words `start` to `stop` of a stream."""
    out = np.empty(stop - start, np.uint64)
    for i in range(stop - start):
        out[i] = word(key, start + i)
    return out


@compiled
def signs(keys: Words, n: int) -> NDArray[np.float64]:
    """Return n fair signs for each trial."""
    out = np.empty((len(keys), n))
    for t in range(len(keys)):
        stream = word(keys[t], SIGNS)
        for i in range(n):
            out[t, i] = 1.0 if uniform(stream, i) < 0.5 else -1.0
    return out
