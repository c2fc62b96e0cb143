"""Floating-point work: bounds, samplers, estimators and Monte Carlo studies."""
