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
