"""Generators of distributions and utilities. Each takes its randomness as an argument."""

import numpy as np
from numpy.random import Generator

from mbr_regret._core.errors import InputError
from mbr_regret._core.parallel import blocks
from mbr_regret._core.types import Array
from mbr_regret.simulate._utility import EmbeddingUtility, FiniteUtility, MatrixUtility

_ROWS = 256  # matrices are filled in place, this many rows at a time


def _normalised(weights: Array) -> Array:
    p: Array = weights / weights.sum(axis=-1, keepdims=True)
    return p


def zipf(size: int, exponent: float) -> Array:
    """P(y) proportional to (y + 1)^-exponent."""
    return _normalised(np.arange(1.0, size + 1) ** -exponent)


def multimodal(rng: Generator, points: Array, modes: int, width: float) -> Array:
    """Bumps of random weight around random points.

    A bump falls by a factor e over the nearest `width` share of the points. Going by rank, not
    by distance, keeps that shape in any dimension.
    """
    size = len(points)
    bump = _normalised(np.exp(-np.arange(size) / (width * size)))
    squares = np.einsum("yd,yd->y", points, points)
    p = np.zeros(size)
    for centre in rng.choice(size, min(modes, size), replace=False):
        p[np.argsort(squares - 2 * points @ points[centre])] += rng.uniform(0.5, 1) * bump
    return _normalised(p)


def orthant_points(rng: Generator, size: int, d: int, min_norm: float = 1.0) -> Array:
    """Uniform directions with no negative coordinate, and lengths uniform on [min_norm, 1].

    The longest has length 1 and inner products lie in [0, 1], so Assumption 1 holds in any d.
    """
    points = rng.standard_normal((size, d))
    np.abs(points, out=points)
    lengths = rng.uniform(min_norm, 1, size)
    points *= (lengths / lengths.max() / np.sqrt(np.einsum("yd,yd->y", points, points)))[:, None]
    return points


def gaussian_kernel(points: Array, bandwidth: float) -> Array:
    """exp(-|x - x'|^2 / (2 bandwidth^2)), which is positive definite (Assumption 2)."""
    from scipy.spatial.distance import cdist

    matrix = np.empty((len(points), len(points)))
    for rows in blocks(len(points), _ROWS):
        with np.errstate(over="ignore"):
            np.exp(-0.5 * (cdist(points[rows], points) / bandwidth) ** 2, out=matrix[rows])
    return matrix


def symmetric_matrix(rng: Generator, p_human: Array, bonus: float) -> Array:
    """Appendix M's matrix: (1 - bonus) U + bonus (w_i + w_j) / 2, with a unit diagonal.

    U is symmetric with uniform entries, and w is P_human over its maximum.
    """
    size = len(p_human)
    lift = bonus / 2 * p_human / p_human.max()
    matrix = np.empty((size, size))
    for rows in blocks(size, _ROWS):
        strip = rng.uniform(0, 1 - bonus, (rows.stop - rows.start, size - rows.start))
        strip += lift[rows, None] + lift[rows.start :]
        square = strip[:, : len(strip)]
        square[:] = np.triu(square) + np.triu(square, 1).T
        matrix[rows, rows.start :] = strip
        matrix[rows.start :, rows] = strip.T
    np.fill_diagonal(matrix, 1)
    return matrix


def asymmetric_matrix(rng: Generator, p_human: Array, bonus: float) -> Array:
    """(1 - bonus) U + bonus w_i for candidate i, with independent entries and a unit diagonal."""
    matrix = rng.uniform(0, 1 - bonus, (len(p_human), len(p_human)))
    matrix += (bonus * p_human / p_human.max())[:, None]
    np.fill_diagonal(matrix, 1)
    return matrix


def perturbed_model(rng: Generator, p_human: Array, utility: FiniteUtility, error: float) -> Array:
    """A model at total variation exactly `error` from P_human, biased as the utility sees it.

    The mass least similar to a random hypothesis is dropped, and goes in proportion to the
    hypotheses that lost none.
    """
    anchors = np.flatnonzero(p_human <= 1 - error)
    if not len(anchors):
        raise InputError(
            f"model_error={error} is not allowed: no distribution is further than "
            f"{1 - p_human.min():.6g} from this P_human."
        )
    anchor = rng.choice(anchors, 1)
    order = np.argsort(utility.rows(anchor)[0], kind="stable")
    order = order[order != anchor]
    lost = np.zeros(len(p_human))
    lost[order] = np.clip(error - (np.cumsum(p_human[order]) - p_human[order]), 0, p_human[order])
    share = np.where(lost == 0, p_human, 0)
    if not share.any():
        share[anchor] = 1
    return _normalised(p_human - lost + error * _normalised(share))


def temper(p: Array, temperature: float, kind: str) -> Array:
    """`paper` is exp(P/t) normalised (Appendix G), `power` is P^(1/t) normalised. Takes rows."""
    top = p.max(axis=-1, keepdims=True)
    with np.errstate(over="ignore"):
        weights = (
            np.exp((p - top) / temperature) if kind == "paper" else (p / top) ** (1 / temperature)
        )
    return _normalised(weights)


def proxy_utility(rng: Generator, utility: FiniteUtility, error: float) -> FiniteUtility:
    """A utility with a controlled error.

    Each embedding moves a distance `error` towards a random point of `orthant_points`, stopping
    there if it is nearer, so Assumption 1 carries over from that family. Each entry of a matrix
    moves by a uniform amount of at most `error`, and stays in [0, 1] if the matrix was.
    """
    if isinstance(utility, EmbeddingUtility):
        size, d = utility.embeddings.shape
        step = orthant_points(rng, size, d, min_norm=0 if d == 1 else 1)
        step -= utility.embeddings
        distance = np.sqrt(np.einsum("yd,yd->y", step, step))
        step *= np.divide(error, distance, out=np.ones(size), where=distance > error)[:, None]
        step += utility.embeddings
        return EmbeddingUtility(step)
    matrix = rng.uniform(-error, error, utility.matrix.shape)
    matrix += utility.matrix
    return MatrixUtility(np.clip(matrix, 0, 1, out=matrix) if utility.in_unit_range else matrix)
