"""Compiled M-estimators for many small data sets at once, one data set in each lane of a vector register."""

from .batch import Solution, Solver, serves, solve

__all__ = ["Solution", "Solver", "serves", "solve"]
