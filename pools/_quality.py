"""Quality against human references, for many candidates and many choices among them.

A metric gives each candidate a row of statistics. The quality of one candidate for each source is
a function of the sum of their rows.
"""

import copy
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mbr_regret._core import Array, InputError, Values
from mbr_regret._core import ngrams as _ngrams
from mbr_regret._core.options import Options, like, option
from mbr_regret._core.parallel import blocks
from mbr_regret._core.statistics import ALPHA
from mbr_regret.pools._pool import texts
from mbr_regret.pools._range import LOWER_IS_BETTER
from mbr_regret.pools._utilities._catalogue import UtilityOptions, lexical_name, make_utility
from mbr_regret.pools._utilities._lexical import chrf_symbols, sacrebleu_bleu, sacrebleu_chrf
from mbr_regret.pools._utilities._utility import Utility, UtilityLike
from mbr_regret.pools._utilities._vote import as_written, vote_of

_RESAMPLES = 2000


class Metric(NamedTuple):
    """A measure of quality.

    Attributes:
        name: Its name in reports.
        statistics: Takes candidates, their human references and the source, and returns a row of
            statistics for each candidate.
        score: Takes sums of such rows, along the last axis, and returns corpus scores.
        sentence: Takes single rows, and returns sentence scores.
        key: Its name in tables.
        peer: Returns the same metric in sacreBLEU, if it has one.
        sign: -1 if lower scores are better.
    """

    name: str
    statistics: Callable[[list[str], Sequence[str], str | None], Array]
    score: Callable[[Array], Array]
    sentence: Callable[[Array], Array]
    key: str
    peer: Callable[[], Any] | None = None
    sign: int = 1

    def signature(self, reference_counts: Collection[int]) -> str | None:
        """Return sacreBLEU's signature for sources with these numbers of references, if any."""
        if self.peer is None:
            return None
        metric = copy.copy(self.peer())
        metric.num_refs = min(reference_counts) if len(set(reference_counts)) == 1 else -1
        return str(metric.get_signature())


@dataclass(frozen=True)
class Judging(Options):
    """How `decode` and `audit` score picks against human references."""

    _topic = "Utility"
    quality: UtilityLike | None = option(
        None, None, "scores the picks against the human references (the utility)", verbatim=True
    )
    tokenize: str = like(UtilityOptions, "tokenize")
    extract: str | None = like(UtilityOptions, "extract")
    lower_is_better: bool = LOWER_IS_BETTER.field()

    def utility_options(self, utility: UtilityLike) -> Values:
        """Return the options of `make_utility`. `extract` may be meant for the quality alone."""
        is_spare = utility != "exact" and self.quality == "exact"
        return {"tokenize": self.tokenize, "extract": None if is_spare else self.extract}

    def metric(self, utility: Utility | None) -> Metric:
        """Return the metric that `quality` names, or else the utility's own, or else chrF."""
        chosen = self.quality or utility or "chrf"
        extract = self.extract if chosen == "exact" else None
        made = make_utility(chosen, tokenize=self.tokenize, extract=extract)
        is_named_alike = utility is not None and made.name == utility.name != "<lambda>"
        is_loss = self.lower_is_better and (made is utility or is_named_alike)
        return make_metric(made, self.tokenize, scale=1, is_loss=is_loss)


def make_metric(
    quality: UtilityLike, tokenize: str = "13a", *, scale: float = 100, is_loss: bool = False
) -> Metric:
    """Return corpus chrF or BLEU from 0 to 100, or any other utility's mean times `scale`."""
    utility = make_utility(quality, tokenize=tokenize)
    metric = _metric(utility, scale, is_loss)

    def on_whole_texts(ours: list[str], theirs: Sequence[str], source: str | None) -> Array:
        return metric.statistics([*map(as_written, ours)], [*map(as_written, theirs)], source)

    return metric if vote_of(utility) else metric._replace(statistics=on_whole_texts)


def _metric(utility: Utility, scale: float, is_loss: bool) -> Metric:
    if (name := lexical_name(utility)) == "bleu":
        tokenize = utility.signature
        statistics, peer = partial(_bleu_statistics, tokenize), partial(sacrebleu_bleu, tokenize)
        sentence = partial(_bleu, effective_order=True)
        return Metric("corpus BLEU", statistics, _bleu, sentence, name, peer)
    if name:
        words = name == "chrf++"
        statistics, peer = partial(_chrf_statistics, words), partial(sacrebleu_chrf, words)
        return Metric(f"corpus chrF{'++' * words}", statistics, _chrf, _chrf, name, peer)
    values, mean = partial(_values, utility, is_loss), partial(_mean, scale)
    if vote_of(utility):
        return Metric("accuracy", values, mean, mean, "accuracy")
    return Metric(
        f"mean {utility.name}", values, mean, mean, "mean_utility", sign=-1 if is_loss else 1
    )


def resampled_totals(statistics: Array, rng: np.random.Generator) -> Array:
    """Return the sum over sources, which are the first axis, and then over resamples of them."""
    count, totals = len(statistics), [statistics.sum(axis=0, keepdims=True)]
    for part in blocks(_RESAMPLES * (count > 1), 2**22 // count):
        weights = rng.multinomial(count, np.ones(count) / count, part.stop - part.start)
        totals.append(np.tensordot(weights.astype(np.float64), statistics, 1))
    return np.concatenate(totals)


def estimate(name: str, values: Array) -> Values:
    """Return the first value, and the percentile interval of the resampled ones that follow."""
    ends = np.quantile(values[1:], [ALPHA / 2, 1 - ALPHA / 2]) if values[1:].size else [np.nan] * 2
    return {name: float(values[0]), f"{name}_low": float(ends[0]), f"{name}_high": float(ends[1])}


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
    utility: Utility,
    is_loss: bool,
    candidates: list[str],
    references: Sequence[str],
    source: str | None,
) -> Array:
    """Return each candidate's utility against its best reference, and a 1 to count the source."""
    if vote := vote_of(utility):
        candidates = [vote.answer(text) for text in candidates]
        references = [vote.answer(text, is_gold=True) for text in references]
    matrix = utility(candidates, references, source)
    best = matrix.min(axis=1) if is_loss else matrix.max(axis=1)
    return np.column_stack([best, np.ones(len(best))])


def _mean(scale: float, totals: Array) -> Array:
    return scale * totals[..., 0] / totals[..., 1]


def _chrf_statistics(
    words: bool, candidates: list[str], references: Sequence[str], source: str | None
) -> Array:
    """Return sacreBLEU's counts against each candidate's best reference.

    For each order they are the hypothesis's n-grams, the reference's, and the matches.
    """
    features = _ngrams.bitsets(chrf_symbols([*candidates, *references], words))
    count, orders, grams = len(candidates), len(features.grams), features.grams.T
    found = np.empty((orders, count), np.int64)
    each = np.empty((len(references), count, orders, 3))
    for counts, reference in zip(each, range(count, len(grams)), strict=True):
        _ngrams.count_matches(features, reference, count, found)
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
