"""Pairwise chrF, chrF++ and BLEU, equal to sacreBLEU's sentence scores over 100."""

import itertools
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from mbr_regret._core import Array, InputError, one_line
from mbr_regret._core import ngrams as _ngrams
from mbr_regret._core.checks import one_of
from mbr_regret._core.memory import require_memory
from mbr_regret.pools._pool import Distinct, texts


def pairwise_chrf(
    hypotheses: Sequence[str], references: Sequence[str], *, words: bool = False
) -> Array:
    """Return sentence chrF (Popović, 2015) for every pair of a hypothesis and a reference.

    chrF is 5 P R / (4 P + R), where P and R are the precision and recall of character n-grams,
    averaged over n = 1 to 6, with white space ignored. These are sacreBLEU's defaults.

    Args:
        hypotheses: H texts.
        references: R texts.
        words: Whether to average over word unigrams and bigrams too, which is chrF++.

    Returns:
        An H x R matrix of sacreBLEU's scores over 100, so from 0 to 1. It is not symmetric.

    Example:
        >>> pairwise_chrf(["a cat", ""], ["a cat", "a hat"]).round(3).tolist()
        [[1.0, 0.271], [0.0, 0.0]]
    """
    return _pairwise("chrf", partial(chrf_symbols, words=words), hypotheses, references)


def pairwise_bleu(
    hypotheses: Sequence[str], references: Sequence[str], *, tokenize: str = "13a"
) -> Array:
    """Return sentence BLEU (Papineni et al., 2002) for every pair of a hypothesis and a reference.

    BLEU is the geometric mean of the precisions of n-grams for n = 1 to 4, times a brevity penalty.
    It uses effective order and exponential smoothing, as `sacrebleu.sentence_bleu` does.

    Args:
        hypotheses: H texts.
        references: R texts.
        tokenize: sacreBLEU's tokenizer, such as `13a`, `intl`, `zh` or `char`.

    Returns:
        An H x R matrix of sacreBLEU's scores over 100, so from 0 to 1. It is not symmetric.

    Example:
        >>> pairwise_bleu(["the cat sat"], ["the cat sat", "the cat sat down"]).round(3).tolist()
        [[1.0, 0.717]]
    """
    tokenizer = sacrebleu_bleu(tokenize).tokenizer

    def words(given: list[str]) -> list[_ngrams.Symbols]:
        return [_numbered([tokenizer(text.rstrip()).split() for text in given], _ngrams.BLEU_ORDER)]

    return _pairwise("bleu", words, hypotheses, references)


def sacrebleu_bleu(tokenize: str) -> Any:
    """Return sacreBLEU's corpus metric with this tokenizer."""
    from sacrebleu.metrics.bleu import BLEU

    return _loaded(one_of(list(BLEU.TOKENIZERS))("tokenize", tokenize))


@cache
def _loaded(tokenize: str) -> Any:
    from sacrebleu.metrics.bleu import BLEU

    try:
        return BLEU(tokenize=tokenize, force=True)
    except (ImportError, RuntimeError, OSError) as error:
        raise InputError(f"tokenize={tokenize} cannot be used: {one_line(error)}") from None


def sacrebleu_chrf(words: bool) -> Any:
    """Return sacreBLEU's chrF, or its chrF++."""
    from sacrebleu.metrics.chrf import CHRF

    return CHRF(word_order=_ngrams.WORD_ORDER * words)


def _numbered(split: list[list[str]], orders: int) -> _ngrams.Symbols:
    numbers = Distinct.of(itertools.chain.from_iterable(split)).places.astype(np.int64)
    return _ngrams.Symbols(numbers, np.array([len(each) for each in split], np.int64), orders)


def chrf_symbols(given: list[str], words: bool) -> list[_ngrams.Symbols]:
    """Return the texts' code points without white space, and for chrF++ their words too."""
    joined = ["".join(text.split()) for text in given]
    codes = np.frombuffer("".join(joined).encode("utf-32-le", "surrogatepass"), "<u4")
    lengths = np.array([len(text) for text in joined], np.int64)
    parts = [_ngrams.Symbols(codes.astype(np.int64), lengths, _ngrams.CHRF_ORDER)]
    if words:
        split = sacrebleu_chrf(words)._remove_punctuation
        parts.append(_numbered([split(text) for text in given], _ngrams.WORD_ORDER))
    return parts


def _pairwise(
    metric: str,
    encode: Callable[[list[str]], list[_ngrams.Symbols]],
    hypotheses: Sequence[str],
    references: Sequence[str],
) -> Array:
    """Score each distinct pair once, then repeat rows and columns as they were given."""
    hypotheses, references = texts("hypotheses", hypotheses), texts("references", references)
    height, width = len(hypotheses), len(references)
    if not (height and width):
        return np.zeros((height, width))
    require_memory(24 * height * width, f"A utility matrix of {height:,} x {width:,}")
    strings, places = Distinct.of(references + hypotheses)
    columns, (rows, row_places) = places[:width], np.unique(places[width:], return_inverse=True)
    matrix = _ngrams.scores(metric, encode(strings), rows, columns.max() + 1)
    if matrix.shape[1] < width:
        matrix = matrix.take(columns, axis=1)
    if not np.array_equal(row_places, np.arange(height)):
        matrix = matrix.take(row_places, axis=0)
    return matrix
