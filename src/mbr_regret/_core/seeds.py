"""Random generators named by labels, so that each use of randomness has its own stream."""

import hashlib

import numpy as np


def derive_key(*labels: str | float | None) -> int:
    """Return a 64-bit key for these labels."""
    return int.from_bytes(hashlib.sha256(repr(labels).encode()).digest()[:8], "little")


def generator(*labels: str | float | None) -> np.random.Generator:
    """Return a NumPy generator for these labels."""
    return np.random.default_rng(derive_key(*labels))
