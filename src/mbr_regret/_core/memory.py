"""Refusing work that would not fit in memory."""

import sys
from collections.abc import Iterator
from pathlib import Path

import psutil

from mbr_regret._core.errors import InputError


def _cgroup_limits(
    own: Path = Path("/proc/self/cgroup"), root: Path = Path("/sys/fs/cgroup")
) -> Iterator[int]:
    """Yield the limits of this process's cgroups and of those above them, where Slurm sets its."""
    for line in own.read_text().splitlines() if own.exists() else ():
        group = Path(line.split(":", 2)[2].lstrip("/"))
        for level in (group, *group.parents):
            for path in (
                root / level / "memory.max",
                root / "memory" / level / "memory.limit_in_bytes",
            ):
                if path.is_file() and (text := path.read_text().strip()).isdigit():
                    yield int(text)


def memory_limit() -> int:
    """Return the bytes that this process can use: free memory and its own, within any limit."""
    process = psutil.Process()
    limits = [psutil.virtual_memory().available + process.memory_info().rss]
    limits += _cgroup_limits()
    if sys.platform == "linux" and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        limits.append(max(cap - process.memory_info().vms, 1))  # libraries take up addresses too
    return int(min(limit for limit in limits if limit > 0))


def require_memory(size: float, what: str, advice: str = "") -> None:
    """Refuse work that needs `size` bytes if they cannot be had."""
    if size > 2**26 and size > (limit := memory_limit()):
        raise InputError(
            f"{what} needs about {size / 1e9:,.1f} GB of memory, "
            f"and {limit / 1e9:,.1f} GB is available. {advice}".strip()
        )
