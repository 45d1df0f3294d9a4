"""The layer reserved for real text: readers, utilities and sampling. It exports nothing."""
