"""The experiments behind the paper's Figures 1 to 5."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from mbr_regret._core import Values
from mbr_regret._core.checks import PROBABILITY, distinct, one_of, whole
from mbr_regret._core.options import Options, from_keys, like, option, options_of, takes
from mbr_regret._core.parallel import thread_count
from mbr_regret.bounds import CLAIMS, bound_table, crossover_n
from mbr_regret.simulate import World
from mbr_regret.simulate._internal import (
    FAMILIES,
    Cell,
    Outcome,
    Setting,
    grid,
    plan_cells,
    run_cells,
    tabulate,
)

_counts = partial(distinct, check=whole(1))


@dataclass(frozen=True)
class Paper(Options):
    """The paper's settings, and our choices where Appendix M is silent."""

    _topic = "Figures"
    d: int = like(
        Setting,
        "d",
        default=4,
        meaning="dimension of the embeddings, and d in the bounds",
        topic="",
    )
    delta: tuple[float, ...] = option(
        (0.01, 0.1), partial(distinct, check=PROBABILITY), "allowed failure probabilities"
    )
    n: int = like(Setting, "n", default=500, meaning="references in Figures 3 and 5", topic="")
    dataset_size: int = like(
        Setting, "dataset_size", default=5000, meaning="|D| in Figures 2 and 4", topic=""
    )
    n_values: tuple[int, ...] = option(
        (1, 3, 10, 20, 50, 100, 200, 500), _counts, "n in Figures 2 and 4"
    )
    figure3_sizes: tuple[int, ...] = option(
        (1, 3, 10, 30, 100, 200, 500, 1000), _counts, "|D| in Figure 3"
    )
    figure5_sizes: tuple[int, ...] = option(
        (1, 10, 30, 100, 300, 1000, 5000, 10000), _counts, "|D| in Figures 1 and 5"
    )
    figure45_world: str = option("symmetric", one_of(FAMILIES), "the utility of Figures 4 and 5")
    candidates: str = like(
        Setting, "candidates", default="sampled", meaning="sampled (Eq. 6) or all", topic=""
    )
    cost: str = like(
        Setting, "cost", default="euclidean", meaning="the cost in Figure 3's WD", topic=""
    )
    trials: int = like(
        Setting, "trials", default=1000, meaning="trials for each point in each replicate", topic=""
    )
    replicates: int = like(
        Setting, "replicates", default=5, meaning="redraws of the world", topic=""
    )
    seed: int = like(Setting, "seed", default=0, meaning="seed of the trials", topic="")


class Experiment(NamedTuple):
    """A figure's settings, and the published claims that it shows."""

    settings: list[Setting]
    claims: tuple[str, ...]


def experiments(paper: Paper, world: Values) -> dict[int, Experiment]:
    """Figures 2 to 5. Figure 1 needs no trials."""
    shared = ("d", "candidates", "trials", "replicates", "seed")
    common = {name: getattr(paper, name) for name in shared} | {"term_trials": 0, "wd_trials": 0}

    def points(kind: World, **values: object) -> list[Setting]:
        return grid(kind, **common, **values)

    embedding, matrix = World("embedding", **world), World(paper.figure45_world, **world)
    along_n = {"n": sorted(paper.n_values), "dataset_size": paper.dataset_size}
    fixed = {"model": "empirical_fixed", "cost": paper.cost, "n": paper.n}
    third = points(embedding, **fixed, dataset_size=sorted(paper.figure3_sizes))
    fifth = points(matrix, n=paper.n, dataset_size=sorted(paper.figure5_sizes))
    return {
        2: Experiment(
            points(embedding, **along_n, decoder=["mbr", "map"]), ("theorem2", "theorem4")
        ),
        3: Experiment(third, ("theorem1",)),
        4: Experiment(points(matrix, **along_n), ("theorem2",)),
        5: Experiment(fifth, ("theorem2",)),
    }


def paper_cells(paper: Paper, world: Values, threads: int) -> list[Cell]:
    """Every cell that the figures need, once."""
    settings = (s for experiment in experiments(paper, world).values() for s in experiment.settings)
    return plan_cells(list(dict.fromkeys(settings)), threads)


def paper_tables(
    paper: Paper, world: Values, outcome: Callable[[Cell], Outcome]
) -> dict[int, pd.DataFrame]:
    """Each figure's table, from its cells' outcomes."""
    inputs: Values = {
        "dataset_size": sorted(paper.figure5_sizes),
        "d": paper.d,
        "delta": paper.delta,
    }
    crossovers = bound_table(**inputs).query("claim == 'observation2'")
    cases = ["crossover_n", "crossover_n_case2", "difference_case1"]
    tables = {1: crossovers[[*inputs, "claim", "family", *cases]].reset_index(drop=True)}
    for number, (settings, claims) in experiments(paper, world).items():
        cells = [Cell(s, replicate) for s in settings for replicate in range(s.replicates)]
        table = tabulate(
            [(c.setting.columns(), c.replicate, outcome(c)) for c in cells], paper.delta
        )
        table = table.drop(columns="utility_calls")  # term_trials is 0
        tables[number] = table[table["claim"].isin(_shown(claims))].reset_index(drop=True)
    limit = crossover_n(d=paper.d, delta=tables[2]["delta"], dataset_size=paper.dataset_size)
    tables[2]["crossover_n"] = limit.astype(int)
    return tables


def _shown(published: Sequence[str]) -> list[str]:
    """The figure's own claims, and the sound bounds on the same quantile."""
    sound = [c.name for c in CLAIMS.values() if c.family == "sound" and c.bounded == "regret"]
    return [*published, *sound]


@takes(options_of(Paper))
def reproduce(
    *, world: Values | None = None, threads: int | None = None, **settings: Any
) -> dict[int, pd.DataFrame]:
    """The numbers behind the paper's Figures 1 to 5, by figure.

    Args:
        world: Arguments of `World`, such as `{"size": 1000}`.
        threads: The default is all cores. The numbers do not depend on it.
        {options}
    """
    paper, world, threads = from_keys(Paper, settings), world or {}, thread_count(threads)
    outcomes = dict(run_cells(paper_cells(paper, world, threads), paper.delta, threads))
    return paper_tables(paper, world, outcomes.__getitem__)
