"""An estimator's efficiencies in floats, fast enough for a curve or a search."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from scipy.optimize import brentq

from ellipsym.derive import theorem
from ellipsym.derive.algebra.domain import Domain
from ellipsym.derive.algebra.functions import substitute
from ellipsym.derive.bounds.information import Information
from ellipsym.derive.errors import InputError
from ellipsym.derive.estimators.weights import Weights
from ellipsym.derive.integrals.regularity import jumps
from ellipsym.derive.models.constants import irregularity
from ellipsym.derive.models.model import Model
from ellipsym.derive.models.score import derivative
from ellipsym.derive.symbols import t
from ellipsym.numerics.fitting.weights import NumericWeights, in_t
from ellipsym.numerics.floats import axis
from ellipsym.numerics.floats.gateway import lambdify
from ellipsym.numerics.laws.radial import RadialLaw

_MEANS = {"E_phi": theorem.phi, "E_phi2": theorem.phi**2, "alpha": theorem.ALPHA_INTEGRAND}
_BY_PARTS = {"E_tdphi": theorem.SLOPE_BY_PARTS, "beta": theorem.BETA_BY_PARTS}
#: Steps in log σ from a first guess, which reach across the range of floats.
STEPS = 0.25 * 1.5 ** np.arange(17)


class Efficiencies(NamedTuple):
    """The semiparametric bound over the asymptotic variance. NaN where there is no bound or no solution."""

    shape: float
    location: float


class Yardstick:
    """A model with no free symbol, under which weights are measured by Theorem IV.1.

    `sigma` is given only for a weight whose scale is imposed or known, and need not solve E{φ(σQ)} = N.
    """

    def __init__(self, model: Model) -> None:
        self.model, self._law = model, RadialLaw(model)
        self._t_psi = lambdify([t], t * model.psi)
        self._known = {"N": float(model.N), "h": float(model.h)}

    def constants(self, weights: Weights, sigma: float | None = None) -> dict[str, float]:
        """sigma, sigma1, sigma2 and location_variance; or sigma alone, if it is 0 (E{φ} diverges) or NaN."""
        numeric = NumericWeights(weights, int(self.model.N))
        switches = in_t(weights, axis.switches(sp.Tuple(weights.scatter, weights.location), t))
        breaks = axis.from_axis(axis.zeros(switches, np.inf), np.inf)
        sigma = sigma or (1.0 if weights.scale_free else self._sigma(numeric, breaks))
        if not 0 < sigma < np.inf:
            return {"sigma": 0.0 if sigma == 0 else np.nan}
        sources: dict[str, Callable[[np.ndarray], np.ndarray]]
        sources = {"distance": np.asarray, "phi": numeric.phi, "u1": numeric.location}
        sources["Qpsi"] = lambda distance: self._t_psi(distance / sigma)
        means = _MEANS | _BY_PARTS
        if irregularity(self.model):
            means = _MEANS | self._derivative_means(weights, numeric)
            sources["t_dphi"] = in_t(weights, t * derivative(t * weights.scatter))
            sources["du1"] = in_t(weights, derivative(weights.location))

        def mean(integrand: sp.Expr) -> float:
            used = {symbol.name for symbol in integrand.free_symbols} & set(sources)
            return self._law.expect(
                lambda q: self._formula(integrand, {name: sources[name](sigma * q) for name in used}),
                breaks / sigma,
            )

        values = {"sigma": sigma} | {name: mean(integrand) for name, integrand in means.items()}
        sigma2 = theorem.SIGMA2_SCALE_FREE if weights.scale_free else theorem.SIGMA2
        formulas = {
            "sigma1": theorem.SIGMA1,
            "sigma2": sigma2,
            "location_variance": theorem.LOCATION_VARIANCE,
        }
        found = {name: float(self._formula(formula, values)) for name, formula in formulas.items()}
        if values["E_phi2"] == np.inf:  # it outgrows the slope, whatever that is
            found |= {"sigma1": np.inf, "sigma2": np.inf}
        return {"sigma": sigma, **found}

    def _derivative_means(self, weights: Weights, numeric: NumericWeights) -> dict[str, sp.Expr]:
        """For a g that may jump. They miss the Dirac mass of a weight that does, so there they are NaN."""

        def is_smooth(weight: sp.Expr) -> bool:
            return bool(weights.definitions) or not jumps(substitute(weight, weights.values), sp.oo, Domain())

        has_beta = is_smooth(weights.location) and not (numeric.is_median and self.model.h == sp.S.Half)
        return {
            "E_tdphi": sp.Symbol("t_dphi") if is_smooth(weights.scatter) else sp.nan,
            "beta": theorem.BETA_INTEGRAND if has_beta else sp.nan,
        }

    def efficiencies(self, weights: Weights, sigma: float | None = None) -> Efficiencies:
        """For a regular model."""
        found = self.constants(weights, sigma)
        variances = dict.fromkeys(["sigma1", "location_variance"], np.inf if found["sigma"] == 0 else np.nan)
        values = self._constants | variances | found
        has_location = np.isfinite(values["location_information"])
        return Efficiencies(
            self.shape_efficiency(values["sigma1"]),
            float(self._formula(theorem.LOCATION_EFFICIENCY, values)) if has_location else np.nan,
        )

    def shape_efficiency(self, sigma1: float) -> float:
        efficiency = self._formula(theorem.SHAPE_EFFICIENCY, {**self._constants, "sigma1": sigma1})
        return float(efficiency) if self.model.dim != 1 else np.nan

    def _formula(self, formula: sp.Expr, values: Mapping[str, Any]) -> Any:
        """One of the theorem's formulas, at values that go by the names of its symbols."""
        symbols, values = sorted(formula.free_symbols, key=str), {**self._known, **values}
        return lambdify(symbols, formula)(*(values[symbol.name] for symbol in symbols))

    @property
    def information(self) -> Information:
        location, a1, a2 = (self._constants[name] for name in ("location_information", "a1", "a2"))
        return Information.from_constants(self.model.dim, self.model.is_complex, location, a1, a2)

    @cached_property
    def _constants(self) -> dict[str, float]:
        has_location = self.model.integral(t * self.model.psi**2).infinity is None
        moments = {
            "E_Qpsi": -self._known["h"],
            "E_Qpsi2": self._law.expect(lambda q: self._t_psi(q) ** 2 / q) if has_location else np.inf,
            "E_Q2psi2": self._law.expect(lambda q: self._t_psi(q) ** 2),
        }
        return {name: float(self._formula(formula, moments)) for name, formula in theorem.GENERATOR.items()}

    @cached_property
    def _median(self) -> float:
        return float(self._law.ppf(0.5))

    def _sigma(self, weights: NumericWeights, breaks: np.ndarray) -> float:
        """The root at which E{φ(σQ)} rises through N: 0 if that mean is infinite, NaN if there is none."""
        try:
            start = float(np.log(weights.typical_distance / self._median))
        except InputError:
            return np.nan

        def excess(log_sigma: float) -> float:
            sigma = np.exp(log_sigma)
            return self._law.expect(lambda q: weights.phi(sigma * q) - weights.dim, breaks / sigma)

        return float(np.exp(_rising_root(excess, start)))


def _rising_root(function: Callable[[float], float], start: float) -> float:
    height = function(start)
    if not np.isfinite(height):
        return -height
    direction = -1 if height > 0 else 1
    for near, far in zip([0, *STEPS], STEPS, strict=False):
        if direction * function(start + direction * far) >= 0:
            return brentq(function, start + direction * near, start + direction * far, xtol=1e-11)
    return np.nan
