"""A study's results as curves with standard errors, and comparisons that allow for those errors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ellipsym.numerics.studies.results import SimulatedPoint

#: A difference is taken as real at this many standard errors.
SURE = 3

#: True, False, or None where the noise leaves it open.
Finding = bool | None


@dataclass(frozen=True)
class Curve:
    """Errors of two curves are combined as if independent. On the same draws, that overstates them."""

    values: np.ndarray
    errors: np.ndarray

    def __getitem__(self, where: int | slice) -> "Curve":
        return Curve(np.atleast_1d(self.values[where]), np.atleast_1d(self.errors[where]))

    def __sub__(self, other: "Curve") -> "Curve":
        return Curve(self.values - other.values, np.hypot(self.errors, other.errors))

    def __truediv__(self, other: "Curve") -> "Curve":
        ratio = self.values / other.values
        return Curve(ratio, np.hypot(self.errors, ratio * other.errors) / abs(other.values))

    def above(self, level: float) -> Finding:
        """Whether every point is above the level."""
        if np.any(self.values + SURE * self.errors <= level):
            return False
        return bool(np.all(self.values - SURE * self.errors > level)) or None

    def within(self, share: float) -> Finding:
        """Whether every point is within this share of 1."""
        return all_of(self.above(1 - share), Curve(-self.values, self.errors).above(-1 - share))

    def falls(self) -> Finding:
        return (self[:-1] - self[1:]).above(0)


def all_of(*findings: Finding) -> Finding:
    return False if False in findings else None if None in findings else True


def known(values: Sequence[float | None]) -> Curve:
    return Curve(np.array(values, float), np.zeros(len(values)))


def bound_curve(points: Sequence[SimulatedPoint], bound: str) -> Curve:
    return known([getattr(point.bounds, bound) for point in points])


def error_curve(
    points: Sequence[SimulatedPoint], name: str, part: str = "shape", measure: str = "index"
) -> Curve:
    """An estimator's `index` or `trace`. Where theory has the exact value, that is taken."""
    values, errors = [], []
    for found in (point.estimators[name].parts[part] for point in points):
        values.append(getattr(found.exact or found, measure))
        errors.append(0 if found.exact else found.se if measure == "index" else found.trace_se)
    return Curve(np.array(values, float), np.array(errors, float))
