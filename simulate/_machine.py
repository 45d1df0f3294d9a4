"""Cores, memory and compilation: what the simulation asks of the machine."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import psutil
from threadpoolctl import ThreadpoolController

from mbr_regret.bounds._checks import InputError

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")
R = TypeVar("R")

_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def kernel(function: F) -> F:
    """Compile with numba, releasing the GIL.

    Kernels run on a thread pool, not under `parallel=True`, after which a fork is unsafe.
    Sums may be reordered so that they vectorise.
    """
    options = {"nogil": True, "fastmath": {"reassoc", "nsz", "nnan"}, "error_model": "numpy"}
    try:
        return cast(F, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # no writable folder for the cache
        return cast(F, numba.njit(**options)(function))


def core_count() -> int:
    """The cores that this process may use."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@cache
def _libraries() -> Any:
    return ThreadpoolController()


def serial_blas() -> AbstractContextManager[Any]:
    """Hold BLAS to one thread: its rounding depends on how many it has, and we bring our own."""
    return cast(AbstractContextManager[Any], _libraries().limit(limits=1, user_api="blas"))


def ordered_map(function: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """`map` on threads, with few results in flight so that memory stays flat."""
    if threads == 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 4 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@cache
def exit_with_parent() -> None:
    """End this worker process if its parent is killed; it would otherwise hold a core."""

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, args=(os.getppid(),), daemon=True).start()


def blocks(count: int, size: int) -> Iterator[slice]:
    """Consecutive slices of at most `size` (at least 1) that cover range(count)."""
    size = max(1, size)
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def memory_limit() -> int:
    """The bytes this process can have: what is free and its own, within any limit set on it."""
    process = psutil.Process()
    limits = [psutil.virtual_memory().available + process.memory_info().rss]
    for path in map(Path, _CGROUP_LIMITS):
        if path.is_file() and (text := path.read_text().strip()).isdigit():
            limits.append(int(text))
    if sys.platform == "linux":
        limits.append(process.rlimit(psutil.RLIMIT_AS)[0])
    return int(min(limit for limit in limits if limit > 0))


def require_memory(size: float, what: str, advice: str = "") -> None:
    """Refuse work that needs `size` bytes if they cannot be had."""
    if size > 2**26 and size > (limit := memory_limit()):
        raise InputError(
            f"{what} needs about {size / 1e9:,.1f} GB of memory, "
            f"and {limit / 1e9:,.1f} GB is available. {advice}".strip()
        )
