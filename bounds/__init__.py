"""Bounds on regret as formulas over arrays. No input or output, and no randomness.

>>> round(float(theorem2(n=500, dataset_size=5000, d=4, delta=0.1)), 5)
0.52683

The published claims are attributes of this package. `CLAIMS` has them and the sound ones by name.
"""

from mbr_regret.bounds._catalogue import CLAIMS
from mbr_regret.bounds._certificate import certificate
from mbr_regret.bounds._checks import InputError
from mbr_regret.bounds._claim import Assumption, Claim
from mbr_regret.bounds._comparison import crossover_n, observation2
from mbr_regret.bounds._lower import two_point_failure, two_point_threshold
from mbr_regret.bounds._published import (
    corollary1_dataset,
    corollary1_wd,
    corollary2,
    corollary3,
    corollary4,
    identical_model,
    lemma1,
    lemma1_low_d,
    lemma2,
    lemma3,
    lemma4,
    mds_repair,
    observation1,
    observation1_map,
    theorem1,
    theorem2,
    theorem3,
    theorem4,
)
from mbr_regret.bounds._solve import samples_needed
from mbr_regret.bounds._table import bound_table

__all__ = [
    "CLAIMS",
    "Assumption",
    "Claim",
    "InputError",
    "bound_table",
    "certificate",
    "corollary1_dataset",
    "corollary1_wd",
    "corollary2",
    "corollary3",
    "corollary4",
    "crossover_n",
    "identical_model",
    "lemma1",
    "lemma1_low_d",
    "lemma2",
    "lemma3",
    "lemma4",
    "mds_repair",
    "observation1",
    "observation1_map",
    "observation2",
    "samples_needed",
    "theorem1",
    "theorem2",
    "theorem3",
    "theorem4",
    "two_point_failure",
    "two_point_threshold",
]
