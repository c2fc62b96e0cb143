"""Each kind of result as sections of a report."""
