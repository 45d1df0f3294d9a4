"""What a command is, and what it is given."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mbr_regret._core import InputError, Values
from mbr_regret._core.checks import as_list
from mbr_regret._core.options import Option

OUT = Option(None, None, "folder for the results (a new one under outputs/)", "Run", verbatim=True)
THREADS = Option(None, None, "threads (all cores); the numbers do not depend on it", "Run")


def typed(value: object) -> str:
    """A value as it is typed on a command line."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(typed, value))}]"
    if isinstance(value, bool | None):
        return json.dumps(value)
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def typed_list(key: str, value: Any) -> list[Any]:
    """The entries of a key that is taken as typed. A file may be named `[a,b]`, too."""
    if isinstance(value, str) and value[:1] + value[-1:] == "[]" and not os.path.lexists(value):
        items = [item.strip() for item in value[1:-1].split(",")]
        if not all(items):
            raise InputError(f"{key}={value} has an empty entry.")
        return [None if item == "null" else item for item in items]
    return as_list(key, value)


@dataclass(frozen=True)
class Launcher:
    """One of Hydra's launchers: its class, its settings, and the overrides that chose it."""

    target: str
    settings: Values
    overrides: list[str]


@dataclass(frozen=True)
class Invocation:
    """A parsed command line. `jobs` has every key's value, once or for each job of a multirun."""

    name: str
    jobs: list[Values]
    out: Path | None = None
    typed: frozenset[str] = field(default_factory=frozenset)
    multirun: bool = False
    launcher: Launcher | None = None
    defaults: Values = field(default_factory=dict)


@dataclass(frozen=True)
class Command:
    """A command's keys, those that its help lists first, an example, and the function to run."""

    keys: Mapping[str, Option]
    common: tuple[str, ...]
    example: str
    run: Callable[[Invocation], None]
