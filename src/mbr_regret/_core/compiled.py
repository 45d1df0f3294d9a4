"""Compiling with numba."""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

F = TypeVar("F", bound=Callable[..., Any])


@cache
def _stamp() -> str:
    """Return a hash of every module that defines compiled functions."""
    folders = (path for path in Path(__file__).parents[1].iterdir() if path.is_dir())
    texts = (file.read_bytes() for top in sorted(folders) for file in sorted(top.rglob("*.py")))
    return hashlib.sha256(b"".join(text for text in texts if b"compiled" in text)).hexdigest()


class _Cache(FunctionCache):  # type: ignore[misc]
    """numba's cache, but stale when a callee's file changes too, and rebuilt when damaged."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = (self._cache_file._source_stamp, _stamp())

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba's own method first imports its whole compiler. Numeric code needs only the runtime.
        rtsys.initialize(context)
        try:
            with self._guard_against_spurious_io_errors():
                return self._load_overload(signature, context)
        except (EOFError, pickle.UnpicklingError):
            self.flush()
            return None


def _compile(function: F, liberties: set[str]) -> F:
    dispatcher = numba.njit(nogil=True, fastmath=liberties, error_model="numpy")(function)
    with suppress(RuntimeError):  # no writable folder for the cache
        dispatcher._cache = _Cache(function)
    return cast(F, dispatcher)


def compiled(function: F) -> F:
    """Compile with numba, releasing the GIL.

    It runs on our own thread pool, not under `parallel=True`, after which a fork is unsafe.
    Sums may be reordered so that they vectorise.
    """
    return _compile(function, {"reassoc", "nsz", "nnan"})


def compiled_in_order(function: F) -> F:
    """Compile a function whose precision depends on the order of its sums."""
    return _compile(function, {"contract", "nsz", "nnan"})
