"""Every claim's value on a grid of inputs, as a table."""

import itertools
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from mbr_regret._core import InputError, Values
from mbr_regret._core.checks import POSITIVE, distinct, known_keys
from mbr_regret._core.options import Option, takes
from mbr_regret.bounds._assumptions import Assumption, numeric_assumptions
from mbr_regret.bounds._catalogue import CLAIMS
from mbr_regret.bounds._claim import Claim
from mbr_regret.bounds._comparison import crossover_n, observation2
from mbr_regret.bounds._inputs import INPUTS
from mbr_regret.bounds._solve import samples_needed

if TYPE_CHECKING:
    import pandas as pd


INPUT_OPTIONS = {
    name: Option(None, item.domain, item.meaning, "Inputs of the bounds")
    for name, item in INPUTS.items()
    if item.is_key
}

# Inputs that describe a departure from an assumption. A bound on regret that takes none of those
# given does not cover the setting that they describe.
_DEPARTURES = {
    Assumption.IDENTICAL: {"dataset_size", "wd", "model_gap", "mmd", "tv"},
    Assumption.UNTEMPERED: {"wd_temperature", "temperature_gap"},
    Assumption.TRUE_UTILITY: {"alpha_err", "embedding_error", "proxy_error"},
}


@takes(INPUT_OPTIONS)
def bound_table(*, target: ArrayLike | None = None, **inputs: ArrayLike | None) -> "pd.DataFrame":
    """A row for each combination of the inputs and each claim whose inputs were given.

    With `target`, `n` may be left out: `n_needed` is the least n that reaches the target, and
    `reason` says why where there is none.
    """
    import pandas as pd

    known_keys(inputs, INPUTS)
    axes = {
        name: distinct(name, inputs[name], INPUTS[name].domain)
        for name in INPUTS
        if inputs.get(name) is not None
    }
    if target is not None:
        axes["target"] = distinct("target", target, POSITIVE)
    points = (dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values()))
    rows = [{**point, **row} for point in points for row in _rows(**point)]
    if not rows:
        raise InputError("No bound can be computed from these inputs: give n or target.")
    table = pd.DataFrame(rows)
    for column in table.columns.intersection(["n_needed", "crossover_n", "crossover_n_case2"]):
        if not (table[column] >= 2**63).any():
            table[column] = table[column].astype("Int64")
    return table


def _rows(target: float | None = None, **inputs: Any) -> Iterator[Values]:
    available = set(inputs) if target is None else {"n", *inputs}
    for claim in CLAIMS.values():
        if available.issuperset(claim.required):
            row = _claim_row(claim, inputs)
            yield row if target is None else row | _solution(claim, target, inputs)
    if "d" in inputs and "delta" in inputs:
        yield _observation2_row(inputs)


def _claim_row(claim: Claim, inputs: Values) -> Values:
    settled = numeric_assumptions(inputs.get("d"), inputs.get("delta"))
    unmet = [need for need in claim.assumptions if not settled.get(need, True)]
    for need, names in _DEPARTURES.items() if claim.bounded.endswith("regret") else ():
        given = {name for name in names if 0 < inputs.get(name, 0) < math.inf}
        if given and given.isdisjoint(claim.inputs):
            unmet.append(need)
    return {
        "claim": claim.name,
        "family": claim.family,
        "value": float(claim(**inputs)) if set(inputs).issuperset(claim.required) else math.nan,
        "bounded": claim.bounded,
        "decoder": claim.decoder,
        "formula": claim.statement,
        "assumptions": "; ".join(assumption.value for assumption in claim.assumptions),
        "unmet": "; ".join(need.value for need in unmet),
    }


def _solution(claim: Claim, target: float, inputs: Values) -> Values:
    if "n" not in claim.inputs:
        return {"n_needed": math.nan, "reason": "does not depend on n"}
    needed = float(samples_needed(claim, target, **inputs))
    if math.isfinite(needed):
        return {"n_needed": needed, "reason": ""}
    floor = float(claim(**{**inputs, "n": math.inf}))
    reason = f"never falls below {floor:.5g}" if floor >= target else "needs n above 2^53"
    return {"n_needed": math.nan, "reason": reason}


def _observation2_row(inputs: Values) -> Values:
    common = {"d": inputs["d"], "delta": inputs["delta"]}
    row: Values = {
        "claim": "observation2",
        "family": "published",
        "value": math.nan,
        "bounded": "bound_difference",
        "formula": "theorem4 - theorem2",
        "crossover_n_case2": float(crossover_n(**common)),
    }
    if "dataset_size" in inputs:
        common["dataset_size"] = inputs["dataset_size"]
        row["crossover_n"] = float(crossover_n(**common))
        row["difference_case1"] = float(observation2(n=math.inf, **common))
        if "n" in inputs:
            row["value"] = float(observation2(n=inputs["n"], **common))
    return row
