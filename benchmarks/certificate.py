"""Coverage and size of the certificate on real text, with each pool taken as the model.

python benchmarks/certificate.py POOL [--num-samples N] [--trials 20]
"""

import argparse

import numpy as np
import pandas as pd

from mbr_regret.pools import Scored, decode, read_pools

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("pool")
parser.add_argument("--num-samples", type=int, help="for flat text")
parser.add_argument("--trials", type=int, default=20, help="for each pool and n")
options = parser.parse_args()

rng, rows = np.random.default_rng(0), []
for pool in read_pools(options.pool, num_samples=options.num_samples):
    matrix = Scored.of(pool).full()
    values = matrix.mean(axis=1)
    for n in (16, 64, 256):
        draws = rng.integers(len(matrix), size=(options.trials, n))
        table = decode(Scored.from_matrix(matrix[np.ix_(drawn, drawn)]) for drawn in draws).table
        for drawn, pick, limit in zip(draws, table["index"], table["certificate"], strict=True):
            regret = values[drawn].max() - values[drawn[pick]]
            rows.append({"n": n, "certificate": limit, "regret": regret, "failed": regret > limit})
print(
    pd.DataFrame(rows)
    .groupby("n")
    .agg(
        trials=("failed", "size"),
        failures=("failed", "sum"),
        median_certificate=("certificate", "median"),
        regret_quantile=("regret", lambda regrets: regrets.quantile(0.9)),
    )
)
