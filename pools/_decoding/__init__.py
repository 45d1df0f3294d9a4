"""Picking from real pools, and certifying and scoring the picks."""
