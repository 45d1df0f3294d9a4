"""The `latex` command."""

import sys
from pathlib import Path

import pandas as pd

from mbr_regret._core import InputError, suggestion
from mbr_regret._core.checks import as_list, distinct, one_of
from mbr_regret._core.files import user_path
from mbr_regret._core.options import Option
from mbr_regret._core.rounding import limits_outwards
from mbr_regret.experiments._cli._command import (
    OUT,
    Command,
    Invocation,
    default_of,
    typed,
    typed_list,
)
from mbr_regret.experiments._storage._files import read_record, write
from mbr_regret.experiments._storage._folder import make_folder, telling_keys
from mbr_regret.experiments._storage._stored_table import cell_value, read_table
from mbr_regret.figures import latex_table

_REGRETS = ("regret_mean", "regret_mean_se", "regret_mean_sd", "regret_quantile")
_CLAIMS = ("delta", *_REGRETS, "claim", "bound", "tightness", "assumptions_met", "verdict")
_SETTINGS = ("delta", "target", "w_alpha", "w_beta", "w_gamma", "w_delta")  # never rounded
# What a paper would print of each command's results.csv, after the keys that were swept.
_MAIN_COLUMNS = {
    "reproduce": (
        *("figure", "n", "dataset_size", "delta", "decoder", "crossover_n"),
        *("regret_mean", "regret_mean_sd", "regret_quantile", "claim", "bound", "tightness"),
    ),
    "bounds": ("claim", "family", "bounded", "value", "n_needed"),
    "simulate": _CLAIMS,
    "explain": ("regret_mean", "model_part", "candidate_part", "estimation_part"),
    "verify": ("claim", "candidates", "delta", "verdict", "closeness"),
    "tightness": ("n", "delta", "claim", "bound", "two_point", "lower_bound", "ratio"),
    "decode": ("id", "index", "expected_utility", "certificate"),
    "audit": ("n", "heldout_loss", "quality", "regret_mean", "regret_quantile", "trusted"),
    "compare": ("decoder", "budget", "call_share", "loss", "quality"),
    "channels": ("w_alpha", "w_beta", "w_gamma", "w_delta", "quality", "test_quality"),
}
_STEPS = ("delta", "claim", "step", "value", "factor", "failure_rate", "trials_needed")
_SLOPES = (
    *("key", "quantity", "shape", "slope", "tail_from", "tail_to", "tail_slope", "trials_needed"),
    *("claim", "bound_slope", "bound_tail_slope", "assumptions_met"),
)
_SHORTAGES = ("quantile_trials_needed", "claim_trials_needed")  # they explain the empty cells
_SCORES = "quality.csv"  # of a decode run
_INTERVALS = (
    "% Brackets are 95% intervals over sources. For a simulation or a single source, they are of\n"
    "% the Monte Carlo error alone.\n"
)


def _chosen(table: pd.DataFrame, conditions: list[str]) -> pd.DataFrame:
    """Return the rows that have, in each column named, one of the values given for it."""
    wanted: dict[str, list[object]] = {}
    for condition in conditions:
        name, equals, text = str(condition).partition("=")
        if not equals:
            raise InputError(f"rows={condition} is not allowed: write column=value.")
        found = list(dict.fromkeys(table[one_of(list(table.columns))("rows", name)]))
        value = cell_value(name, text)
        if any(isinstance(each, bool) for each in found):  # also as they are printed
            value = {"yes": True, "no": False}.get(text, value)
        if value not in found:
            hint = suggestion(text, map(typed, found))
            raise InputError(f"No row has {condition}.{hint}")
        wanted.setdefault(name, []).append(value)
    for name, values in wanted.items():
        table = table[table[name].isin(values)]
    return table


def _layout(path: Path, columns: list[str]) -> tuple[list[str], list[str]]:
    """Return the columns that may have been swept, and the main columns of this kind of table."""
    record = read_record(path.with_name("run.json")) if path.name == "results.csv" else None
    settings = (record or {}).get("settings")
    if {"delta", "step", "factor"} <= set(columns):
        return columns[: columns.index("delta")], [name for name in _STEPS if name in columns]
    if {"key", "quantity", "shape", "slope"} <= set(columns):
        return columns[1 : columns.index("quantity")], [name for name in _SLOPES if name in columns]
    if {"regret_mean", "candidate_part"} <= set(columns):
        command, keys = "explain", columns[: columns.index("regret_mean")]
    elif {"delta", "regret_mean_sd"} <= set(columns) and "figure" not in columns:
        command, keys = "simulate", columns[: columns.index("delta")]
    elif record and isinstance(settings, dict):
        command = str(record.get("command"))
        keys = ["run", *(key for key, value in settings.items() if isinstance(value, list))]
    else:
        return [], columns
    main = [name for name in _MAIN_COLUMNS.get(command, columns) if name in columns]
    return [key for key in keys if key in columns], main


def _default_columns(table: pd.DataFrame, keys: list[str], main: list[str]) -> list[str]:
    """Return the keys that tell the rows apart, then the main columns that are not empty."""
    others = [key for key in keys if key not in main]
    swept = telling_keys(table[others].to_dict("records"), others)
    return [*swept, *(name for name in main if (table[name] != "").any())]


def _corpus_scores(folder: Path) -> pd.DataFrame:
    """Return the corpus scores of a decode run, or of each of its jobs, if it has any."""
    record = read_record(folder / "run.json") if folder.is_dir() else None
    if not record or record.get("command") != "decode":
        return pd.DataFrame()
    jobs, tables, settings = sorted(folder.glob("job*/"), key=lambda p: (len(p.name), p)), [], []
    for job in jobs or [folder]:
        scores = (read_record(job / "summary.json") or {}).get("quality")  # all that 0.1.0 stored
        exists = (job / _SCORES).exists()
        tables.append(
            read_table(job / _SCORES) if exists else pd.DataFrame([scores] if scores else [])
        )
        given = (read_record(job / "run.json") or {}).get("settings", {})
        settings.append({k: typed(v) if isinstance(v, list) else v for k, v in given.items()})
    swept = telling_keys(settings, settings[0])
    tables = [
        t.assign(**{k: own.get(k) for k in swept}) for t, own in zip(tables, settings, strict=True)
    ]
    table = pd.concat(tables, ignore_index=True)
    return table[list(dict.fromkeys([*swept, *table]))]


def _run(invocation: Invocation) -> None:
    values = invocation.jobs[0]
    if values["path"] is None or len(invocation.jobs) > 1:
        raise InputError("latex needs path=, one run's folder or one of its CSV files.")
    path = user_path(values["path"])
    rows = list(map(str, typed_list("rows", values["rows"]))) if values["rows"] else []
    scores = _corpus_scores(path)
    path = path / "results.csv" if path.is_dir() else path
    asked = [condition.partition("=")[0] for condition in rows]
    asked += map(str, as_list("columns", values["columns"])) if values["columns"] else []
    is_scores = len(scores) and set(asked) <= set(scores)
    table, path = (scores, path.with_name(_SCORES)) if is_scores else (read_table(path), path)
    table = _chosen(table, rows)
    keys, main = _layout(path, list(table.columns))
    main += [name for name in _SHORTAGES if name in table and name not in main]
    names = values["columns"] or _default_columns(table, keys, main)
    names = list(distinct("columns", names, one_of(list(table.columns))))
    if not values["columns"]:
        ends = [f"{name}_{end}" for name in names for end in ("low", "high")]
        names += [end for end in ends if end in table and end not in names]
    exact = [] if "transfer" in table else [*keys, *_SETTINGS]  # there, delta is a correlation
    table = limits_outwards(table, _KEYS["digits"].checked("digits", values["digits"]))
    repeats = "claim" in table and "claim" not in names  # a setting has a row for each claim
    table = table[names].drop_duplicates() if repeats else table[names]
    text = latex_table(table, digits=values["digits"], exact=exact, intervals=not values["columns"])
    content = (text + _INTERVALS * (r"\ [" in text)).encode()
    if invocation.out is not None:
        file = make_folder(invocation.out, "latex") / f"{path.name.split('.')[0]}.tex"
        if file.exists() and file.read_bytes() != content:
            raise InputError(f"{file} holds another table. Remove it, or choose another out.")
        write(file, content)
    sys.stdout.buffer.write(content)  # UTF-8 in any locale


_KEYS = {
    "path": Option(None, None, "a run's folder, or any of its CSV files", verbatim=True),
    "columns": Option(
        None,
        None,
        "the columns to print (the keys swept, and the main results with their intervals)",
    ),
    "rows": Option(
        None,
        None,
        "keep the rows with column=value, or with each of a list of these; "
        "a column that is named twice may have either value (all rows)",
        verbatim=True,
    ),
    "digits": Option(default_of(latex_table, "digits"), None, "significant digits"),
    "out": OUT._replace(meaning="also write a .tex file, named like the table, in this folder"),
}
COMMAND = Command(
    _KEYS, tuple(_KEYS), "path=sweep rows=claim=theorem2 'columns=[n,bound]' > n.tex", _run
)
