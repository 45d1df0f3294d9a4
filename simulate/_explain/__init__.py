"""Where regret comes from, and where a proof loses."""
