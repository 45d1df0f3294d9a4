"""Plots of computed tables, drawn on the caller's matplotlib axes."""

from mbr_regret.figures._audit import plot_audit, plot_human_regret
from mbr_regret.figures._audit_report import audit_report
from mbr_regret.figures._channel_report import channels_report
from mbr_regret.figures._channels import plot_channel_pair, plot_channel_trend
from mbr_regret.figures._regret import plot_claims, plot_regret, plot_tightness, plot_tightness_map

__all__ = [
    "audit_report",
    "channels_report",
    "plot_audit",
    "plot_channel_pair",
    "plot_channel_trend",
    "plot_claims",
    "plot_human_regret",
    "plot_regret",
    "plot_tightness",
    "plot_tightness_map",
]
