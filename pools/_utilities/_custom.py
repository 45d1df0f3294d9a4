"""The user's own function of two texts as a utility."""

import importlib
import runpy
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from mbr_regret._core import Array, InputError, shown
from mbr_regret._core.files import user_path
from mbr_regret.pools._utilities._utility import Utility


def custom_utility(name: str, given: str | Callable[[str, str], float]) -> Utility:
    """From the function itself, or from `module:function` or `file.py:function`."""
    function = given if callable(given) else _imported(given)
    return Utility(name, partial(_pair_by_pair, name, function))


def _pair_by_pair(
    name: str,
    function: Callable[[str, str], float],
    hypotheses: list[str],
    references: list[str],
    source: str | None,
) -> Array:
    matrix = np.empty((len(hypotheses), len(references)))
    for i, j in np.ndindex(len(hypotheses), len(references)):
        try:
            matrix[i, j] = float(function(hypotheses[i], references[j]))
        except (Exception, SystemExit) as error:
            raise InputError(
                f"utility={name} gave no number for {shown(hypotheses[i])} against "
                f"{shown(references[j])}: {type(error).__name__}: {error}"
            ) from error
    return matrix


def _imported(name: str) -> Any:
    home, _, attribute = name.rpartition(":")
    try:
        if home.endswith(".py"):
            names = runpy.run_path(str(user_path(home)))
        else:
            names = vars(importlib.import_module(home))
    except (Exception, SystemExit) as error:
        raise InputError(f"utility={name}: cannot load {home}: {error!r}") from error
    if not callable(function := names.get(attribute)):
        raise InputError(f"utility={name}: {home} has no function {attribute}.")
    return function
