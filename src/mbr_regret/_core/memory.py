"""Refusing work that would not fit in memory."""

import sys
from pathlib import Path

import psutil

from mbr_regret._core.errors import InputError

_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory_limit() -> int:
    """Return the bytes that this process can use: free memory and its own, within any limit."""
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
