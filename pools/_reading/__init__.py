"""Users' files to pools and matrices, one source at a time."""
