"""The command line: parsing through Hydra, help, and printing."""

from mbr_regret.experiments._cli._main import main, run

__all__ = ["main", "run"]
