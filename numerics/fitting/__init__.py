"""Estimators run on data."""
