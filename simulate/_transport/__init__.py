"""Exact Wasserstein distances: their costs, and the solver."""
