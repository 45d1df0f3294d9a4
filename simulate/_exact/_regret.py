"""The exact law of regret on small problems."""

from typing import Any

import numpy as np
import pandas as pd

from mbr_regret._core import InputError
from mbr_regret._core.options import takes
from mbr_regret.simulate._exact._counts import TooLargeError, enumerate_counts
from mbr_regret.simulate._instance import Instance
from mbr_regret.simulate._problem import Problem
from mbr_regret.simulate._setting import SETTING_OPTIONS, Setting

_MOST_ENTRIES = 10**7


@takes(SETTING_OPTIONS)
def exact_regret(problem: Problem, **setting: Any) -> pd.DataFrame:
    """Each possible `regret` with its `probability`, by enumeration and with no sampling.

    Takes one value for each key of `simulate`, with the same defaults. Only counts that are far
    in a binomial tail are left out, and they hold less than 1e-13 of the probability.
    """
    instance = Instance(Setting.of(problem, **setting), problem)
    try:
        outcomes = enumerate_counts(instance, _MOST_ENTRIES)
    except TooLargeError as error:
        raise InputError(
            "This setting has too many outcomes to list. "
            f"Use simulate, or a smaller n, dataset_size or support.{error}"
        ) from None
    regrets, places = np.unique(instance.regrets[outcomes.picks], return_inverse=True)
    return pd.DataFrame({"regret": regrets, "probability": np.bincount(places, outcomes.weights)})
