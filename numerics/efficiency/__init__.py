"""Estimators' efficiencies in floats, and the tuning of their constants."""
