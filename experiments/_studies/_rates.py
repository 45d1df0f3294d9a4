"""How fast mean regret falls with n and |D|, and MBR against MAP in the same units."""

import itertools
import math
from collections.abc import Callable
from dataclasses import replace
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mbr_regret._core import Values
from mbr_regret._core.checks import whole
from mbr_regret._core.parallel import serial_blas, thread_count
from mbr_regret._core.statistics import Interval, Tally, interval_of_mean
from mbr_regret.bounds import CLAIMS
from mbr_regret.simulate import Problem, World
from mbr_regret.simulate._internal import DECODERS, Engine, Instance, Setting, draw_problem

REPLICATES = 10
_FIXED = 10_000  # the size that stays fixed while the other one grows


class Scenario(NamedTuple):
    """One curve of mean regret against a size.

    Attributes:
        name: Its name in the tables.
        x: The key that grows, "n" or "dataset_size".
        sizes: The values of that key.
        problem: Gives the problem or the world for each of those values.
        keys: The other keys of `simulate`.
    """

    name: str
    x: str
    sizes: tuple[int, ...]
    problem: Callable[[int], Problem | World]
    keys: Values


def _two_points(gap: float) -> Problem:
    return Problem([(1 + gap) / 2, (1 - gap) / 2], embeddings=np.eye(2))


def _near_tie(size: int) -> Problem:
    return _two_points(0.75 / math.sqrt(size))  # about the gap with the largest mean regret


def _unsampled_best(_: int) -> Problem:
    return Problem([1, 0], embeddings=[[0.5], [1.0]])


def _paper(_: int) -> World:
    return World()


_SIZES, _SHORT, _LONG = (30, 100, 300, 1000), (10, 20, 40, 80), (1000, 2000, 4000, 8000)
_HUMAN, _ALL = {"model": "human"}, {"candidates": "all"}
_PERTURBED = {"model": "perturbed", "model_error": 0.3}
SCENARIOS = (
    Scenario("two points, gap tuned to n", "n", _SIZES, _near_tie, _HUMAN),
    Scenario("two points, gap 0.2", "n", _SHORT, lambda _: _two_points(0.2), _HUMAN),
    Scenario("paper's world, all of Y", "n", _SIZES, _paper, _HUMAN | _ALL),
    Scenario("paper's world, sampled", "n", _SIZES, _paper, _HUMAN),
    Scenario("paper's world, |D| = 30", "n", _LONG, _paper, {"dataset_size": 30, **_ALL}),
    Scenario("paper's world, model error 0.3", "n", _LONG, _paper, _PERTURBED | _ALL),
    Scenario("best never sampled", "n", _SIZES, _unsampled_best, _HUMAN),
    Scenario("two points, gap tuned to |D|", "dataset_size", _SHORT, _near_tie, {"n": _FIXED}),
    Scenario("paper's world, all of Y", "dataset_size", _SHORT, _paper, {"n": _FIXED, **_ALL}),
    Scenario("paper's world, sampled", "dataset_size", _SHORT, _paper, {"n": _FIXED}),
    Scenario("paper's world, n = 30", "dataset_size", _LONG, _paper, {"n": 30, **_ALL}),
)


class Rates(NamedTuple):
    """Tables of the measured curves, their fitted exponents, and MBR against MAP."""

    curves: pd.DataFrame
    exponents: pd.DataFrame
    decoders: pd.DataFrame


def rates(*, trials: int = 2000, seed: int = 0, threads: int | None = None) -> Rates:
    """Measure how fast mean regret falls with n and with |D|, and compare MBR with MAP.

    The scenarios are fixed: problems of two hypotheses, and the paper's world. In each, ten
    replicates redraw the world, and each fits a slope of log mean regret on log size. The exponent
    is their mean. Its interval is Student's, so it covers both the trials and the worlds.

    Args:
        trials: The number of trials for each point in each replicate, at least 500.
        seed: The seed of the trials.
        threads: The number of threads, by default all cores. It changes no result.

    Returns:
        A named tuple of three tables. `curves` has a row for each scenario and size:

        - scenario, x, size: Its name, the key that grows ("n" or "dataset_size"), and its value.
        - regret_mean, regret_mean_min, regret_mean_max: The mean regret, and its range across
          the replicates.

        `exponents` has a row for each scenario:

        - scenario, x, from, to: Its name, the key that grows, and its first and last value.
        - exponent, low, high: The mean slope and its 95% interval.
        - reading: "floor" if the interval is above -0.1, "about -1/2" if it is within 0.05 of
          that, else "faster than -1/2", "slower than -1/2" or "undecided".

        `decoders` has a row for each P_human, n and decoder, with all hypotheses as candidates:

        - p_human, n, dataset_size, d, delta, decoder: The setting.
        - utility_regret, utility_low, utility_high: The mean regret in expected utility, which
          MBR aims at, and its 95% interval.
        - probability_regret, probability_low, probability_high: The same in probability under
          P_human, which MAP aims at.
        - published_bound: Theorem 2 for MBR, and Theorem 4 for MAP.
        - sound_bound: `kernel_sharp` for MBR, and `map_sharp` for MAP.

    Example:
        This takes some seconds. Regret stays at 1/4 if the best hypothesis is never sampled.

        >>> exponents = rates(trials=500).exponents.set_index("scenario")
        >>> exponents.loc["best never sampled", "reading"]
        'floor'
        >>> round(float(exponents.loc["two points, gap tuned to n", "exponent"]), 1)
        -0.5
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
    world: Problem | World, replicate: int, threads: int, keys: Values
) -> tuple[Instance, Any]:
    """Run one replicate, and return its instance and how often each hypothesis was picked."""
    setting = Setting.of(world, **keys)
    instance = Instance(setting, draw_problem(world, setting.d, replicate), replicate)
    return instance, Engine(instance).run(setting.trials, threads).counts


def _curve(scenario: Scenario, replicate: int, common: Values, threads: int) -> list[float]:
    """Return one replicate's mean regret at each size."""
    means = []
    for size in scenario.sizes:
        keys = common | scenario.keys | {scenario.x: size}
        instance, counts = _picks(scenario.problem(size), replicate, threads, keys)
        means.append(Tally.of(instance.regrets, counts).mean)
    return means


def _interval(values: list[float]) -> tuple[float, Interval]:
    """Return the mean and Student's 95% interval for it."""
    mean = fmean(values)
    return mean, interval_of_mean(values)


def fit_exponent(sizes: tuple[int, ...], means: Any) -> Values:
    """Return the mean slope of the replicates (rows), its 95% interval, and that in words."""
    slopes = np.polyfit(np.log(sizes), np.log(means.T / means.T[0]), 1)[0]
    exponent, (low, high) = _interval(slopes.tolist())
    readings = {
        "floor": low > -0.1,
        "about -1/2": low >= -0.55 and high <= -0.45,
        "faster than -1/2": high < -0.5,
        "slower than -1/2": low > -0.5,
    }
    reading = next((text for text, holds in readings.items() if holds), "undecided")
    return {"exponent": exponent, "low": low, "high": high, "reading": reading}


def _decoders(common: Values, threads: int, delta: float = 0.1) -> pd.DataFrame:
    """Score both decoders' picks, on the same references, in utility and in probability."""
    rows = []
    claims = {"mbr": ("theorem2", "kernel_sharp"), "map": ("theorem4", "map_sharp")}
    worlds = {"Dirichlet": World(), "Zipf": World(human="zipf")}
    for (name, world), n in itertools.product(worlds.items(), (10, 100, 1000)):
        inputs = {"n": n, "dataset_size": 5000, "d": 4, "delta": delta}
        for decoder, (published, sound) in claims.items():
            keys = {"n": n, "dataset_size": 5000, "decoder": decoder, **_ALL, **common}
            runs = [_picks(world, r, threads, keys) for r in range(REPLICATES)]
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
