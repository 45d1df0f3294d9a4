"""Noisy-channel MBR on pools: one pick, the grid search, and tuning."""
