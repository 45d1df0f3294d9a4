"""The experiments behind the commands, as functions that return tables.

`reproduce` gives the numbers of the paper's figures, `verify` looks for counterexamples to bounds,
`tightness` compares upper with lower bounds, and `rates` measures how fast regret falls.
Each is imported on first use, so that the command line starts quickly.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mbr_regret.experiments._studies._paper import reproduce
    from mbr_regret.experiments._studies._rates import rates
    from mbr_regret.experiments._studies._ratios import tightness
    from mbr_regret.experiments._verification._counterexample import Counterexample
    from mbr_regret.experiments._verification._verdict import verify

__all__ = ["Counterexample", "rates", "reproduce", "tightness", "verify"]

_HOMES = {
    "Counterexample": "_verification._counterexample",
    "rates": "_studies._rates",
    "reproduce": "_studies._paper",
    "tightness": "_studies._ratios",
    "verify": "_verification._verdict",
}


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
