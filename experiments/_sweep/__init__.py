"""Simulations that can be resumed: their plan, their stored cells, and the launchers."""
