"""Compiling with numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def compiled(function: F) -> F:
    """Compile with numba, releasing the GIL.

    It runs on our own thread pool, not under `parallel=True`, after which a fork is unsafe.
    Sums may be reordered so that they vectorise.
    """
    options = {"nogil": True, "fastmath": {"reassoc", "nsz", "nnan"}, "error_model": "numpy"}
    try:
        return cast(F, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # no writable folder for the cache
        return cast(F, numba.njit(**options)(function))
