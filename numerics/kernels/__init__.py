"""Compiled M-estimators for many small data sets at once, one data set in each lane of a vector register."""

from .batch import Solution, Solver, serves, solve
from .compiling import standard_normal

__all__ = ["Solution", "Solver", "serves", "solve", "standard_normal"]
