"""Weights, and the asymptotic theory of the estimators that they define."""
