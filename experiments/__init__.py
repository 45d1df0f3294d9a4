"""The commands, and as functions the experiments that they run.

The functions are imported on first use, so that the program starts at once.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mbr_regret.experiments._court._verdict import verify
    from mbr_regret.experiments._paper import reproduce
    from mbr_regret.experiments._rates import rates
    from mbr_regret.experiments._ratios import tightness

__all__ = ["rates", "reproduce", "tightness", "verify"]

_HOMES = {
    "rates": "_rates",
    "reproduce": "_paper",
    "tightness": "_ratios",
    "verify": "_court._verdict",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
