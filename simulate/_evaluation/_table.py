"""The rows of a simulation's table: replicates pooled, and a verdict on each claim."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import median, stdev
from typing import Any

import numpy as np
import pandas as pd

from mbr_regret._core import BOUND_TOLERANCE, Values
from mbr_regret._core.statistics import (
    ALPHA,
    Interval,
    Tally,
    Z,
    binomial_interval,
    mean_interval,
    pooled_mean,
)
from mbr_regret.simulate._evaluation._evidence import Evidence, Outcome
from mbr_regret.simulate._evaluation._shortage import claim_shortage, quantile_shortage

REGRET_COLUMNS = (
    *("regret_mean", "regret_mean_se", "regret_mean_sd", "regret_mean_min", "regret_mean_max"),
    *("regret_quantile", "regret_quantile_low", "regret_quantile_high"),
    *("regret_quantile_min", "regret_quantile_max", "max_regret", "wd", "wd_temperature"),
    *("precision_met", "utility_calls"),
)
CLAIM_COLUMNS = (
    *("claim", "family", "bounded", "bound", "bound_min", "bound_max", "measured", "tightness"),
    *("claim_trials", "allowed_rate", "violation_rate", "violation_rate_low"),
    *("violation_rate_high", "violation_rate_max", "assumptions_met", "unmet"),
    *("vacuous", "vacuous_replicates", "violated_replicates", "verdict", "note"),
)
SHORTAGE_COLUMNS = ("quantile_trials_needed", "claim_trials_needed")
_WHOLE = (
    *("dataset_size", "wd_trials", "claim_trials", "vacuous_replicates", "violated_replicates"),
    *SHORTAGE_COLUMNS,
)


def tabulate(
    cells: Iterable[tuple[Values, int, Outcome]],
    deltas: Sequence[float],
    *,
    per_replicate: bool = False,
) -> pd.DataFrame:
    """Return the table of (setting's columns, replicate, outcome), in their order.

    The settings come first, then every result column, empty where it does not apply.
    """
    groups: dict[tuple[tuple[str, Any], ...], list[Outcome]] = defaultdict(list)
    for columns, replicate, outcome in cells:
        label = columns | {"trials": outcome.regret.size}
        label |= {
            k: min(label[k], label["trials"]) for k in ("term_trials", "wd_trials") if label[k]
        }
        label |= {"replicate": replicate} if per_replicate else {}
        groups[tuple(label.items())].append(outcome)
    rows = [row for k, group in groups.items() for row in _setting_rows(dict(k), group, deltas)]
    table = pd.DataFrame(rows)
    results = [*REGRET_COLUMNS, *CLAIM_COLUMNS, *SHORTAGE_COLUMNS]
    settings = [column for column in table.columns if column not in results]
    settings.sort(key=lambda column: (not column.startswith("world"), column == "delta"))
    table = table.reindex(columns=[*settings, *results])
    return table.astype(dict.fromkeys(_WHOLE, "Int64"))


def _setting_rows(
    columns: Values, outcomes: Sequence[Outcome], deltas: Sequence[float]
) -> Iterator[Values]:
    """Yield a row for each delta and claim, over these replicates of one setting."""
    for delta in deltas:
        regret = {**columns, "delta": delta, **_regret_columns(outcomes)}
        regret |= _quantile_columns([outcome.regret for outcome in outcomes], regret)
        if precision := columns.get("precision"):
            margin = Z * regret["regret_mean_se"]
            is_known = regret["regret_mean"] > 0 or regret["max_regret"] == 0
            regret["precision_met"] = is_known and margin <= precision * regret["regret_mean"]
        by_claim: dict[str, list[tuple[Evidence, float]]] = defaultdict(list)
        for outcome in outcomes:
            for evidence in outcome.evidence:
                if evidence.delta == delta:
                    by_claim[evidence.claim].append((evidence, outcome.max_regret))
        rows = [
            regret | _claim_columns(found, regret)
            for found in by_claim.values()
            if len(found) == len(outcomes)
        ]
        yield from rows or [regret | _with_note(regret, "no claim speaks of this setting")]


def _with_note(row: Values, sentence: str) -> Values:
    """Return the column `note`, with a sentence before any that the row has."""
    return {"note": f"{sentence}; {row['note']}" if "note" in row else sentence}


def _regret_columns(outcomes: Sequence[Outcome]) -> Values:
    tallies = [outcome.regret for outcome in outcomes]
    means = [tally.mean for tally in tallies]
    mean, error = pooled_mean(means, [tally.standard_error for tally in tallies])
    return {
        "regret_mean": mean,
        "regret_mean_se": error,
        "regret_mean_sd": stdev(means) if len(means) > 1 else math.nan,
        "regret_mean_min": min(means),
        "regret_mean_max": max(means),
        "max_regret": max(outcome.max_regret for outcome in outcomes),
        "utility_calls": float(np.array([o.utility_calls for o in outcomes], float).mean()),
        **{name: median(o.distances[name] for o in outcomes) for name in outcomes[0].distances},
    }


def _quantile_columns(tallies: Sequence[Tally], regret: Values) -> Values:
    """Return regret's quantile and its range across replicates, where the trials can show them."""
    delta = regret["delta"]
    pooled = Tally.merge(tallies)
    # The interval is valid however few the trials are.
    interval = pooled.upper_quantile_interval(delta, Interval(0.0, regret["max_regret"]))
    row: Values = {"regret_quantile_low": interval.low, "regret_quantile_high": interval.high}
    sizes = [tally.size for tally in tallies]
    has_precision = bool(regret.get("precision"))
    if shortage := quantile_shortage(delta, sizes, has_precision=has_precision):
        note = shortage.sentence("the quantile of regret")
        return row | {"quantile_trials_needed": shortage.column, "note": note}

    row["regret_quantile"] = pooled.upper_quantile(delta)
    if shortage := quantile_shortage(delta, [min(sizes)], has_precision=has_precision):
        return row | {"note": shortage.sentence("a replicate's own quantile")}
    quantiles = [tally.upper_quantile(delta) for tally in tallies]
    return row | {"regret_quantile_min": min(quantiles), "regret_quantile_max": max(quantiles)}


def _claim_columns(found: Sequence[tuple[Evidence, float]], regret: Values) -> Values:
    evidence = [item for item, _ in found]
    first, bounds = evidence[0], [item.bound for item in evidence]
    unmet = dict.fromkeys(text for item in evidence for text in item.unmet)
    vacuous = sum(item.bound >= worst for item, worst in found)
    row = {
        "claim": first.claim,
        "family": first.family,
        "bounded": first.bounded,
        "bound": median(bounds),
        "bound_min": min(bounds),
        "bound_max": max(bounds),
        **_measured_columns(evidence, regret),
        "claim_trials": sum(item.trials for item in evidence),
        "assumptions_met": not unmet,
        "unmet": "; ".join(unmet),
        "vacuous": vacuous == len(found),
        "vacuous_replicates": vacuous,
        **_judge(evidence),
    }
    if first.over_dataset and regret["wd_trials"] is None:  # only a fresh D has that key
        row |= {"verdict": None, "violated_replicates": None}
        row |= _with_note(regret | row, "no verdict: its probability is over D, which is fixed")
    return row


def _measured_columns(evidence: Sequence[Evidence], regret: Values) -> Values:
    """Return `measured` and `tightness`, or else the trials that they need."""
    if _is_regret_quantile(evidence):
        if "quantile_trials_needed" in regret:  # the row has its note already
            return {"claim_trials_needed": regret["quantile_trials_needed"]}
    elif shortage := claim_shortage(evidence, regret):
        note = _with_note(regret, shortage.sentence("this claim"))
        return {"claim_trials_needed": shortage.column, **note}
    measured, tightness = _measured(evidence, regret)
    return {"measured": measured, "tightness": tightness if tightness < math.inf else math.nan}


def _is_regret_quantile(evidence: Sequence[Evidence]) -> bool:
    """Return whether one bound, the same in every trial, is on the row's `regret_quantile`."""
    first = evidence[0]
    is_one_bound = len({item.bound for item in evidence}) == 1 and not first.per_trial
    return is_one_bound and first.bounded == "regret" and first.allowed == first.delta


def _measured(evidence: Sequence[Evidence], regret: Values) -> tuple[float, float]:
    """Return what the claim bounds, and the bound over it (inf unless it is positive)."""

    def ratio(bound: float, value: float) -> float:
        return bound / value if value > BOUND_TOLERANCE else math.inf

    first, values = evidence[0], [item.measured for item in evidence]
    if len({item.bound for item in evidence}) > 1:  # each bound is about its own replicate alone
        return median(values), median(ratio(item.bound, item.measured) for item in evidence)
    if first.allowed is None:
        value = math.fsum(values) / len(values)
    elif first.allowed == 0:
        value = max(values)
    elif _is_regret_quantile(evidence):
        value = regret["regret_quantile"]
    else:
        value = median(values)
    return value, ratio(first.bound, value)


def _judge(evidence: Sequence[Evidence]) -> Values:
    """Return the verdict's columns. One replicate that violates a claim outweighs the average."""
    alone = (_pooled([item], ALPHA / len(evidence))["verdict"] for item in evidence)
    broken = sum(verdict == "violated" for verdict in alone)
    row = _pooled(evidence, ALPHA) | {"violated_replicates": broken}
    return row | {"verdict": "violated"} if broken else row


def _pooled(evidence: Sequence[Evidence], alpha: float) -> Values:
    allowed, trials = evidence[0].allowed, sum(item.trials for item in evidence)
    if allowed is None:
        excess = pooled_mean(
            [e.excess or 0 for e in evidence], [e.excess_se or 0 for e in evidence]
        )
        return {"verdict": _verdict(mean_interval(*excess, trials, alpha), BOUND_TOLERANCE)}
    violations = sum(item.violations or 0 for item in evidence)
    interval = binomial_interval(violations, trials, alpha)
    certain = Interval(violations, violations)  # a deterministic claim holds until it is broken
    return {
        "allowed_rate": allowed,
        "violation_rate": violations / trials,
        "violation_rate_low": interval.low,
        "violation_rate_high": interval.high,
        "violation_rate_max": max((item.violations or 0) / item.trials for item in evidence),
        "verdict": _verdict(interval if allowed else certain, allowed),
    }


def _verdict(interval: Interval, allowed: float) -> str:
    if interval.low > allowed:
        return "violated"
    return "holds" if interval.high <= allowed else "inconclusive"
