"""Exact mathematics: formulas, generators, weights, expectations, constants and claims."""
