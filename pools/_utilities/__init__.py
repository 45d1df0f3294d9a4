"""Utilities over texts."""
