"""P_human and the utilities of a world of strings."""

import numpy as np
from numpy.random import Generator

from mbr_regret._core import Array, ngrams
from mbr_regret.simulate._tree import Tree, conditional


def autoregressive_law(tree: Tree, order: int, concentration: float, rng: Generator) -> Array:
    """Draw an n-gram model with Dirichlet steps, and return each string's probability.

    Stopping has half a token's concentration, and cannot be the first step if `order` is above 1.
    """
    contexts, weights = tree.contexts(order), np.full(tree.vocabulary + 1, concentration)
    weights[0] /= 2
    steps = rng.dirichlet(weights, contexts.max() + 1)
    steps[0, 0] *= order == 1
    return tree.law(conditional(steps[contexts][None])).ravel()


def string_utility(tree: Tree, name: str) -> Array:
    """Return `chrf` with a character for a token, `bleu` with a word for one, or `kernel`.

    The kernel is the cosine of the counts of unigrams and bigrams. The empty string scores 0.
    """
    strings, width = tree.strings(), tree.vocabulary
    if name != "kernel":
        symbols = np.array([token for string in strings for token in string], np.int64)
        lengths = np.array(list(map(len, strings)), np.int64)
        orders = ngrams.BLEU_ORDER if name == "bleu" else ngrams.CHRF_ORDER
        return ngrams.scores(
            name, [ngrams.Symbols(symbols, lengths, orders)], np.arange(tree.size), tree.size
        )
    counts = np.zeros((tree.size, width + 1, width))
    for y, string in enumerate(strings[1:], 1):
        counts[y] = counts[(y - 1) // width]
        counts[y, width, string[-1]] += 1
        if len(string) > 1:
            counts[y, string[-2], string[-1]] += 1
    points = counts.reshape(tree.size, -1)
    points /= np.linalg.norm(points, axis=1, keepdims=True).clip(1)
    matrix = points @ points.T
    np.minimum(matrix, 1, out=matrix)
    return matrix
