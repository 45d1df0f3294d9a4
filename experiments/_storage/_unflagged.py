"""Withholding the quantiles that an earlier release stored from too few trials."""

import sys
from pathlib import Path

import pandas as pd

from mbr_regret._core import Values
from mbr_regret._core.statistics import trials_needed

_FLAG = "quantile_trials_needed"


def with_shortage_flags(table: pd.DataFrame, folder: Path, settings: Values) -> pd.DataFrame:
    """Return a finished job's table, read as text, with the flags that its release did not have."""
    if "regret_quantile" not in table or _FLAG in table:
        return table
    flagged = table.copy()
    if "replicates" in table:
        _flag_simulation(flagged)
    elif (folder / "sources.csv").is_file():
        _flag_audit(flagged, pd.read_csv(folder / "sources.csv", dtype=str), settings["trials"])
    if not flagged.equals(table):
        print(
            f"Note: {folder} is from a release that gave quantiles from too few trials. The "
            f"combined table leaves them out. To correct its own files, delete "
            f"{folder / 'results.csv'} and run this again.",
            file=sys.stderr,
        )
    return flagged


def _flag_simulation(table: pd.DataFrame) -> None:
    trials, deltas = _numbers(table["trials"]), _numbers(table["delta"])
    pooled = trials * _numbers(table["replicates"])
    _withhold(table, pooled, deltas, ["regret_quantile"], _FLAG)
    rates = _numbers(table["allowed_rate"])
    _withhold(table, pooled, rates, ["measured", "tightness"], "claim_trials_needed")


def _flag_audit(table: pd.DataFrame, sources: pd.DataFrame, trials: int) -> None:
    for prefix, others in (("", ["n_needed_quantile"]), ("human_", [])):
        name = f"{prefix}regret_quantile"
        if name in table:
            counts = sources.groupby("n")[f"{prefix}regret_mean"].count()
            pooled = trials * table["n"].map(counts[counts > 0]).astype(float)
            names = [name, f"{name}_high", *others]
            _withhold(table, pooled, _numbers(table["delta"]), names, prefix + _FLAG)


def _numbers(column: "pd.Series[str]") -> "pd.Series[float]":
    return pd.to_numeric(column, errors="coerce")


def _withhold(
    table: pd.DataFrame,
    trials: "pd.Series[float]",
    rates: "pd.Series[float]",
    names: list[str],
    flag: str,
) -> None:
    """Empty these columns where the (1 - rate) quantile has too few trials, and fill the flag."""
    needed = rates.map(lambda rate: float(trials_needed(rate)), na_action="ignore")
    is_short = trials < needed
    if is_short.any():
        table.loc[is_short, table.columns.intersection(names)] = ""
        table[flag] = needed.map("{:.0f}".format).where(is_short, "")
