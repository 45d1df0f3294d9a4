"""The experiments of `reproduce` and `tightness`, as functions that return tables."""
