"""From picks to regrets, bounds and the rows of a table."""
