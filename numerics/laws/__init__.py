"""The law of Q and of the data: densities, quantiles, draws and scores."""
