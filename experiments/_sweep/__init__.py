"""Simulations that can stop and go on: their plan, their stored cells, and the launchers."""
