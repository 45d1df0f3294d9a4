"""Claims on trial: friendly and hostile problems, a search for worse ones, and verdicts."""
