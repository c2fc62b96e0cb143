"""Monte Carlo studies: estimators on simulated data, beside the bounds and the asymptotic theory."""
