"""How fast mean regret falls with n and |D|, and MBR against MAP in the same units."""

import math
from collections.abc import Callable
from dataclasses import replace
from statistics import fmean, stdev
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mbr_regret._core import Values
from mbr_regret._core.checks import whole
from mbr_regret._core.parallel import serial_blas, thread_count
from mbr_regret._core.statistics import Interval, Tally, mean_interval
from mbr_regret.bounds import CLAIMS
from mbr_regret.simulate import Problem, World
from mbr_regret.simulate._internal import DECODERS, Engine, Instance, Setting, draw_problem

REPLICATES = 10
_LARGE = 10_000  # the size that stays fixed while the other one grows


class Scenario(NamedTuple):
    """`problem` maps the growing size to a problem or a world."""

    name: str
    x: str
    sizes: tuple[int, ...]
    problem: Callable[[int], Problem | World]
    keys: Values


def _two_points(gap: float) -> Problem:
    return Problem([(1 + gap) / 2, (1 - gap) / 2], embeddings=np.eye(2))


def _near_tie(size: int) -> Problem:
    return _two_points(0.75 / math.sqrt(size))  # about the gap with the largest mean regret


def _paper(_: int) -> World:
    return World()


_SIZES, _SMALL, _PAST = (30, 100, 300, 1000), (10, 20, 40, 80), (1000, 2000, 4000, 8000)
_HUMAN, _ALL = {"model": "human"}, {"candidates": "all"}
SCENARIOS = (
    Scenario("two points, gap tuned to n", "n", _SIZES, _near_tie, _HUMAN),
    Scenario("two points, gap 0.2", "n", _SMALL, lambda _: _two_points(0.2), _HUMAN),
    Scenario("paper's world, all of Y", "n", _SIZES, _paper, _HUMAN | _ALL),
    Scenario("paper's world, sampled", "n", _SIZES, _paper, _HUMAN),
    Scenario("paper's world, |D| = 30", "n", _PAST, _paper, {"dataset_size": 30, **_ALL}),
    Scenario(
        "paper's world, model error 0.3",
        "n",
        _PAST,
        _paper,
        {"model": "perturbed", "model_error": 0.3, **_ALL},
    ),
    Scenario(
        "best never sampled",
        "n",
        _SIZES,
        lambda _: Problem([1, 0], embeddings=[[0.5], [1.0]]),
        _HUMAN,
    ),
    Scenario("two points, gap tuned to |D|", "dataset_size", _SMALL, _near_tie, {"n": _LARGE}),
    Scenario("paper's world, all of Y", "dataset_size", _SMALL, _paper, {"n": _LARGE, **_ALL}),
    Scenario("paper's world, sampled", "dataset_size", _SMALL, _paper, {"n": _LARGE}),
    Scenario("paper's world, n = 30", "dataset_size", _PAST, _paper, {"n": 30, **_ALL}),
)


class Rates(NamedTuple):
    """Tables of the measured curves, their fitted exponents, and MBR against MAP."""

    curves: pd.DataFrame
    exponents: pd.DataFrame
    decoders: pd.DataFrame


def rates(*, trials: int = 2000, seed: int = 0, threads: int | None = None) -> Rates:
    """Fit the exponent of mean regret in each scenario, and compare the decoders.

    Each of ten replicates redraws the world and fits its own slope of log regret on log size.
    The interval is Student's over those slopes, so it covers the trials and the worlds.
    """
    common = {"trials": whole(500)("trials", trials), "seed": seed}
    workers = thread_count(threads)
    curves, exponents = [], []
    with serial_blas():
        for scenario in SCENARIOS:
            means = np.array([_curve(scenario, r, common, workers) for r in range(REPLICATES)])
            label = {"scenario": scenario.name, "x": scenario.x}
            for size, column in zip(scenario.sizes, means.T, strict=True):
                spread = {"regret_mean_min": column.min(), "regret_mean_max": column.max()}
                curves.append(label | {"size": size, "regret_mean": column.mean(), **spread})
            span = {"from": scenario.sizes[0], "to": scenario.sizes[-1]}
            exponents.append(label | span | fit_exponent(scenario.sizes, means))
        return Rates(pd.DataFrame(curves), pd.DataFrame(exponents), _decoders(common, workers))


def _picks(
    world: Problem | World, replicate: int, threads: int, **keys: Any
) -> tuple[Instance, Any]:
    setting = Setting.of(world, **keys)
    instance = Instance(setting, draw_problem(world, setting.d, replicate), replicate)
    return instance, Engine(instance).run(setting.trials, threads).counts


def _curve(scenario: Scenario, replicate: int, common: Values, threads: int) -> list[float]:
    runs = (
        _picks(
            scenario.problem(size),
            replicate,
            threads,
            **common,
            **scenario.keys,
            **{scenario.x: size},
        )
        for size in scenario.sizes
    )
    return [Tally.of(instance.regrets, counts).mean for instance, counts in runs]


def _interval(values: list[float]) -> tuple[float, Interval]:
    mean = fmean(values)
    return mean, mean_interval(mean, stdev(values) / math.sqrt(len(values)), len(values))


def fit_exponent(sizes: tuple[int, ...], means: Any) -> Values:
    """The mean slope over replicates (rows), its 95% interval, and what that interval supports."""
    exponent, (low, high) = _interval(
        np.polyfit(np.log(sizes), np.log(means.T / means.T[0]), 1)[0].tolist()
    )
    readings = {
        "floor": low > -0.1,
        "about -1/2": low >= -0.55 and high <= -0.45,
        "faster than -1/2": high < -0.5,
        "slower than -1/2": low > -0.5,
    }
    reading = next((text for text, holds in readings.items() if holds), "undecided")
    return {"exponent": exponent, "low": low, "high": high, "reading": reading}


def _decoders(common: Values, threads: int, delta: float = 0.1) -> pd.DataFrame:
    """Each decoder's picks on the same references, scored in utility and in probability."""
    rows = []
    worlds = {"Dirichlet": World(), "Zipf": World(human="zipf")}
    for (name, world), n in ((item, n) for item in worlds.items() for n in (10, 100, 1000)):
        inputs = {"n": n, "dataset_size": 5000, "d": 4, "delta": delta}
        for decoder, published, sound in (
            ("mbr", "theorem2", "kernel_sharp"),
            ("map", "theorem4", "map_sharp"),
        ):
            keys = {"n": n, "dataset_size": 5000, "decoder": decoder, **_ALL, **common}
            runs = [_picks(world, r, threads, **keys) for r in range(REPLICATES)]
            row: Values = {"p_human": name, **inputs, "decoder": decoder}
            for unit, scorer in (("utility", "mbr"), ("probability", "map")):
                views = (
                    (Instance(replace(i.setting, decoder=DECODERS[scorer]()), i.problem), c)
                    for i, c in runs
                )
                mean, (low, high) = _interval([Tally.of(v.regrets, c).mean for v, c in views])
                row |= {f"{unit}_regret": mean, f"{unit}_low": max(low, 0), f"{unit}_high": high}
            row["published_bound"] = float(CLAIMS[published](**inputs))
            rows.append(row | {"sound_bound": float(CLAIMS[sound](**inputs))})
    return pd.DataFrame(rows)
