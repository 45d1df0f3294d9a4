"""Coverage and size of the test set's certificate, with each pool taken as the model.

python benchmarks/mean_certificate.py POOL [--trials 20]

A trial draws a new pool for every source, with replacement, so the true mean regret is known. The
ratio is that of the mean certificate to the mean of the true mean regrets.
"""

import argparse

import numpy as np
import pandas as pd

from mbr_regret.bounds import mean_certificate
from mbr_regret.pools import Scored, read_pools

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("pool")
parser.add_argument("--trials", type=int, default=20)
options = parser.parse_args()

matrices = [Scored.of(pool).full() for pool in read_pools(options.pool)]
rng, rows = np.random.default_rng(0), []
for n, holdout in [(16, 240), (32, 224), (128, 128), (64, 32)]:
    for _ in range(options.trials):
        judged, picks, regrets = [], [], []
        for matrix in matrices:
            seen, held = (rng.integers(len(matrix), size=size) for size in (n, holdout))
            picks.append(int(matrix[np.ix_(seen, seen)].mean(axis=1).argmax()))
            judged.append(matrix[np.ix_(seen, held)])
            values = matrix[seen].mean(axis=1)
            regrets.append(values.max() - values[picks[-1]])
        limit, regret = mean_certificate(judged, picks, delta=0.1), np.mean(regrets)
        rows.append((n, holdout, regret, limit, regret > limit))
table = pd.DataFrame(rows, columns=["n", "holdout", "regret", "certificate", "failed"])
table = table.groupby(["n", "holdout"], sort=False).mean()
print(table.assign(ratio=table["certificate"] / table["regret"]))
