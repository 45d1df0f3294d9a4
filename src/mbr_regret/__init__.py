"""A laboratory for the regret of Minimum Bayes Risk decoding.

The public API is what `bounds`, `simulate`, `figures` and `experiments` list in `__all__`.
"""
