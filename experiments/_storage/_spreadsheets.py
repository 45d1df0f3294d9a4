"""Users' texts in CSV files, kept from being calculated by a spreadsheet."""

import pandas as pd

TEXT_COLUMNS = ("id", "text", "run", "first", "second")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\n")


def _is_formula(text: str) -> bool:
    return text.lstrip(" ").startswith(_FORMULA_STARTS)


def for_spreadsheets(table: pd.DataFrame) -> pd.DataFrame:
    """With an apostrophe before any of the user's texts that a spreadsheet would calculate."""

    def safe(text: object) -> object:
        if not isinstance(text, str):
            return text
        text = text.replace("\r\n", "\n").replace("\r", "\n").encode(errors="replace").decode()
        return f"'{text}" if _is_formula(text) else text

    columns = table.columns.intersection(list(TEXT_COLUMNS))
    return table.assign(**{name: table[name].map(safe) for name in columns})


def unguarded(cell: str) -> str:
    """A text without the apostrophe that `for_spreadsheets` put before it."""
    return cell[1:] if cell.startswith("'") and _is_formula(cell[1:]) else cell
