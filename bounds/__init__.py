"""Bounds on regret as formulas over arrays, with no randomness.

Every claim, published or sound, is an attribute of this package, and `CLAIMS` has them by name.
`help(theorem2)` gives a claim's formula, source, assumptions and inputs.

>>> round(float(theorem2(n=500, dataset_size=5000, d=4, delta=0.1)), 5)
0.52683
"""

from typing import TYPE_CHECKING

from mbr_regret._core import InputError
from mbr_regret.bounds._assumptions import Assumption
from mbr_regret.bounds._catalogue import CLAIMS
from mbr_regret.bounds._certificate import certificate
from mbr_regret.bounds._claim import Claim
from mbr_regret.bounds._lower import two_point_failure, two_point_threshold
from mbr_regret.bounds._mean_certificate import mean_certificate
from mbr_regret.bounds._published import crossover_n, observation2
from mbr_regret.bounds._step import Step
from mbr_regret.bounds._table import bound_table, samples_needed

__all__ = [
    "CLAIMS",
    "Assumption",
    "Claim",
    "InputError",
    "Step",
    "bound_table",
    "certificate",
    "crossover_n",
    "mean_certificate",
    "observation2",
    "samples_needed",
    "two_point_failure",
    "two_point_threshold",
]

if TYPE_CHECKING:

    def __getattr__(name: str) -> Claim: ...

else:
    globals().update(CLAIMS)
    __all__ += CLAIMS
