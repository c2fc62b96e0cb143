"""Compiled M-estimators for many small data sets at once, one data set in each lane of a vector register."""

from .batch import KernelFits, Solver, serves, solve
from .compiling import standard_normal

__all__ = ["KernelFits", "Solver", "serves", "solve", "standard_normal"]
