"""Four questions that the paper leaves open, each as a preset sweep (docs/studies.md).

    python benchmarks/questions.py FOLDER

It prints mean regrets over 1,000 trials with 95% Monte Carlo margins, and writes questions.png. All
four use one world of sequences with chrF, in which P_human is a trigram model over four tokens. To
see how much such worlds differ, run `mbr-regret simulate sweep=NAME replicates=10`.

- split: candidates and references are drawn from P_human, apart from each other.
- epsilon: the model is P_human, or a smoothed trigram model fitted to 100 strings.
- beam: MBR has 128 samples and the beam has 4 strings, under a unigram or a trigram model.
- cheap: each decoder has 64 samples, and a budget of 1/16 or 1/4 of the whole matrix.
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
