"""Microseconds a trial, beside NumPy and the cost of the random numbers alone.

    python benchmarks/engine.py [part of a case's name]

Prints Markdown, and exits with status 1 if a target is missed.
"""

import sys
import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from peers import TunedNumPy, random_numbers, researchers_loop

from mbr_regret._core.parallel import core_count, serial_blas
from mbr_regret.simulate import Problem, World
from mbr_regret.simulate._engine._engine import Engine
from mbr_regret.simulate._instance import Instance
from mbr_regret.simulate._setting import Setting

PAPER = {"n": 500, "dataset_size": 5000, "d": 4}
EMBEDDING, MATRIX, ALL = World(), World("symmetric"), {"candidates": "all"}
CASES = {
    "sampled, d = 4": (EMBEDDING, {}),
    "all of Y, d = 4": (EMBEDDING, ALL),
    "MAP": (EMBEDDING, {"decoder": "map"}),
    "temperature, paper": (EMBEDDING, {"temperature": 0.5, "temperature_kind": "paper"}),
    "temperature, power": (EMBEDDING, {"temperature": 0.5, "temperature_kind": "power"}),
    "sampled, d = 64": (EMBEDDING, {"d": 64}),
    "all of Y, d = 64": (EMBEDDING, {"d": 64, **ALL}),
    "sampled, d = 768": (EMBEDDING, {"d": 768}),
    "all of Y, d = 768": (EMBEDDING, {"d": 768, **ALL}),
    "sampled, matrix of 300": (World("symmetric", size=300), {}),
    "sampled, matrix of 10,000": (MATRIX, {}),
    "all of Y, matrix of 10,000": (MATRIX, ALL),
}


def microseconds(run: Callable[[int], Any]) -> float:
    """The best of three timings of at least half a second and 512 trials, after a warm-up."""

    def timed(trials: int) -> float:
        start = time.perf_counter()
        run(trials)
        return time.perf_counter() - start

    run(2)
    trials = 512
    while (seconds := timed(trials)) < 0.5:
        trials *= 2
    return min(seconds, timed(trials), timed(trials)) / trials * 1e6


@lru_cache(maxsize=1)
def problem(world: World, d: int) -> Problem:
    return world.draw(d)


def engine(world: World, **keys: Any) -> Engine:
    setting = Setting.of(world, **PAPER | keys)
    return Engine(Instance(setting, problem(world, setting.d)))


def engine_time(world: World, threads: int, **keys: Any) -> float:
    ready = engine(world, **keys)
    return microseconds(lambda trials: ready.run(trials, threads))


def require_same_regret(ready: Engine, peer: TunedNumPy) -> None:
    """A peer that computed something else would make the comparison worthless."""
    ours, theirs = (ready.instance.regrets[p] for p in (ready.run(500, 2, 500).first, peer(500)))
    if abs(ours.mean() - theirs.mean()) > 5 * np.sqrt((ours.var() + theirs.var()) / 500):
        raise AssertionError(f"mean regrets differ: {ours.mean()} and {theirs.mean()}")


def compare(chosen: str, cores: int, floor: float) -> None:
    print(f"| Case | {cores} cores | 1 core | NumPy, 1 core | NumPy / 1 core | 1 core / floor |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, (world, keys) in CASES.items():
        if chosen in name:
            ready = engine(world, **keys)
            peer = TunedNumPy(ready.instance.problem, PAPER | keys, np.random.default_rng(0))
            require_same_regret(ready, peer)
            many, one = engine_time(world, cores, **keys), engine_time(world, 1, **keys)
            tuned = microseconds(peer)
            cells = (f"{value:,.1f}" for value in (many, one, tuned, tuned / one, one / floor))
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


def targets(cores: int, floor: float) -> bool:
    def cost(**keys: Any) -> float:
        return engine_time(EMBEDDING, cores, **keys)

    def seconds_for(trials: int) -> float:
        ready = engine(EMBEDDING)
        start = time.perf_counter()
        ready.run(trials, cores)
        return time.perf_counter() - start

    rng = np.random.default_rng(0)
    loop, paper = microseconds(researchers_loop(problem(EMBEDDING, 4), 500, 5000, rng)), cost()
    ratios = [
        (f"The researcher's loop ({loop:.0f} µs) over the engine", loop / paper, 150, np.inf),
        (
            f"The engine on 1 core over the floor ({floor:.2f} µs)",
            engine_time(EMBEDDING, 1) / floor,
            0,
            2,
        ),
        ("All of Y over sampled candidates", cost(**ALL) / paper, 0, 2),
        (
            "A dataset of 10^12 over one of 10^3",
            cost(dataset_size=1e12) / cost(dataset_size=1e3),
            0,
            1.25,
        ),
        ("n = 5,000 over n = 500", cost(n=5000) / paper, 0, 12.5),
        ("10^6 trials over 10^5", seconds_for(10**6) / seconds_for(10**5), 0, 12.5),
    ]
    print("\n| Ratio of times | Measured | Target | Met |\n|---|--:|--:|---|")
    for name, ratio, low, high in ratios:
        target = f"≥ {low}" if low else f"≤ {high}"
        print(f"| {name} | {ratio:.3g} | {target} | {'yes' if low <= ratio <= high else 'no'} |")
    return all(low <= ratio <= high for _, ratio, low, high in ratios)


def main(chosen: str = "") -> int:
    with serial_blas():
        floor = microseconds(random_numbers(PAPER["n"], np.random.default_rng(0)))
        compare(chosen, core_count(), floor)
        return 0 if chosen not in ("", "targets") or targets(core_count(), floor) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:2]))
