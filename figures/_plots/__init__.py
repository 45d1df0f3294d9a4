"""Plots of tables, and the figures that commands assemble from them."""
