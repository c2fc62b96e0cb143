"""Maximum likelihood for a generator's parameters, and the ranking of families."""
