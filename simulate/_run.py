"""Running a grid of settings."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd
from numpy.typing import ArrayLike

from mbr_regret._core.checks import PROBABILITY, distinct
from mbr_regret._core.options import takes
from mbr_regret._core.parallel import serial_blas, thread_count
from mbr_regret.bounds import CLAIMS, Claim
from mbr_regret.simulate._engine._precision import pilot_trials
from mbr_regret.simulate._evaluation._evidence import Outcome, measure
from mbr_regret.simulate._evaluation._table import tabulate
from mbr_regret.simulate._instance import Instance
from mbr_regret.simulate._problem import Problem
from mbr_regret.simulate._setting import SETTING_OPTIONS, Setting, grid
from mbr_regret.simulate._worlds._world import World


class Cell(NamedTuple):
    """The unit of work: one replicate of one setting."""

    setting: Setting
    replicate: int


@takes(SETTING_OPTIONS)
def simulate(
    world: World | Problem | None = None,
    *,
    delta: ArrayLike = 0.1,
    claims: Iterable[Claim] | None = None,
    threads: int | None = None,
    per_replicate: bool = False,
    **settings: Any,
) -> pd.DataFrame:
    """Monte Carlo regret against every claim that speaks of the setting.

    Args:
        world: A recipe for problems, or one problem. The default is the paper's world.
        delta: One value or several; they share their trials.
        claims: The claims to try. The default is all of `bounds.CLAIMS`.
        threads: The default is all cores. The numbers do not depend on it.
        per_replicate: Give each replicate its own rows instead of pooling them.
        **settings: The keys of the `simulate` command, such as `n`, `model` or `trials`.
            Lists make a grid.

    Returns:
        A row for each setting, delta and claim, with the columns in docs/simulation.md.
    """
    deltas, threads = distinct("delta", delta, PROBABILITY), thread_count(threads)
    cells = plan_cells(grid(World() if world is None else world, **settings), threads)
    outcomes = dict(run_cells(cells, deltas, threads, claims))
    results = [(c.setting.columns(), c.replicate, outcomes[c]) for c in cells]
    return tabulate(results, deltas, per_replicate=per_replicate)


def plan_cells(settings: Sequence[Setting], threads: int) -> list[Cell]:
    """The cells of these settings, once each is known to fit in memory."""
    for setting in settings:
        setting.require_memory(threads)
    return [Cell(s, replicate) for s in settings for replicate in range(s.replicates)]


def run_cells(
    cells: Iterable[Cell],
    deltas: Sequence[float],
    threads: int,
    claims: Iterable[Claim] | None = None,
    advance: Callable[[float], None] | None = None,
) -> Iterator[tuple[Cell, Outcome]]:
    """Run cells in an order that draws each problem once and holds one at a time."""
    tried = list(CLAIMS.values() if claims is None else claims)
    groups: dict[tuple[World | Problem, int, int], list[Cell]] = {}
    sized: dict[Setting, Setting] = {}
    for cell in cells:
        groups.setdefault((cell.setting.world, cell.setting.d, cell.replicate), []).append(cell)
    for (world, d, replicate), group in groups.items():
        for setting, _ in group:
            if setting not in sized:
                sized[setting] = _with_trials(setting, threads if setting.is_built_in else 1)
        problem = draw_problem(world, d, replicate)
        distances: dict[object, float] = {}
        for cell in group:
            with serial_blas():
                instance = Instance(sized[cell.setting], problem, replicate, distances)
                workers = threads if cell.setting.is_built_in else 1
                outcome = measure(instance, tried, deltas, workers, advance)
            yield cell, outcome
        del problem, instance


def draw_problem(world: World | Problem, d: int, replicate: int) -> Problem:
    """A replicate's problem: a draw from a world, or the one problem given."""
    return world.draw(d, replicate) if isinstance(world, World) else world


def _with_trials(setting: Setting, threads: int) -> Setting:
    """Fix the trials that `precision` needs. Replicate 0 decides, so that all weigh the same."""
    if setting.precision is None:
        return setting
    with serial_blas():
        instance = Instance(setting, draw_problem(setting.world, setting.d, 0))
        trials = pilot_trials(instance, setting.precision, setting.trials, threads)
    return replace(setting, trials=trials, precision=None)
