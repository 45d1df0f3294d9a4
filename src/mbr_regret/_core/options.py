"""Settings as dataclass fields that carry their own check and meaning."""

from collections.abc import Callable
from dataclasses import field, fields
from typing import Any, TypeVar

from mbr_regret._core.checks import known_keys

T = TypeVar("T")


def key(default: Any, check: Callable[[str, object], Any], meaning: str) -> Any:
    """A field that commands offer as a key. A default of None makes None a valid value."""
    return field(default=default, metadata={"check": check, "meaning": meaning})


def check_keys(instance: Any, prefix: str = "") -> None:
    """Check and convert every such field of a frozen dataclass."""
    for entry in fields(instance):
        value = getattr(instance, entry.name)
        if "check" in entry.metadata and not (value is None and entry.default is None):
            checked = entry.metadata["check"](prefix + entry.name, value)
            object.__setattr__(instance, entry.name, checked)


def from_keys(kind: type[T], values: dict[str, Any]) -> T:
    """Settings from a user's keywords, with the nearest key suggested for a mistyped one."""
    known_keys(values, [entry.name for entry in fields(kind)])  # type: ignore[arg-type]
    return kind(**values)
