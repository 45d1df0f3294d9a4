"""Warnings about input that may make a result misleading, such as beam search's output."""

import math
import re
from collections import Counter

import numpy as np

from mbr_regret._core import Array, Values
from mbr_regret.pools._alignment import Alignment
from mbr_regret.pools._range import Range
from mbr_regret.pools._scored import Relation, Scored, distinct_logprobs, model_references
from mbr_regret.pools._utilities._catalogue import lexical_name
from mbr_regret.pools._utilities._vote import as_written

NOT_IID = "the samples are different systems' outputs, not independent draws from one model"

_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")  # Thai, Lao, kana, Han
_SPACE_TOKENIZERS = ("13a", "intl", "none")
_FEWEST_SORTED = 10  # distinct values, which are in order by chance once in 3.6 million pools
_BY_CHANCE = -math.log(math.factorial(_FEWEST_SORTED))
_MOSTLY = 0.9
_EXPECTED_REPEATS = 20  # of one text: seeing it once only then has a chance of 4e-8
_MANY_SAMPLES = 32
_WIDEST_UNIT = 2  # the range of a cosine
_SIGNS = {
    "systems": f"{NOT_IID}.",
    "sorted": "the samples are in order of probability, as from beam search. Results hold only "
    "for independent draws.",
    "repeats": "no sample is repeated, although the probabilities call for many repeats. The pool "
    "seems deduplicated, and results hold only for independent draws.",
    "empty": "every sample is empty. Blank lines at the end of flat text make such sources.",
    "unmatched": "extract finds an answer in no sample.",
    "diagonal": "the matrix's diagonal does not stand out, yet row i is taken to be the same "
    "sample as column i. If the references are other samples, say independent=true. If the "
    "values are losses, say lower_is_better=true.",
    "column": "the matrix has one column, so there is one reference. A list of scores must be "
    "reshaped to a row for each candidate.",
    "copies": "the samples are those of an earlier source, in the same order. If records repeat, "
    "give fields.id.",
    "unspaced": "the text has no spaces between words, so BLEU is near 0 with this tokenizer. "
    "Use tokenize=zh, ja-mecab or char.",
}


class InputWarnings:
    """Counts the sources that show each problem, and tracks the least and greatest utility."""

    def __init__(self) -> None:
        self.signs, self.sources = Counter[str](), 0
        self.least, self.greatest = np.inf, -np.inf
        self.large_pools, self.any_repeat = 0, False
        self.alignment, self.seen = Alignment(), set[int]()
        self.ranked, self.ordered, self.log_chance = 0, 0, 0.0

    def see(self, scored: Scored, matrix: Values) -> None:
        """Check one more source, given the `matrix_facts` of its utilities."""
        self.sources += 1
        self.least = min(self.least, matrix["least"])
        self.greatest = max(self.greatest, matrix["greatest"])
        if (pool := scored.pool) is None:
            self.signs["diagonal"] += matrix["flat"]
            self.signs["column"] += len(scored.columns) == 1 < len(scored.rows)
            return
        self.alignment.see(pool)
        if len(set(pool.samples)) > 2 and pool.iid:
            mark = hash((pool.samples, pool.source, pool.references))
            self.signs["copies"] += mark in self.seen
            self.seen.add(mark)
        is_empty = not any(as_written(text).strip() for text in pool.samples)
        self.signs["empty"] += is_empty
        self.signs["unmatched"] += not is_empty and not any(pool.samples)
        drawn = model_references(pool)
        repeats = len(set(drawn)) < len(drawn)
        self.any_repeat |= repeats
        self.large_pools += pool.iid and len(drawn) >= _MANY_SAMPLES
        self.signs["systems"] += not pool.iid
        if pool.logprobs is not None and not pool.pseudo_references:
            values = list(pool.logprobs)
            ordered = values == sorted(values, reverse=True)
            self.signs["sorted"] += ordered and len(set(values)) >= _FEWEST_SORTED
            expected = len(drawn) * np.exp(distinct_logprobs(pool).max())
            self.signs["repeats"] += bool(not repeats and expected >= _EXPECTED_REPEATS)
        ranks = list(pool.logprobs or pool.scores or ())
        if len(set(ranks)) > 1 and pool.iid and not pool.pseudo_references:
            self.ranked += 1
            if not repeats and ranks == sorted(ranks, reverse=True):
                self.ordered += 1
                self.log_chance -= math.lgamma(len(set(ranks)) + 1)
        utility = scored.utility
        if utility and lexical_name(utility) == "bleu" and utility.signature in _SPACE_TOKENIZERS:
            self.signs["unspaced"] += is_unspaced("".join(pool.samples[:8]))

    def notes(self, span: Range, is_loss: bool = False) -> list[str]:
        """Return the warnings about all the sources seen."""
        if self.ordered >= _MOSTLY * self.ranked and self.log_chance <= _BY_CHANCE:
            self.signs["sorted"] = max(self.signs["sorted"], self.ordered)
        found = self.alignment.notes() + [
            f"In {count} of {self.sources} sources {_SIGNS[sign]}"
            for sign, count in self.signs.items()
            if count
        ]
        if self.large_pools and not self.any_repeat and not self.signs["repeats"]:
            found.append(
                "No pool has a repeated sample. That is natural for long texts, but beam search "
                "and deduplication also cause it, and results hold only for independent draws."
            )
        least, greatest = span.as_given(self.least, self.greatest, is_loss)
        looks_unit = self.least < np.inf and Range(-1, 1).holds(least, greatest)
        if span.width > _WIDEST_UNIT and looks_unit:
            found.append(
                f"range=[{span.low:g},{span.high:g}], but the utility runs only from "
                f"{least:.3g} to {greatest:.3g}. Bounds, certificates and the default "
                "target grow with the range. The built-in chrF and BLEU run from 0 to 1."
            )
        return found


def matrix_facts(scored: Scored) -> Values:
    """Return what the warnings need of a matrix, which has NaN for entries not computed."""
    is_bare = scored.pool is None and scored.relation is Relation.SAME
    values = scored.matrix if scored.matrix.size else np.array([0, 1])  # a vote needs no matrix
    return {
        "least": float(np.fmin.reduce(values, None)),
        "greatest": float(np.fmax.reduce(values, None)),
        "flat": is_bare and _is_flat(scored.matrix),
    }


def _is_flat(matrix: Array) -> bool:
    """Return whether, in most rows, over a quarter of the entries exceed the diagonal one."""
    beaten = (matrix > matrix.diagonal()[:, None]).mean(axis=1)
    return bool(len(matrix) >= _FEWEST_SORTED and np.median(beaten) > 0.25)


def is_unspaced(text: str) -> bool:
    """Return whether most of the text is in a script that has no spaces between words."""
    return 2 * len(_UNSPACED.findall(text)) > len(text)
