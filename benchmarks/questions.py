"""The tables and the figure of docs/questions.md, from the four preset sweeps.

Run it with a folder for the sweeps. It writes questions.png there.
"""

import subprocess
import sys
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

# Each sweep's horizontal axis, and the keys that make a line.
SWEEPS = {
    "split": ("n", ["num_candidates"]),
    "epsilon": ("n", ["model", "epsilon"]),
    "beam": ("dataset_size", ["decoder", "ngram_order"]),
    "cheap": ("utility_calls", ["decoder"]),
}

folder, figure = Path(sys.argv[1]), Figure(figsize=(11, 8), layout="constrained")
for ax, (name, (x, keys)) in zip(figure.subplots(2, 2).flat, SWEEPS.items(), strict=True):
    subprocess.run(["mbr-regret", "simulate", f"sweep={name}", f"out={folder / name}"], check=True)
    table = pd.read_csv(folder / name / "results.csv").drop_duplicates([x, *keys])
    table["margin"] = 1.96 * table["regret_mean_se"]
    print(table[[*keys, x, "regret_mean", "margin"]].round(4).to_string(index=False))
    for values, rows in table.groupby(keys):
        label = ", ".join(map(str, values))
        ax.errorbar(rows[x], rows["regret_mean"], rows["margin"], marker=".", label=label)
    ax.set(title=f"sweep={name}", xlabel=x, xscale="log", ylabel="mean regret", ylim=0)
    ax.minorticks_off()
    ax.legend(title=", ".join(keys), fontsize=8, ncols=2)
figure.savefig(folder / "questions.png", dpi=80)
