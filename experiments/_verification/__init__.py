"""Testing claims on ordinary and hostile problems, with a search for counterexamples."""
