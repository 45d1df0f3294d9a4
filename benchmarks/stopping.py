"""Our stopping rule against Adaptive-Consistency (Aggarwal et al., arXiv:2305.11860), on votes.

python benchmarks/stopping.py POOL [--trials 400]

POOL is a file of "Best-of-Infinity" (Komiyama et al., arXiv:2509.21091; MIT): 80 answers to each
question of GPQA-Diamond or MATH-500. Each pool is taken as the model, and both rules see the same
draws, at most 80. Adaptive-Consistency looks after every sample, and stops when a Beta law on the
two highest counts gives the leader the threshold's chance of being ahead. Empty answers get no
votes under either rule. Our regret is interpolated between prices to the same mean n.
"""

import argparse

import numpy as np
import pandas as pd
from scipy import special, stats

from mbr_regret.pools import Scored, read_pools
from mbr_regret.pools._samples import barred_row
from mbr_regret.pools._stopping import looks, stop_trials

THRESHOLDS, PRICES, MOST = (0.8, 0.9, 0.95, 0.99), np.geomspace(0.1, 1e-9, 65), 80

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("pool")
parser.add_argument("--trials", type=int, default=400)
options = parser.parse_args()

rng, ours, theirs = np.random.default_rng(0), [], []
fields = {"samples": "all_answers[*][0]", "references": "gold_answer"}
for pool in read_pools(options.pool, fields=fields):
    source = Scored.of(pool, "exact")
    values = source.full().mean(axis=1)[np.unique(source.rows, return_index=True)[1]]
    gaps, draws = values.max() - values, rng.choice(source.rows, (options.trials, MOST))
    picks, stops = stop_trials(
        source.matrix, draws, np.array(looks(MOST)), PRICES, barred_row(source)
    )
    ours.append([stops.mean(axis=0), gaps[picks].mean(axis=0)])

    votes = source.matrix[draws].cumsum(axis=1)
    second, first = np.sort(np.pad(votes, ((0, 0), (0, 0), (0, 1))))[..., -2:].transpose(2, 0, 1)
    leaders = (votes == first[..., None]) & (votes > 0)
    regrets = np.where(first > 0, leaders @ gaps / leaders.sum(axis=2).clip(1), values.max())
    confidence = special.betainc(second + 1, first + 1, 0.5)
    confidence[:, -1] = 1
    ends = np.array([(confidence >= threshold).argmax(axis=1) for threshold in THRESHOLDS])
    theirs.append([ends.mean(axis=1) + 1, np.take_along_axis(regrets, ends.T, 1).mean(axis=0)])

(our_n, our_regret), (their_n, their_regret) = (np.moveaxis(each, 1, 0) for each in (ours, theirs))
mean_n = their_n.mean(axis=0)
matched = np.array([np.interp(mean_n, our_n.mean(axis=0), each) for each in our_regret])
margin = stats.t.ppf(0.975, len(ours) - 1) * stats.sem(their_regret - matched)
table = {"threshold": THRESHOLDS, "mean_n": mean_n, "their_regret": their_regret.mean(axis=0)}
table |= {"our_regret": matched.mean(axis=0), "margin_of_difference": margin}
print(pd.DataFrame(table).to_string(index=False))
