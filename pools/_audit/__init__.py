"""Regret against n, with a pool in place of the model."""
