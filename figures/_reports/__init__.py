"""The HTML reports, with all their prose."""
