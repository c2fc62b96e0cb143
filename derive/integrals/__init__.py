"""One integral: its pieces, its convergence, its quadrature and the check of its closed form."""
