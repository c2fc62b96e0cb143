"""Results as LaTeX, HTML and figures, and the two papers' studies and claims."""
