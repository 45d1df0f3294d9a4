"""The quantities that formulas take, under the names of their arguments."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from mbr_regret._core import Array, InputError
from mbr_regret._core.checks import (
    COUNT,
    FRACTION,
    NON_NEGATIVE,
    POSITIVE,
    PROBABILITY,
    Domain,
    known_keys,
    whole,
)


@dataclass(frozen=True)
class Input:
    """`is_key` is False for what only a simulation can supply, as it changes with n or a trial."""

    domain: Domain
    meaning: str
    is_key: bool = True


INPUTS = {
    "n": Input(COUNT, "number of references"),
    "dataset_size": Input(COUNT, "|D|, the draws behind an empirical P_model"),
    "d": Input(whole(1), "dimension of the embeddings"),
    "delta": Input(PROBABILITY, "allowed failure probability"),
    "wd": Input(NON_NEGATIVE, "WD(P_human, P_model)"),
    "wd_temperature": Input(NON_NEGATIVE, "WD(P_model, P_model with temperature)"),
    "alpha_err": Input(NON_NEGATIVE, "the embedding error of Corollary 2"),
    "size": Input(whole(1, 1e300), "number of hypotheses"),
    "model_gap": Input(NON_NEGATIVE, "the most that the model overrates a hypothesis against y*"),
    "mmd": Input(NON_NEGATIVE, "distance of the mean embeddings of P_human and the model"),
    "tv": Input(FRACTION, "total variation between P_human and the model"),
    "temperature_gap": Input(NON_NEGATIVE, "model_gap of the temperature, against P_model"),
    "embedding_error": Input(NON_NEGATIVE, "largest |a(y) - a'(y)| of a proxy"),
    "proxy_error": Input(NON_NEGATIVE, "largest |u - u'| of a proxy"),
    "p_max": Input(
        Domain("a number above 0, up to 1", lambda p: (p > 0) & (p <= 1)),
        "the model's largest probability",
    ),
    "variance": Input(FRACTION, "largest variance of u(y, X) - u(best, X)"),
    "spread": Input(FRACTION, "the embeddings' radius times their standard deviation"),
    "coverage_gap": Input(NON_NEGATIVE, "the gap that some sample is likely to reach", False),
    "mean_coverage_gap": Input(NON_NEGATIVE, "bounds the best sample's mean gap", False),
    "tail_gap": Input(NON_NEGATIVE, "the gap beyond which all are unlikely to win", False),
    "map_probability": Input(POSITIVE, "P_human of the MAP pick", False),
    "pick_utility": Input(POSITIVE, "u_h of the MBR pick", False),
}


def checked_inputs(user: str, names: Iterable[str], given: Mapping[str, Any]) -> dict[str, Array]:
    """The named inputs as arrays that broadcast. Known inputs that are not needed are ignored."""
    known_keys(given, INPUTS)
    if missing := [name for name in names if name not in given]:
        raise InputError(f"{user} needs {' and '.join(missing)}.")
    arrays = {name: INPUTS[name].domain.array(name, given[name]) for name in names}
    try:
        np.broadcast_shapes(*(array.shape for array in arrays.values()))
    except ValueError:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise InputError(f"The inputs of {user} have mismatched shapes: {shapes}.") from None
    return arrays
