"""Reading a table's flags for values that have too few trials behind them."""

import pandas as pd


def trials_lacking(table: pd.DataFrame, column: str) -> int | None:
    """Return the most trials that a flagged row needs, or None if this column flags no row.

    Tables from earlier releases do not have the column.
    """
    if column not in table or table[column].isna().all():
        return None
    return int(table[column].max())
