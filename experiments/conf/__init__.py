"""Hydra's config groups: the presets of the key `sweep`."""
