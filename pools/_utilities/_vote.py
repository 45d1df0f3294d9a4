"""The utility `exact`, under which MBR is a majority vote over the answers in the texts."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mbr_regret._core import Array, InputError, shown
from mbr_regret.pools._pool import Distinct, Pool
from mbr_regret.pools._utilities._utility import Utility


class Answer(str):
    """What was extracted from `text`. Nothing is extracted from it a second time."""

    text: str


def checked_pattern(key: str, pattern: Any) -> str:
    """Return a regular expression, after checking that it compiles."""
    try:
        re.compile(pattern + "")
    except (re.error, TypeError) as error:
        raise InputError(f"{key}={shown(pattern)} is not a regular expression: {error}.") from None
    return str(pattern)


@dataclass(frozen=True)
class Vote:
    """The matrix of `exact`: 1 where two texts have the same answer, unless that is empty."""

    pattern: str | None = None

    def answer(self, text: str, is_gold: bool = False) -> Answer:
        """Return the pattern's last match, or its first group that took part, without outer space.

        A sample with no match has the empty answer. A gold answer with none is taken whole.
        """
        if isinstance(text, Answer):
            return text
        found = text if is_gold or not self.pattern else ""
        for match in re.finditer(self.pattern, text) if self.pattern else ():
            found = next((group for group in match.groups() if group is not None), match[0])
        answer = Answer(found.strip())
        answer.text = text
        return answer

    def extracted(self, pool: Pool) -> Pool:
        """Return the pool with answers for its texts, so that equal answers are one candidate."""
        return replace(
            pool,
            samples=[self.answer(text) for text in pool.samples],
            pseudo_references=[self.answer(text) for text in pool.pseudo_references],
            references=[self.answer(text, is_gold=True) for text in pool.references],
        )

    def __call__(self, left: list[str], right: list[str], source: object) -> Array:
        numbers = Distinct.of(["", *map(self.answer, left + right)]).places[1:]
        ours, theirs = numbers[: len(left), None], numbers[len(left) :]
        return np.asarray((ours == theirs) & (theirs > 0), float)


def vote_of(utility: Utility | None) -> Vote | None:
    """Return the rule of the built-in `exact`, or None for any other utility."""
    return utility.compute if utility and isinstance(utility.compute, Vote) else None


def as_written(text: str) -> str:
    """Return a sample as it was given, before any answer was extracted."""
    return text.text if isinstance(text, Answer) else text
