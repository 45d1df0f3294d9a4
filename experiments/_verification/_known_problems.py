"""Friendly problems, which are small synthetic worlds, and the known hostile ones."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from mbr_regret.bounds import two_point_threshold
from mbr_regret.experiments._verification._case import Case, Proposition, designs, takes_proxy
from mbr_regret.simulate import Problem, World

_LADDER = (10, 100, 1000, 3000, 10_000, 30_000, 100_000)
_Entry = tuple[str, Problem, dict[str, Any]]


def friendly_cases(proposition: Proposition) -> Iterator[Case]:
    """Yield small versions of the synthetic worlds."""
    for family, d in (("embedding", 4), ("embedding", 2), ("kernel", 4), ("asymmetric", 4)):
        problem = _world(family, d)
        keys = {"d": d, "utility_error": 0.05} if takes_proxy(proposition.claim) else {"d": d}
        for n in (20, 500):
            yield from _cases(proposition, f"{family} world", problem, keys | {"n": n})


@cache
def _world(family: str, d: int) -> Problem:
    return World(family, size=40).draw(d)


def hostile_cases(proposition: Proposition) -> Iterator[Case]:
    """Yield each known hostile problem at each n from 10 to 100,000."""
    proxy = takes_proxy(proposition.claim)
    for n in _LADDER:
        for name, problem, keys in _hostile(n, proposition.delta):
            if (problem.proxy_embeddings is not None or "utility_error" in keys) == proxy:
                for d in _dimensions(proposition, problem):
                    yield from _cases(proposition, name, problem, {"n": n, "d": d, **keys})


def _dimensions(proposition: Proposition, problem: Problem) -> list[int]:
    """Return the values of d to try: at least 4, and the problem's own if the claim takes d."""
    own = problem.size if problem.embeddings is None else problem.embeddings.shape[1]
    return [4, own] if own < 4 and "d" in proposition.claim.inputs else [max(own, 4)]


def _cases(
    proposition: Proposition, name: str, problem: Problem, keys: dict[str, Any]
) -> Iterator[Case]:
    """Yield the problem under each design of the claim that it can be run with."""
    for design in designs(proposition.claim):
        if design["model"] == "given" and problem.p_model is None:
            continue
        if "repair" in design and problem._utility.is_kernel:
            continue  # there is nothing to repair
        extra = {"dataset_size": keys["n"]} if design["model"] == "empirical" else {}
        extra |= {"temperature": 2} if "temperature_kind" in design else {}
        yield Case(name, problem, design | extra | keys)


@cache
def _hostile(n: int, delta: float) -> list[_Entry]:
    """Return the name, the problem and any further keys of each known hostile problem."""
    line, corner = [[0.5], [1.0]], np.vstack([np.eye(4), np.full(4, 0.5)])
    rare = 0.9 * -np.expm1(np.log(delta) / n)  # missed a little more often than delta
    problems = {
        "unsampled best": Problem([1, 0], embeddings=line),
        "rare best": Problem([*[(1 - rare) / 4] * 4, rare], embeddings=corner),
        "twins": Problem([1, 0], p_model=[0, 1], embeddings=[[1], [1]]),
        "opposite model": Problem([1, 0], p_model=[0, 1], embeddings=np.eye(2)),
        "outvoted": Problem([1, 0, 0], embeddings=[[1, 0], [0, 1], [0, 1]]),
        "asymmetric pair": Problem([1, 0], utility=[[0.6, 0.0], [1.0, 1.0]]),
        "hidden best": Problem([1, 0], embeddings=line, proxy_embeddings=[[0.5], [0.0]]),
    }
    entries: list[_Entry] = [(name, problem, {}) for name, problem in problems.items()]
    visible = float(np.clip(1.5 * delta, 1e-9, 0.5))  # a failure rate that screening detects
    for dataset_size in (None, n):
        gap = two_point_threshold(n, visible, dataset_size)
        p = np.array([1 + gap, 1 - gap]) / 2
        entries.append(("two points", Problem(p, embeddings=np.eye(2)), {}))
        entries.append(("two points", Problem(p, embeddings=np.eye(2)), {"utility_error": 0}))
        entries.append(("two points", Problem(p, utility=np.eye(2)), {"utility_error": 0}))
    lone = Problem(np.full(11, 1 / 11), embeddings=np.eye(11))
    return [*entries, ("eleven points", lone, {"n": 1})] if n == _LADDER[0] else entries
