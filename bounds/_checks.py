"""Checks on what users pass in. Each failure names the key, the value and what is allowed."""

import difflib
import math
import numbers
import os
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


class InputError(ValueError):
    """The input cannot be used; the message says why. Commands exit with status 2."""


def suggestion(typed: str, known: Iterable[str]) -> str:
    """A sentence naming the known word nearest to a mistyped one, or nothing."""
    words = {word.lower(): word for word in known}
    close = difflib.get_close_matches(typed[:100].lower(), list(words), n=1)
    ends = [word for word in words if word.endswith(f".{typed.lower()}")]  # size, for world.size
    return f" Did you mean {words[(ends or close)[0]]}?" if ends or close else ""


def first_line(message: object) -> str:
    """Of another library's message, the part that fits in one of ours."""
    return str(message).strip().partition("\n")[0]


def one_line(message: object) -> str:
    """All of another library's message, on one line."""
    return " ".join(str(message).split())


def user_path(given: object) -> Path:
    """A path as a shell takes it: `~` is the home folder, and an unknown `~name` stays as it is."""
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"{given!r} is not a path.")
    path = Path(os.path.expanduser(given))  # noqa: PTH111
    if "\0" in str(path) or len(str(path)) > 4000 or max(map(len, ["", *path.parts])) > 255:
        raise InputError(f"{str(path)!r} is too long for a path, or holds a NUL.")
    return path


def missing_extra(what: str, extra: str) -> InputError:
    """The refusal that gives the install command."""
    return InputError(
        f'{what} is not installed. In a clone of the project, run: pip install ".[{extra}]"'
    )


def _refusal(key: str, value: object, allowed: str) -> InputError:
    return InputError(f"{key}={value} is not allowed: {key} must be {allowed}.")


@dataclass(frozen=True)
class Domain:
    """The numbers that a key accepts. NaN fails every comparison, so no domain holds it."""

    allowed: str
    contains: Callable[[Array], NDArray[np.bool_]]
    whole: bool = False

    def array(self, key: str, values: object) -> Array:
        """Check one number or an array of them."""
        try:
            given = np.asarray(values)
            if given.dtype.kind not in "iufO" or values is None:
                raise TypeError
            array = given.astype(np.float64)
        except (TypeError, ValueError, OverflowError):
            raise _refusal(key, values, self.allowed) from None
        valid = self.contains(array)
        if self.whole:
            valid = valid & (array == np.floor(array))
        if not np.all(valid):
            raise _refusal(key, given[~valid].flat[0], self.allowed)
        return array

    def __call__(self, key: str, value: object) -> Any:
        """Check one number, and return it as an int in a whole domain, else as a float."""
        if not isinstance(value, numbers.Real):
            raise _refusal(key, value, self.allowed)
        number = float(self.array(key, value))
        if self.whole and math.isfinite(number):
            return int(value) if isinstance(value, numbers.Integral) else int(number)
        return number


def whole(least: int, most: float = 1e15) -> Domain:
    """Whole numbers, however typed: 1e4 is 10000. Floats hold all of them up to 1e15."""
    allowed = f"a whole number from {least} to {most:g}".replace("e+", "e")
    return Domain(allowed, lambda x: (x >= least) & (x <= most), whole=True)


COUNT = Domain("a whole number, at least 1", lambda x: x >= 1, whole=True)
PROBABILITY = Domain("a number strictly between 0 and 1", lambda x: (x > 0) & (x < 1))
FRACTION = Domain("a number from 0 to 1", lambda x: (x >= 0) & (x <= 1))
POSITIVE = Domain("a finite number above 0", lambda x: (x > 0) & np.isfinite(x))
NON_NEGATIVE = Domain("a finite number, at least 0", lambda x: (x >= 0) & np.isfinite(x))


def one_of(options: Collection[str]) -> Callable[[str, object], str]:
    """A check that accepts these words."""

    def check(key: str, value: object) -> str:
        if isinstance(value, str) and value in options:
            return value
        refusal = _refusal(key, value, "one of " + ", ".join(options))
        raise InputError(f"{refusal}{suggestion(str(value), options)}")

    return check


def flag(key: str, value: object) -> bool:
    """Check a yes-or-no value."""
    if not isinstance(value, bool):
        raise _refusal(key, value, "true or false")
    return value


def known_keys(given: Iterable[str], known: Collection[str]) -> None:
    """Refuse the first key that is not known."""
    for key in given:
        if key not in known:
            hint = suggestion(key, known) or f" The keys are {', '.join(known)}."
            raise InputError(f"Unknown key {key}.{hint}")


def as_list(key: str, values: object) -> list[Any]:
    """One value or several, as a list."""
    if isinstance(values, np.ndarray):
        values = values.tolist()
    if isinstance(values, str | dict) or not isinstance(values, Iterable):
        return [values]
    if not (listed := list(values)):
        raise _refusal(key, "[]", "one value or a list with at least one")
    return listed


def distinct(key: str, values: object, check: Callable[[str, object], Any]) -> tuple[Any, ...]:
    """One value or several, each checked, without repeats."""
    return tuple(dict.fromkeys(check(key, value) for value in as_list(key, values)))
