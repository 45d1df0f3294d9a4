"""The corpus scores of a decoding, beside those of any systems that it combined."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from mbr_regret._core import Array, InputError, Values
from mbr_regret._core.seeds import generator
from mbr_regret.pools._pool import Pool
from mbr_regret.pools._quality import Judging, Metric, estimate, make_metric, resampled_totals
from mbr_regret.pools._utilities._utility import Utility
from mbr_regret.pools._utilities._vote import vote_of

ANY_RIGHT = "any_right"


class CorpusScores:
    """Scores each source's pick against its human references, and then the corpus."""

    def __init__(self, judging: Judging, utility: Utility | None) -> None:
        self.own, self.is_asked = judging.metric(utility), judging.quality is not None
        overlap = [] if vote_of(utility) else ["chrf", "bleu"]
        metrics = [*(make_metric(name, judging.tokenize) for name in overlap), self.own]
        self.metrics = {metric.key: metric for metric in metrics}

    def statistics(self, pool: Pool | None, index: int) -> Values | None:
        """Return each metric's statistics of the pick, and then of each system's output."""
        if pool is None or not pool.references:
            return None
        texts = [pool.samples[index], *pool.samples[: len(pool.systems)]]
        found: Values = {"systems": pool.systems, "references": len(pool.references)}
        found["picked"] = [text == texts[0] for text in texts]
        for key, metric in self.metrics.items():
            # A utility that only knows the samples can still decode them.
            with suppress(*[InputError] * (key == "mean_utility" and not self.is_asked)):
                found[key] = metric.statistics(texts, pool.references, pool.source)
        if self.own.key == "accuracy":
            everyone = self.own.statistics(list(set(pool.samples)), pool.references, None)
            found[ANY_RIGHT] = everyone.max(axis=0, keepdims=True)
        return found

    def table(self, records: Sequence[Values], name: str, seed: int) -> pd.DataFrame:
        """Return `Decoding.corpus`, from the `statistics` of the sources that have references."""
        if not records:
            return pd.DataFrame()
        systems = records[0]["systems"] if len({tuple(r["systems"]) for r in records}) == 1 else []
        rows: list[Values] = [{"system": each} for each in (name, *systems)]
        for key, metric in (self.metrics | {ANY_RIGHT: self.own}).items():
            if all(key in record for record in records):
                scores = _scores(metric, [record[key][: len(rows)] for record in records], seed)
                for row, column in zip(rows, scores.T, strict=False):
                    row |= estimate(key, column)
                    if systems and row is not rows[0] and metric is self.own:
                        row |= estimate("lead", metric.sign * (column - scores[:, 0]))
        for place, row in enumerate(rows if systems else ()):
            row["picked"] = np.mean([record["picked"][place] for record in records])
        return pd.DataFrame(rows).assign(sources=len(records))

    def signatures(self, records: Sequence[Values]) -> dict[str, str]:
        """Return sacreBLEU's signature of each metric that it has."""
        counts = [record["references"] for record in records]
        found = {key: metric.signature(counts) for key, metric in self.metrics.items() if counts}
        return {key: signature for key, signature in found.items() if signature}


def _scores(metric: Metric, statistics: list[Array], seed: int) -> Array:
    """Return each system's score on the corpus and on resamples, which all metrics share."""
    return metric.score(resampled_totals(np.array(statistics), generator("corpus", seed)))
