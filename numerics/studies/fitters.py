"""The estimators of a study, each as a function of a batch of draws."""

from dataclasses import dataclass
from functools import cached_property
from math import floor
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from ellipsym.derive.algebra.functions import substitute
from ellipsym.derive.errors import InputError
from ellipsym.derive.estimators import joint_ml
from ellipsym.derive.estimators.weights import Estimator, Weights, estimator
from ellipsym.derive.integrals.regularity import negativity
from ellipsym.derive.models.model import Model
from ellipsym.numerics import kernels
from ellipsym.numerics.fitting import iteration
from ellipsym.numerics.fitting.ranks import RankStep
from ellipsym.numerics.fitting.weights import NumericWeights
from ellipsym.numerics.kernels.batch import MAX_DIM

PILOT = "tyler"


class Fits(NamedTuple):
    location: np.ndarray
    scatter: np.ndarray
    converged: np.ndarray


@dataclass
class Draws:
    """Data sets about the origin, as spherical rows y and the triangular `frame` L that makes them x = Ly."""

    spherical: np.ndarray
    frame: np.ndarray

    @cached_property
    def data(self) -> np.ndarray:
        return (self.spherical.reshape(-1, len(self.frame)) @ self.frame.T).reshape(self.spherical.shape)


@dataclass(frozen=True)
class MFitter:
    """An M-estimator: by its kernel where it has one, and by the plain iteration for all that is left."""

    weights: Weights
    centre: str
    solver: kernels.Solver | None
    #: None for joint-ml, which has only a kernel.
    plain: Any

    def __call__(self, draws: Draws) -> Fits:
        if self.solver is None:
            return self._by_plain(draws.data)
        found = self.solver(draws.spherical, draws.frame)
        fits = Fits(found.location, found.scatter, found.converged)
        if self.plain and (left := np.flatnonzero(~found.converged)).size:
            for column, rows in zip(fits, self._by_plain(draws.data[left]), strict=True):
                column[left] = rows
        return fits

    def _by_plain(self, data: np.ndarray) -> Fits:
        found = iteration.solve(data, self.plain, self.centre)
        with np.errstate(all="ignore"):
            return Fits(found.location, found.scatter, found.converged)


@dataclass(frozen=True)
class RankFitter:
    """One step from Tyler's estimate, which all rank estimators of a study share."""

    pilot: MFitter
    step: RankStep

    def __call__(self, draws: Draws, pilot: Fits) -> Fits:
        tyler = np.where(pilot.converged[:, None, None], pilot.scatter, np.nan)
        scatter = self.step(draws.data - pilot.location[:, None], tyler).scatter
        return Fits(pilot.location, scatter, np.isfinite(scatter).all(axis=(1, 2)))


Fitter = MFitter | RankFitter


def fitter(chosen: Estimator, model: Model, samples: int, centre: str) -> Fitter:
    dim, is_complex = int(model.N), model.is_complex
    if chosen.kind == joint_ml.NAME:
        if dim > MAX_DIM[is_complex]:
            raise InputError(f"{joint_ml.NAME} runs only up to N = {MAX_DIM[is_complex]}.")
        weights = joint_ml.joint_ml_weights(dim, is_complex)
        return MFitter(weights, centre, kernels.Solver(weights, dim, is_complex, centre), None)
    fit = _m_fitter(estimator(PILOT) if chosen.kind == "rank" else chosen, model, centre)
    if chosen.kind == "formula":
        weight = substitute(fit.weights.scatter, fit.weights.values)
        if fault := negativity(weight, sp.oo):
            raise InputError(f"The weight {chosen.label} is {fault}.")
    _require_solution(chosen.label, fit.plain, samples, centre)
    return (
        RankFitter(fit, RankStep(chosen, dim, samples, is_complex, model)) if chosen.kind == "rank" else fit
    )


def _m_fitter(chosen: Estimator, model: Model, centre: str) -> MFitter:
    dim, is_complex = int(model.N), model.is_complex
    weights = chosen.weights(dim, is_complex, model)
    plain = NumericWeights(weights, dim, float(model.upper) if chosen.kind == "mle" else np.inf)
    # A location weight steeper than the median's makes every sample a solution. A kernel starts from the true
    # centre, which would then flatter it.
    near = plain.typical_distance * np.array([1e-40, 1e-20])
    nearer_pull, pull = abs(plain.location(near)) * np.sqrt(near)
    is_steep = centre == "joint" and nearer_pull > 1.001 * pull
    if plain.upper < np.inf or is_steep or not kernels.serves(weights, dim, is_complex):
        return MFitter(weights, centre, None, plain)
    return MFitter(weights, centre, kernels.Solver(weights, dim, is_complex, centre), plain)


def _require_solution(name: str, weights: NumericWeights, samples: int, centre: str) -> None:
    """With one weight for location and scatter, the fit collapses onto a sample unless 1/M < 1 - N/sup φ."""
    least = weights.dim + 1
    if centre == "joint" and weights.scale_free:
        least += 1
    elif centre == "joint" and weights.symbolic.location == weights.symbolic.scatter:
        least = max(least, floor(1 / (1 - weights.dim / weights.ceiling) + 1e-6) + 1)
    if samples < least:
        raise InputError(
            f"Too few samples: with a joint centre at N = {weights.dim}, {name} has one solution only for "
            f"M ≥ {least}, but M is {samples}."
        )
