"""Noticing from the texts that samples or references are not with their own source.

A source's first sample should be nearer, by chrF, to its own other samples and its own reference
than to those of other sources. If they are paired at random, it is so in half of the comparisons.
"""

from collections import Counter

import numpy as np

from mbr_regret.pools._pool import Pool
from mbr_regret.pools._utilities._lexical import pairwise_chrf

_BLOCK = 64  # consecutive sources that are compared, so that a shift part-way shows too
_CHARACTERS = 300  # of each text
_FEWEST, _FEWEST_ANSWERS, _ANSWER = 3, 30, 10  # texts under 10 characters often agree by chance
_LEAST_WINS = {"samples": 0.75, "references": 0.65}
_CAUSES = {
    "samples": "Are they joined by system, not by source, or is num_samples wrong?",
    "references": "Are the references shuffled or shifted, or the sources in another order?",
}


class Alignment:
    """Compares the sources a block at a time, and counts those in blocks that fail."""

    def __init__(self) -> None:
        self.waiting: list[tuple[str, dict[str, list[str]]]] = []
        self.failed, self.first, self.done = Counter[str](), dict[str, int](), 0

    def see(self, pool: Pool) -> None:
        """Take in one more source."""
        first, *rest = [text[:_CHARACTERS] for text in pool.samples]
        spread = [rest[0], rest[len(rest) // 2], rest[-1]] if rest else []
        references = [text[:_CHARACTERS] for text in pool.references[:1]]
        self.waiting.append((first, {"samples": spread, "references": references}))
        if len(self.waiting) == 2 * _BLOCK:  # so that the last block is never a short one
            self._judge(_BLOCK)

    def _judge(self, size: int) -> None:
        block, self.waiting = self.waiting[:size], self.waiting[size:]
        for kind, least in _LEAST_WINS.items():
            if _win_share([(text, own[kind]) for text, own in block if own[kind]]) < least:
                self.failed[kind] += size
                self.first.setdefault(kind, self.done)
        self.done += size

    def notes(self) -> list[str]:
        """Return the warnings about all the sources seen."""
        self._judge(len(self.waiting))
        return [
            f"The input may be misaligned. In {count:,} of {self.done:,} sources, from about "
            f"number {self.first[kind] + 1:,}, a sample resembles its own source's {kind} little "
            f"more than other sources'. {_CAUSES[kind]}"
            for kind, count in self.failed.items()
        ]


def _win_share(pairs: list[tuple[str, list[str]]]) -> float:
    """Return how often a text's own partner beats another's, without ties; 1 if there are few."""
    texts, count = [text for text, _ in pairs], len(pairs)
    if count < _FEWEST or (count < _FEWEST_ANSWERS and np.median(list(map(len, texts))) < _ANSWER):
        return 1.0
    scores = pairwise_chrf(texts, [t for _, own in pairs for t in own]).reshape(count, count, -1)
    leads = scores[range(count), range(count)][:, None] - scores
    wins, losses = int((leads > 0).sum()), int((leads < 0).sum())
    return wins / (wins + losses) if wins + losses >= count else 1.0
