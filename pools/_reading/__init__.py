"""Reading pools and matrices from users' files, one source at a time."""
