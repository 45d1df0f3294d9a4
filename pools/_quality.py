"""Quality against human references, for many candidates and many choices among them.

A metric gives each candidate a row of statistics. The quality of one candidate for each source is
a function of the sum of their rows, on a scale of 0 to 100.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from mbr_regret._core import Array, InputError
from mbr_regret._core import ngrams as _ngrams
from mbr_regret.pools._pool import texts
from mbr_regret.pools._utilities._catalogue import lexical_name, make_utility
from mbr_regret.pools._utilities._lexical import characters, sacrebleu_bleu
from mbr_regret.pools._utilities._utility import Utility, UtilityLike


class Metric(NamedTuple):
    """A measure of quality.

    Attributes:
        name: Its name in reports.
        statistics: Takes candidates, their human references and the source, and returns a row of
            statistics for each candidate.
        score: Takes sums of such rows, along the last axis, and returns corpus scores.
        sentence: Takes single rows, and returns sentence scores.
    """

    name: str
    statistics: Callable[[list[str], Sequence[str], str | None], Array]
    score: Callable[[Array], Array]
    sentence: Callable[[Array], Array]


def make_metric(quality: UtilityLike, tokenize: str = "13a") -> Metric:
    """Return corpus chrF or BLEU, or for any other utility its mean over sources."""
    utility = make_utility(quality, tokenize=tokenize)
    if lexical_name(utility) == "chrf":
        return Metric("corpus chrF", _chrf_statistics, _chrf, _chrf)
    if lexical_name(utility) == "bleu":
        statistics = partial(_bleu_statistics, tokenize)
        return Metric("corpus BLEU", statistics, _bleu, partial(_bleu, effective_order=True))
    return Metric(f"mean {utility.name}", partial(_values, utility), _mean, _mean)


def corpus_quality(
    outputs: Sequence[str], references: Iterable[Sequence[str]], *, tokenize: str = "13a"
) -> dict[str, float]:
    """Return corpus chrF and BLEU against human references, as sacreBLEU defines them.

    Args:
        outputs: A text for each source.
        references: For each source, a list of references. Sources with none are left out.
        tokenize: sacreBLEU's tokenizer for BLEU, such as `13a`, `intl`, `zh` or `char`.

    Returns:
        The scores `chrf` and `bleu` from 0 to 100, or an empty dict if there are no references.

    Example:
        >>> scores = corpus_quality(["the cat sat on a mat"], [["the cat sat on the mat"]])
        >>> {name: round(score, 1) for name, score in scores.items()}
        {'chrf': 66.0, 'bleu': 53.7}
    """
    lists = [texts("references", each) for each in references]
    if len(lists) != len(outputs):
        raise InputError(f"There are {len(outputs)} outputs and {len(lists)} lists of references.")
    metrics = {name: make_metric(name, tokenize) for name in ("chrf", "bleu")}
    pairs = [([output], each) for output, each in zip(outputs, lists, strict=True) if each]
    return {
        name: float(metric.score(np.sum([metric.statistics(*p, None)[0] for p in pairs], axis=0)))
        for name, metric in metrics.items()
        if pairs
    }


def _values(
    utility: Utility, candidates: list[str], references: Sequence[str], source: str | None
) -> Array:
    """Return each candidate's utility against its best reference, and a 1 to count the source."""
    best = utility(candidates, references, source).max(axis=1)
    return np.column_stack([best, np.ones(len(best))])


def _mean(totals: Array) -> Array:
    return 100 * totals[..., 0] / totals[..., 1]


def _chrf_statistics(candidates: list[str], references: Sequence[str], source: str | None) -> Array:
    """Return sacreBLEU's counts against each candidate's best reference.

    For each order they are the hypothesis's n-grams, the reference's, and the matches.
    """
    count, orders = len(candidates), _ngrams.CHRF_ORDER
    symbols, sizes = characters([*candidates, *references])
    lengths = np.array(sizes, np.int64)
    bits, edges = _ngrams.bitsets(symbols, lengths, orders)
    grams = np.maximum(lengths[:, None] - np.arange(orders), 0)
    found = np.empty((orders, count), np.int64)
    each = np.empty((len(references), count, orders, 3))
    for counts, reference in zip(each, range(count, len(lengths)), strict=True):
        _ngrams.count_matches(bits, edges, reference, lengths[reference], count, found)
        counts[..., 0] = grams[:count] * (grams[reference] > 0)
        counts[..., 1], counts[..., 2] = grams[reference], found.T
    rows = each.reshape(len(each), count, -1)
    best: Array = rows[_chrf(rows).argmax(axis=0), np.arange(count)]
    return best


def _chrf(totals: Array) -> Array:
    ours, theirs, matches = totals[..., 0::3], totals[..., 1::3], totals[..., 2::3]
    orders = np.maximum(((ours > 0) & (theirs > 0)).sum(axis=-1), 1)
    precision = _ratio(matches, ours).sum(axis=-1) / orders
    recall = _ratio(matches, theirs).sum(axis=-1) / orders
    return 100 * _ratio(5 * precision * recall, 4 * precision + recall)


def _bleu_statistics(
    tokenize: str, candidates: list[str], references: Sequence[str], source: str | None
) -> Array:
    """Return sacreBLEU's counts: both lengths, each order's matches, and each order's n-grams."""
    metric = sacrebleu_bleu(tokenize)
    (counts,) = metric._cache_references([[reference] for reference in references])
    segments = map(metric._preprocess_segment, candidates)
    return np.array([metric._compute_segment_statistics(s, counts) for s in segments], float)


def _bleu(totals: Array, effective_order: bool = False) -> Array:
    """Return BLEU from summed counts, with exponential smoothing."""
    length, wanted = totals[..., 0], totals[..., 1]
    matches, grams = np.split(totals[..., 2:], 2, axis=-1)
    smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=-1))
    logs = np.log(np.where(grams > 0, _ratio(smoothed, grams), 1)).sum(axis=-1)
    orders = (grams > 0).sum(axis=-1)
    brevity = np.minimum(1 - _ratio(wanted, length), 0)
    counts = matches.any(axis=-1) & (effective_order | (orders == _ngrams.BLEU_ORDER))
    return np.where(counts, 100 * np.exp(brevity + logs / np.maximum(orders, 1)), 0.0)


def _ratio(top: Array, bottom: Array) -> Array:
    """Return top / bottom, with 0 where bottom is 0."""
    return top / np.where(bottom > 0, bottom, np.inf)
