"""Formulas as NumPy functions that stay right at extreme arguments, and quadrature in floats."""
