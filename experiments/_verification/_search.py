"""A search for problems that break a claim, which knows no counterexample in advance.

A family maps a point of the unit cube to a small problem. Differential evolution moves the point
to raise the measured value over the bound, on the same random numbers each time.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import optimize

from mbr_regret._core import Array
from mbr_regret.experiments._verification._case import (
    Case,
    Proposition,
    designs,
    screen,
    takes_proxy,
)
from mbr_regret.simulate import Problem

_SIZE = 3
_POPULATION = 16
_GENERATIONS = 14  # for each unit of effort
_FINALISTS = 2
_LARGEST_N = 10**5
_SETTING_KNOBS = 4  # n, |D|, temperature, proxy error


class SearchFamily(NamedTuple):
    """`arrays` maps `knobs` numbers in [0, 1], and n, to the arguments of `Problem`."""

    name: str
    knobs: int
    arrays: Callable[[Array, int], dict[str, Array]]


def _stretch(x: Array) -> Array:
    """Give 0 and 1 a share of the range, since worst cases live on the boundary."""
    return np.clip(1.6 * x - 0.4, 0, 1)


def _distribution(weights: Array) -> Array:
    return weights / float(weights.sum()) if weights.any() else np.eye(len(weights))[:1].ravel()


def _distributions(x: Array) -> dict[str, Array]:
    p_human, p_model = _stretch(x).reshape(2, -1)
    return {"p_human": _distribution(p_human), "p_model": _distribution(p_model)}


def _quadrant(x: Array, n: int) -> dict[str, Array]:
    """Return embeddings anywhere in the unit quarter disc, and proxies with other lengths."""
    angles, lengths, others = _stretch(x[:9]).reshape(3, _SIZE)
    directions = np.stack([np.cos(angles * np.pi / 2), np.sin(angles * np.pi / 2)], axis=1)
    embeddings = {"embeddings": lengths, "proxy_embeddings": others}
    return {k: v[:, None] * directions for k, v in embeddings.items()} | _distributions(x[9:])


def _near_tie(x: Array, n: int) -> dict[str, Array]:
    """Return unrelated hypotheses whose probabilities and lengths differ by about the noise."""
    scale = min(2.5 / math.sqrt(n), 0.9)
    p_human = np.array([1 + scale * x[0], 1 - scale * x[0], _stretch(x[1:2])[0]])
    p_model = p_human * (1 + scale * (x[2] - 0.5) * np.array([1, -1, 0]))
    embeddings = np.diag([1 - scale * x[3] ** 4, 1, 1])
    proxy = embeddings * np.array([1 - scale * x[4], 1, 1])
    distributions = {"p_human": _distribution(p_human), "p_model": _distribution(p_model)}
    return {"embeddings": embeddings, "proxy_embeddings": proxy, **distributions}


def _matrix(x: Array, n: int) -> dict[str, Array]:
    """Return a utility matrix with any entries in [0, 1]."""
    return {"utility": _stretch(x[:9]).reshape(_SIZE, _SIZE), **_distributions(x[9:])}


def _crowd(x: Array, n: int) -> dict[str, Array]:
    """Return a likely hypothesis, 4 to 16 rare ones that overlap, and random sets of those."""
    atoms, overlap, scale = round(4 ** (1 + x[0])), _stretch(x[1:2])[0], min(2.5 / math.sqrt(n), 1)
    sets = np.vstack([np.eye(atoms), np.random.default_rng(0).random((atoms, atoms)) < x[2]])
    sets *= np.sqrt((1 - overlap) / np.maximum(sets.sum(axis=1, keepdims=True), 1))
    embeddings = np.pad(sets, ((1, 0), (2, 0)))
    embeddings[0, 0], embeddings[1:, 1] = 1, math.sqrt(overlap)
    rival = (embeddings[1:] @ embeddings[1 : atoms + 1].mean(axis=0)).max()
    p = min((rival + scale * x[3]) / (1 + rival), 1)  # so that the first leads by about the noise
    law = np.r_[p, np.full(atoms, (1 - p) / atoms), np.zeros(atoms)]
    return {
        "embeddings": embeddings,
        "proxy_embeddings": embeddings,
        "p_human": law,
        "p_model": law,
    }


def _coins(x: Array, n: int) -> dict[str, Array]:
    """Return 4 to 64 equally good rows of 0 and 1, and one constant row that is a little better."""
    size = round(4 ** (1 + 2 * x[0]))
    rows = np.tile(np.arange(size) < round(1 + x[1] * (size - 2)), (size, 1))
    matrix = np.random.default_rng(0).permuted(rows, axis=1).astype(float)
    matrix[0] = min(matrix[0].mean() + 2.5 * x[2] / math.sqrt(n), 1)
    return {
        "utility": matrix,
        "p_human": np.full(size, 1 / size),
        "p_model": np.full(size, 1 / size),
    }


THREE_HYPOTHESES = (
    SearchFamily("quadrant", 15, _quadrant),
    SearchFamily("near tie", 5, _near_tie),
    SearchFamily("matrix", 15, _matrix),
)
_FAMILIES = (*THREE_HYPOTHESES, SearchFamily("crowd", 4, _crowd), SearchFamily("coins", 3, _coins))


def _case(proposition: Proposition, family: SearchFamily, design: dict[str, Any], x: Array) -> Case:
    """Return the case at the point `x` of the unit cube. A design may fix n or |D|."""
    keys: dict[str, Any] = {"n": round(_LARGEST_N ** x[0])}
    if design["model"] == "empirical":
        keys["dataset_size"] = round(_LARGEST_N ** x[1])
    if "temperature_kind" in design:
        keys["temperature"] = round(100 ** (x[2] - 0.5), 3)
    keys |= design
    arrays: dict[str, Any] = family.arrays(x[_SETTING_KNOBS:], keys["n"])
    if "embeddings" in arrays:
        keys["d"] = max(keys["d"], arrays["embeddings"].shape[1])
    if design["model"] != "given":
        del arrays["p_model"]
    if not takes_proxy(proposition.claim):
        arrays.pop("proxy_embeddings", None)
    elif "utility" in arrays:
        keys["utility_error"] = round(float(x[3]) ** 2, 4)
    return Case(f"search: {family.name}", Problem(**arrays), keys)


def screening_trials(proposition: Proposition) -> int:
    """Return enough trials for about eight beyond the quantile, but from 200 to 4,000."""
    rare = 200 if proposition.is_on_mean or not proposition.allowed else 8 / proposition.allowed
    return int(np.clip(rare, 200, 4000))


def search(
    proposition: Proposition,
    effort: int,
    rng: Generator,
    settings: list[dict[str, Any]] | None = None,
    families: Sequence[SearchFamily] = _FAMILIES,
) -> tuple[Case | None, int]:
    """Return the worst case found, or None, and how many cases met the assumptions.

    Every pair of a family and a design gets a first population. The best few pairs evolve, and
    their best points are ranked again on other trials. `settings` replaces the claim's designs.
    """
    seed, tried, trials = rng.integers(2**63), 0, screening_trials(proposition)

    def loss(x: Array, family: SearchFamily, design: dict[str, Any]) -> float:
        nonlocal tried
        case = _case(proposition, family, design, x)
        finding = screen(proposition, case, trials, np.random.default_rng(seed))
        tried += finding is not None
        return 1e3 if finding is None else -float(np.arcsinh(finding.closeness))

    if settings is None:
        dimensions = (3, 4) if "d" in proposition.claim.inputs else (4,)
        settings = [design | {"d": d} for design in designs(proposition.claim) for d in dimensions]
    starts = []
    for pair in itertools.product(families, settings):
        population = rng.random((_POPULATION * effort, _SETTING_KNOBS + pair[0].knobs))
        losses = np.array([loss(x, *pair) for x in population])
        if losses.min() < 1e3:
            # A pair in which few points qualify would waste its generations.
            rank = (np.mean(losses < 1e3) < 0.5, losses.min())
            starts.append((rank, pair, population))
    finalists: list[Case] = []
    for _, pair, population in sorted(starts, key=lambda start: start[0])[: _FINALISTS * effort]:
        result = optimize.differential_evolution(
            loss,
            optimize.Bounds(np.zeros(population.shape[1]), 1),
            args=pair,
            init=population,
            maxiter=_GENERATIONS,
            tol=0,
            polish=False,
            rng=rng,
        )
        leaders = result.population[np.argsort(result.population_energies)[: _POPULATION // 2]]
        finalists += [_case(proposition, pair[0], pair[1], x) for x in leaders]
    return worst(proposition, finalists, 8 * trials, rng, math.inf)[0], tried


def worst(
    proposition: Proposition, cases: Iterable[Case], trials: int, rng: Generator, enough: float
) -> tuple[Case | None, int]:
    """Return the first case whose closeness is `enough`, else the closest, and the count tried."""
    found = [(f.closeness, case) for case in cases if (f := screen(proposition, case, trials, rng))]
    best = max(found, key=lambda pair: min(pair[0], enough), default=(0, None))
    return best[1], len(found)
