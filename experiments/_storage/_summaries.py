"""The keys in which a run's jobs differ."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from mbr_regret._core import Values


def summarise(jobs: Sequence[Values]) -> Values:
    """Each key's value, or the list of its values if the jobs differ in it."""
    summary = {}
    for key in dict.fromkeys(key for job in jobs for key in job):
        values = list({repr(job.get(key)): job.get(key) for job in jobs}.values())
        summary[key] = values[0] if len(values) == 1 else values
    return summary


def telling_keys(rows: Sequence[Mapping[Any, Any]], keys: Iterable[str]) -> list[str]:
    """The keys that tell rows apart, without those that are constant or follow from others."""

    def kinds(chosen: list[str]) -> int:
        return len({tuple(row.get(key) for key in chosen) for row in rows})

    kept = list(keys)
    every = kinds(kept)
    for key in reversed(kept.copy()):
        if kinds(rest := [other for other in kept if other != key]) == every:
            kept = rest
    return kept
