"""Plots of computed tables, drawn on the caller's matplotlib axes."""

from mbr_regret.figures._regret import plot_claims, plot_regret, plot_tightness, plot_tightness_map

__all__ = ["plot_claims", "plot_regret", "plot_tightness", "plot_tightness_map"]
