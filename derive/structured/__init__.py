"""Models whose location and scatter are functions of a few real parameters."""
