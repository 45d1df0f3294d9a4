"""A module for each command, which defines its `COMMAND`, and what several of them share."""
