"""The `latex` command."""

import sys
from pathlib import Path

import pandas as pd

from mbr_regret.bounds._checks import InputError, distinct, one_of
from mbr_regret.experiments._command import Command, Invocation, Key, typed_list
from mbr_regret.experiments._folder import make_folder, read_record, write
from mbr_regret.experiments._spreadsheets import TEXT_COLUMNS, unguarded
from mbr_regret.figures import latex_table
from mbr_regret.pools._reading._lines import lines
from mbr_regret.pools._reading._tables import DELIMITERS, number, rows

_REGRETS = ("regret_mean", "regret_mean_se", "regret_quantile")
_CLAIMS = ("delta", *_REGRETS, "claim", "bound", "tightness", "assumptions_met", "verdict")
# What a paper would print of each command's results.csv, after the keys that were swept.
_MAIN_COLUMNS = {
    "reproduce": (
        *("figure", "n", "dataset_size", "delta", "decoder", "crossover_n"),
        *("regret_mean", "regret_quantile", "claim", "bound", "tightness"),
    ),
    "bounds": ("claim", "family", "bounded", "value", "n_needed"),
    "simulate": _CLAIMS,
    "verify": ("claim", "candidates", "delta", "verdict", "closeness"),
    "tightness": ("n", "delta", "claim", "bound", "two_point", "lower_bound", "ratio"),
    "decode": ("id", "index", "expected_utility", "certificate"),
    "audit": ("n", *_REGRETS, "human_regret_mean", "trusted"),
    "channels": ("w_alpha", "w_beta", "w_gamma", "w_delta", "quality", "test_quality"),
}


def _read(path: Path) -> pd.DataFrame:
    """The cells as text."""
    first = next(lines(path, table=True), "")
    delimiter = max(DELIMITERS, key=first.count)
    header, *body = list(rows(path, lines(path, table=True), delimiter)) or [(1, [])]
    names = [name.strip() for name in header[1]]
    if not body or len(set(names)) < len(names):
        raise InputError(f"{path} must have a header of distinct names, and rows under it.")
    for line, cells in body:
        if len(cells) != len(names):
            raise InputError(f"{path}, line {line}: {len(cells)} cells under {len(names)} columns.")
    return pd.DataFrame([cells for _, cells in body], columns=names, dtype=object)


def _chosen(table: pd.DataFrame, conditions: list[str]) -> pd.DataFrame:
    """The rows that have, in each column named, one of the values given for it."""
    wanted: dict[str, list[str]] = {}
    for condition in conditions:
        name, equals, text = str(condition).partition("=")
        if not equals:
            raise InputError(f"rows={condition} is not allowed: write column=value.")
        wanted.setdefault(one_of(list(table.columns))("rows", name), []).append(text)
    for name, texts in wanted.items():
        found = {_meaning(name, cell): cell for cell in table[name]}
        for text in texts:
            if _meaning(name, text) not in found:
                one_of(list(found.values())[:50])(name, text)
        keep = {_meaning(name, text) for text in texts}
        table = table[[_meaning(name, cell) in keep for cell in table[name]]]
    return table


def _meaning(name: str, cell: str) -> object:
    if name in TEXT_COLUMNS:  # 007 is no number
        return unguarded(cell)
    value = number(cell)
    return {"true": True, "false": False}.get(cell.lower(), cell) if value is None else value


def _default_columns(path: Path, table: pd.DataFrame) -> list[str]:
    record = read_record(path.with_name("run.json")) if path.name == "results.csv" else None
    settings, columns = (record or {}).get("settings"), list(table.columns)
    if {"delta", "regret_mean_sd"} <= set(columns) and "figure" not in columns:
        command, keys = "simulate", columns[: columns.index("delta")]
    elif record and isinstance(settings, dict):
        command = str(record.get("command"))
        keys = ["run", *(key for key, value in settings.items() if isinstance(value, list))]
    else:
        return columns
    main = [name for name in _MAIN_COLUMNS.get(command, columns) if name in columns]
    swept = [k for k in keys if k in columns and k not in main and table[k].nunique() > 1]
    for name in reversed(swept.copy()):  # those that follow from the others say nothing
        rest = [other for other in swept if other != name]
        if rest and len(table[rest].drop_duplicates()) == len(table[swept].drop_duplicates()):
            swept = rest
    return [*swept, *(name for name in main if (table[name] != "").any())]


def _run(invocation: Invocation) -> None:
    values = invocation.jobs[0]
    if values["path"] is None or len(invocation.jobs) > 1:
        raise InputError("latex needs path=, one run's folder or one of its CSV files.")
    path = Path(values["path"]).expanduser()
    path = path / "results.csv" if path.is_dir() else path
    table = _read(path)
    table = _chosen(table, typed_list("rows", values["rows"]) if values["rows"] else [])
    names = values["columns"] or _default_columns(path, table)
    names = list(distinct("columns", names, one_of(list(table.columns))))
    repeats = "claim" in table and "claim" not in names  # a setting has a row for each claim
    table = table[names].drop_duplicates() if repeats else table[names]
    parsed = {name: [_meaning(name, cell) for cell in table[name]] for name in names}
    text = latex_table(pd.DataFrame(parsed, dtype=object), digits=values["digits"]).encode()
    if invocation.out is not None:
        file = make_folder(invocation.out, "latex") / f"{path.name.split('.')[0]}.tex"
        if file.exists() and file.read_bytes() != text:
            raise InputError(f"{file} holds another table. Remove it, or choose another out.")
        write(file, text)
    sys.stdout.buffer.write(text)  # UTF-8 in any locale


_KEYS = {
    "path": Key(None, "a run's folder, or any of its CSV files", is_path=True),
    "columns": Key(None, "a list of columns (the keys swept, and the main results)"),
    "rows": Key(None, "a list of column=value; a repeated column allows each value", is_path=True),
    "digits": Key(3, "significant digits"),
    "out": Key(None, "also write a .tex file, named like the table, in this folder", is_path=True),
}
COMMAND = Command(_KEYS, "path=sweep rows=claim=theorem2 'columns=[n,bound]' > n.tex", _run)
