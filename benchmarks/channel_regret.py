"""The regret of channel weights (docs/studies.md).

    python benchmarks/channel_regret.py FIGURE.png

Each family has 40 problems of 100 hypotheses, with 300 trials each, sampled candidates and the
default score. MODELS defines the three models. The weightings were fixed before the run, not tuned.

The table is in thousandths: plain MBR's mean regret, and then each weighting's difference from it,
with the standard error over problems. Negative is better. The rows for infinite n are exact in each
problem.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from mbr_regret.figures import _style as style
from mbr_regret.simulate import World, channel_floor, simulate

WORLDS, COUNTS = 40, [4, 16, 64, 256, 1024, 4096]
FAMILIES = ("kernel", "symmetric", "asymmetric")
MODELS = {
    "no mismatch": {"model": "human"},
    "too sharp": {"model": "human", "temperature": 0.5, "temperature_kind": "power"},
    "perturbed": {"model": "perturbed", "model_error": 0.3},
}
PLAIN = "[1,1,1,1]"
WEIGHTS = {
    PLAIN: "black",
    "[0,0,2,0]": style.BLUE,
    "[0,0,1,1]": style.GREEN,
    "[0,0,4,4]": style.RED,
}


def measure(family: str, model: dict[str, object]) -> pd.DataFrame:
    """Mean regret in each world, with a column for each weighting. n = inf is the floor."""
    tables = []
    for seed in range(WORLDS):
        world, keys = World(family, size=100, seed=seed), {"decoder": "channel", **model}
        table = simulate(world, weights=list(WEIGHTS), n=COUNTS, trials=300, threads=1, **keys)
        table = table.pivot_table("regret_mean", "n", "weights")
        table.loc[np.inf] = {w: channel_floor(world, weights=w, **keys) for w in WEIGHTS}
        tables.append(table[list(WEIGHTS)])
    return pd.concat(tables)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figure", type=Path)
    path = parser.parse_args().figure
    figure, axes = style.panels(len(FAMILIES), len(MODELS), width=2.1, height=1.6)
    for family, row in zip(FAMILIES, axes, strict=True):
        for (name, model), ax in zip(MODELS.items(), row, strict=True):
            regrets = measure(family, model)
            means, gaps = regrets.groupby("n").mean(), regrets.sub(regrets[PLAIN], axis=0)
            errors = gaps.groupby("n").sem()
            for n in (16, 256, np.inf):
                cells = (
                    f"{1000 * (means[w][n] - means[PLAIN][n]):+.2f} ± {1000 * errors[w][n]:.2f}"
                    for w in list(WEIGHTS)[1:]
                )
                print(family, name, n, f"{1000 * means[PLAIN][n]:.2f}", *cells, sep=" | ")
            for (weights, colour), marker in zip(WEIGHTS.items(), ".x+1", strict=True):
                label = "plain MBR" if weights == PLAIN else weights
                look = style.Run().look(label, colour, marker=marker, markersize=4, linewidth=0.8)
                ax.loglog(COUNTS, means[weights].iloc[:-1], **look)
                if floor := means[weights].iloc[-1]:
                    ax.axhline(floor, color=colour, linestyle=":", linewidth=1)
            ax.set_title(f"{family}, {name}")
            style.tidy(ax, style.axis_name("n"), "mean regret in utility" * (ax is row[0]))
    style.shared_legend(figure, len(WEIGHTS))
    path.write_bytes(style.render(figure, "png"))


if __name__ == "__main__":
    main()
