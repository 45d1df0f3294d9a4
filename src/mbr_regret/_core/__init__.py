"""Plumbing that every folder may use. It knows nothing of MBR, and is not public."""
