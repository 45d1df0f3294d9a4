"""The tables and the figure of docs/questions.md, from the four preset sweeps.

Run it with a folder for the sweeps. It writes questions.png there.
"""

import itertools
import subprocess
import sys
from pathlib import Path

import pandas as pd

from mbr_regret.figures import _style as style

# Each sweep's horizontal axis, and the keys that make a line.
SWEEPS = {
    "split": ("n", ["num_candidates"]),
    "epsilon": ("n", ["model", "epsilon"]),
    "beam": ("dataset_size", ["decoder", "ngram_order"]),
    "cheap": ("utility_calls", ["decoder"]),
}

folder, (figure, axes) = Path(sys.argv[1]), style.panels(2, 2, height=2.6)
for ax, (name, (x, keys)) in zip(axes.flat, SWEEPS.items(), strict=True):
    subprocess.run(["mbr-regret", "simulate", f"sweep={name}", f"out={folder / name}"], check=True)
    table = pd.read_csv(folder / name / "results.csv").drop_duplicates([x, *keys])
    table["margin"] = 1.96 * table["regret_mean_se"]
    print(table[[*keys, x, "regret_mean", "margin"]].round(4).to_string(index=False))
    looks = zip(itertools.cycle(style.CYCLE), itertools.cycle("osD^vP*X"))
    for (values, rows), (colour, marker) in zip(table.groupby(keys), looks, strict=False):
        look = style.Run().look(", ".join(map(str, values)), colour, marker=marker)
        ax.plot(rows[x], mean := rows["regret_mean"], **look)
        style.band(ax, rows[x], mean - rows["margin"], mean + rows["margin"], colour)
    ax.set(title=f"sweep={name}", xscale="log", ylim=(0, 1.45 * ax.get_ylim()[1]))
    style.tidy(ax, style.axis_name(x), "mean regret in utility")
    ax.legend(title=", ".join(keys), fontsize=6, title_fontsize=6, ncols=2, frameon=False)
(folder / "questions.png").write_bytes(style.render(figure, "png"))
