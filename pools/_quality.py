"""Corpus chrF and BLEU against human references, by sacreBLEU, on its scale of 0 to 100."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from mbr_regret._core.errors import InputError
from mbr_regret._core.types import Integers
from mbr_regret.pools._pool import texts
from mbr_regret.pools._utilities._lexical import sacrebleu_bleu


class CorpusMetric:
    """A corpus score is a function of the sum of its segments' statistics.

    Keeping those apart scores a stream in flat memory.
    """

    def __init__(self, name: str, tokenize: str = "13a") -> None:
        from sacrebleu.metrics.chrf import CHRF

        self.metric: Any = CHRF() if name == "chrf" else sacrebleu_bleu(tokenize)

    def statistics(self, output: str, references: Sequence[str]) -> Integers:
        """One segment's counts."""
        streams = [[reference] for reference in references]
        return np.array(self.metric._extract_corpus_statistics([output], streams)[0], np.int64)

    def score(self, total: Integers) -> float:
        """The score of segments whose counts have this sum."""
        return float(self.metric._compute_score_from_stats(total.tolist()).score)


class CorpusQuality:
    """Both metrics over the segments added so far. Segments without references are left out."""

    def __init__(self, tokenize: str = "13a") -> None:
        self.metrics = {name: CorpusMetric(name, tokenize) for name in ("chrf", "bleu")}
        self.totals: dict[str, Integers] = {}
        self.segments = 0

    def add(self, output: str, references: Sequence[str]) -> None:
        if references:
            self.segments += 1
            for name, metric in self.metrics.items():
                self.totals[name] = metric.statistics(output, references) + self.totals.get(name, 0)

    def scores(self) -> dict[str, float]:
        return {name: self.metrics[name].score(total) for name, total in self.totals.items()}


def corpus_quality(
    outputs: Sequence[str], references: Iterable[Sequence[str]], *, tokenize: str = "13a"
) -> dict[str, float]:
    """Corpus `chrf` and `bleu`, given each output's own list of references, of any length."""
    quality, lists = CorpusQuality(tokenize), [texts("references", each) for each in references]
    if len(lists) != len(outputs):
        raise InputError(f"There are {len(outputs)} outputs and {len(lists)} lists of references.")
    for output, each in zip(outputs, lists, strict=True):
        quality.add(output, each)
    return quality.scores()
