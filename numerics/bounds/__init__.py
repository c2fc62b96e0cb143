"""Cramér-Rao bounds in floats, for the plain and the structured models."""
