"""The asymptotic constants of an M-estimator under a model: Theorem IV.1 of the complex paper, in both fields.

The estimate tends to V = Σ/σ. Then √M (μ̂ - μ) has covariance `location_variance` Σ, and √M vec(V̂ - V) has
σ₁ (I + K)(V⊗V) + σ₂ vec V vec Vᵀ for real data, or σ₁ Vᵀ⊗V + σ₂ vec V vec Vᴴ for complex.
"""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import mpmath as mp
import sympy as sp

from ellipsym.derive import theorem
from ellipsym.derive.combine import Constants, Recipes
from ellipsym.derive.constants import GeneratorConstants, generator_constants, irregularity
from ellipsym.derive.domain import Domain, Point
from ellipsym.derive.errors import InputError, NoAnswerError
from ellipsym.derive.evaluate import evaluate
from ellipsym.derive.expectation import SPARE_DIGITS, expectation, infinite
from ellipsym.derive.functions import plain, substitute
from ellipsym.derive.model import Model
from ellipsym.derive.quantity import Quantity, Step
from ellipsym.derive.regularity import jumps, negativity
from ellipsym.derive.requirements import Requirement, weight_requirements
from ellipsym.derive.scale import Scale, find_scale
from ellipsym.derive.score import derivative
from ellipsym.derive.symbols import N, t
from ellipsym.derive.weights import Estimator, Weights, fresh_symbol
from ellipsym.derive.weights import estimator as read_estimator

SAMPLE = read_estimator("sample")


@dataclass(frozen=True, eq=False, repr=False)
class EstimatorConstants(Constants):
    estimator: Estimator = SAMPLE
    #: tr Σ/N, on which huber-trace depends, as it is not equivariant.
    scatter_scale: sp.Expr = sp.S.One

    def recipes(self) -> Recipes:
        def formula(expr: sp.Expr, why: str) -> Any:
            return lambda: self._formula(expr, why)

        huber = {"delta2": (r"\delta^2", lambda: self._huber(0, 2)), "b": ("b", lambda: self._huber(1, 1))}
        return {
            **(huber if self.weights.definitions else {}),
            "sigma": (r"\sigma", lambda: self._scale.quantity),
            "alpha": (r"\alpha", self._alpha),
            "beta": (r"\beta", self._beta),
            "a1": ("a_1", formula(theorem.A1, "Normalise E{φ²}.")),
            "a2": ("a_2", formula(theorem.A2, "Normalise E{tφ'}.")),
            "sigma1": (r"\sigma_1", formula(theorem.SIGMA1, "Put the moments of φ into Theorem IV.1.")),
            "sigma2": (r"\sigma_2", self._sigma2),
            "location_variance": (r"v_{\mu}", formula(theorem.LOCATION_VARIANCE, "It is α/(σβ²).")),
            "location_efficiency": (r"e_{\mu}", lambda: self._efficiency(theorem.LOCATION_EFFICIENCY)),
            "shape_efficiency": (r"e_{V}", lambda: self._efficiency(theorem.SHAPE_EFFICIENCY)),
            "influence_location": (r"\iota_{\mu}(t)", formula(theorem.INFLUENCE_LOCATION, "It is u₁(t)/β.")),
            "influence_shape": (
                r"\iota_{V}(t)",
                formula(theorem.INFLUENCE_SHAPE, "Linearise the scatter's equation."),
            ),
            "influence_scale": (r"\iota_{\sigma}(t)", self._scale_influence),
        }

    @cached_property
    def weights(self) -> Weights:
        model = self.model
        return self.estimator.symbolic_weights(
            model.dim, model.is_complex, model, self.working_digits + 3 * SPARE_DIGITS
        )

    @cached_property
    def u2(self) -> sp.Expr:
        return self.weights.exact(self.weights.scatter)

    @cached_property
    def u1(self) -> sp.Expr:
        return self.weights.exact(self.weights.location)

    @cached_property
    def _generator(self) -> GeneratorConstants:
        return generator_constants(self.model, digits=self.working_digits, numeric=self.numeric)

    @cached_property
    def _is_likelihood(self) -> bool:
        """Whether these are the model's own weights, whose constants are its information constants."""
        return self.estimator.kind == "mle" and not self.numeric and irregularity(self.model) is None

    @cached_property
    def _constants(self) -> Point:
        """The values of δ and b."""
        return {
            key: sp.Rational(value)
            for key, value in self.weights.values.items()
            if key in self.weights.definitions
        }

    @cached_property
    def _sample_points(self) -> list[Point]:
        """Points at which the weights, and the model, are numbers."""
        free = (self.u2.free_symbols | self.u1.free_symbols) - {t, *self.weights.definitions}
        free |= set().union(*(each.free_symbols for each in self.weights.definitions.values())) - set(
            self.weights.definitions
        )
        points = []
        for point in self._tuning_domain(free).points(2):
            weights = (
                self.estimator.at(
                    {s.name: v for s, v in point.items() if s in free and s != N}
                ).symbolic_weights(int(point.get(N, self.model.N)), self.model.is_complex, self.model)
                if self.weights.definitions
                else self.weights
            )
            points.append(
                {
                    **point,
                    **{
                        key: sp.Rational(weights.values[key])
                        for key in weights.definitions
                        if key in weights.values
                    },
                }
            )
        return points

    def _tuning_domain(self, free: set[sp.Symbol]) -> Domain:
        quantiles = [
            equation.rhs
            for equation in list(self.weights.definitions.values())[:1]
            if equation.rhs.free_symbols
        ]
        return self.model.domain.including(free).given(sp.Lt(q, 1, evaluate=False) for q in quantiles)

    @cached_property
    def _scale(self) -> Scale:
        if self.estimator.kind == "formula" or self.estimator.location_weight is not None:
            for weight in (self.u2, self.u1):
                faults = [negativity(substitute(weight, point), sp.oo) for point in self._sample_points]
                if faults and all(faults):
                    raise InputError(f"The weight is {faults[0]}.")
        taken = {symbol.name for symbol in self.u2.free_symbols | self.u1.free_symbols} | set(
            self.model.symbols
        )
        symbol = fresh_symbol("sigma", "w", taken)
        if self.weights.scale_free:
            if (t * derivative(self.u1) / self.u1).simplify().has(t):
                raise InputError(
                    "This weight leaves the scale free, so the location weight must be a power of t."
                )
            why = (
                "The weight leaves the scale free. The other constants are for V normalised by tr(Σ⁻¹V) = N."
            )
            return Scale(infinite(mp.nan, "", "", why), sp.S.One)
        if self.weights.rescales:
            return Scale.exact(self.scatter_scale, "The trace of V is held at N, so σ is tr Σ/N.")
        if self._is_likelihood:
            return Scale.exact(sp.S.One, "The likelihood's weights are consistent, since E{Qψ} = -h.")
        if (
            self.weights.definitions
            and not self.model.psi.has(t)
            and self.model.upper == sp.oo
            and not self.numeric
        ):
            return Scale.exact(
                -self.model.psi * self.model.N / self.model.h,
                "b makes the weight consistent at the Gaussian.",
            )
        scale = find_scale(
            self.model,
            t * self.u2,
            symbol,
            self._constants,
            self._sample_points,
            self.working_digits,
            self.numeric,
        )
        if scale.quantity.definitions:
            scale = replace(scale, quantity=self._with_definitions(scale.quantity, scale))
        return scale

    def _with_definitions(self, quantity: Quantity, scale: Scale) -> Quantity:
        """The quantity with the equation of every implicit symbol that it holds, directly or through σ."""
        own = (
            scale.quantity.definitions[:1]
            if scale.quantity.definitions and quantity.expr.has(scale.expr)
            else ()
        )
        holds_huber = (
            any(part.has(*self.weights.definitions) for part in (quantity.expr, *own))
            if self.weights.definitions
            else False
        )
        huber = (
            tuple(
                sp.Eq(plain(each.lhs), plain(each.rhs), evaluate=False)
                for each in self.weights.definitions.values()
            )
            if holds_huber
            else ()
        )
        return replace(quantity, definitions=(*own, *huber))

    def _mean(self, f: sp.Expr, times: sp.Expr = sp.S.One) -> Quantity:
        """E{f(σQ) times(Q)}."""
        scale = self._scale
        if scale.expr is None:
            return scale.quantity
        known = {**self._constants, **scale.known}
        integrand = substitute(f, {t: scale.expr * t}) * times
        return self._with_definitions(
            expectation(self.model, integrand, digits=self.working_digits, known=known, numeric=self.numeric),
            scale,
        )

    def _is_broken(self, weight: sp.Expr) -> bool:
        """Whether a weight jumps, so that its derivative holds a Dirac mass, which integration by parts counts."""
        if self.weights.definitions and self.estimator.location_weight is None:
            return False
        broken = any(jumps(substitute(weight, point), sp.oo, Domain()) for point in self._sample_points)
        if broken and jumps(self.model.g, self.model.upper, self.model.domain) is not False:
            raise NoAnswerError(
                "Both the weight and the generator jump, and the theorem covers no such pair."
            )
        return broken

    @cached_property
    def _moments(self) -> dict[sp.Symbol, Any]:
        """Ways to get the moments of φ(t) = t u₂(t)."""
        model, phi = self.model, t * self.u2
        d = model.N / model.h
        level = Quantity("E{φ}", "", model.N, mp.mpf(model.dim) if model.dim else None)

        def square() -> Quantity:
            if self._is_likelihood:
                return self.combine(
                    d**2 * theorem.E_Q2psi2, {theorem.E_Q2psi2: self._generator["E_Q2psi2"]}, ""
                )
            return self._mean(phi**2)

        def slope() -> Quantity:
            if self._is_likelihood:
                return self.combine(
                    d * (theorem.E_Q2psi2 - theorem.h**2), {theorem.E_Q2psi2: self._generator["E_Q2psi2"]}, ""
                )
            if sp.expand_mul(t * derivative(phi) - phi) == 0 and not self.weights.rescales:
                return level
            return (
                self._mean(-phi, model.h + t * model.psi)
                if self._is_broken(phi)
                else self._mean(t * derivative(phi))
            )

        ways = {
            theorem.E_phi: lambda: self._mean(phi) if self.weights.rescales else level,
            theorem.E_phi2: square,
            theorem.E_tdphi: slope,
        }
        return {symbol: lru_cache(way) for symbol, way in ways.items()}

    def _part(self, symbol: sp.Symbol) -> Quantity:
        if symbol in self._moments:
            return replace(
                self._moments[symbol](), name={theorem.E_phi2: "E{φ²}"}.get(symbol, "a moment of φ")
            )
        if symbol in (theorem.phi, theorem.u1):
            weight = self.u1 if symbol == theorem.u1 else sp.piecewise_fold(t * self.u2)
            return self._with_definitions(Quantity("", "", weight), self._scale)
        if symbol == theorem.sigma and self.weights.scale_free:
            return Scale.exact(sp.S.One, "").quantity
        return (
            self._generator[symbol.name]
            if symbol in (theorem.A, theorem.location_information)
            else self[symbol.name]
        )

    def _formula(self, formula: sp.Expr, why: str) -> Quantity:
        if self._scale.expr is None:
            diverges = formula in (theorem.SIGMA1, theorem.SIGMA2, theorem.LOCATION_VARIANCE)
            return infinite(mp.inf if diverges else mp.nan, "", "", self._scale.quantity.check)
        parts = {
            symbol: self._part(symbol) for symbol in sorted(formula.free_symbols - {N, theorem.h}, key=str)
        }
        quantity = self.combine(formula, parts, why)
        if formula in (theorem.A1, theorem.A2):
            (part,) = parts.values()
            quantity = replace(
                quantity,
                steps=(*(step for step in part.steps if step.text), *quantity.steps),
                check=part.check or quantity.check,
            )
        return replace(quantity, conditions=(*quantity.conditions, *self._scale.quantity.conditions))

    def _huber(self, place: int, exponent: int) -> Quantity:
        symbol = list(self.weights.definitions)[place]
        value = (
            evaluate(symbol**exponent, self._constants, digits=self.working_digits + SPARE_DIGITS)
            if self._constants
            else None
        )
        why = "δ² is the q-quantile of the Gaussian Q, and b makes the weight consistent at the Gaussian."
        return self._with_definitions(
            Quantity(
                "",
                "",
                symbol**exponent,
                value,
                steps=(Step(why),),
                check="A root, found to the digits shown.",
            ),
            self._scale,
        )

    def _location_integrand(self, formula: sp.Expr) -> sp.Expr:
        parts = {
            theorem.distance: t,
            theorem.u1: self.u1,
            theorem.du1: derivative(self.u1),
            theorem.h: self.model.h,
            N: self.model.N,
        }
        return formula.xreplace(parts)

    def _alpha(self) -> Quantity:
        if self._is_likelihood and self.estimator.location_weight is None:
            return self._generator["location_information"]
        return self._mean(self._location_integrand(theorem.ALPHA_INTEGRAND))

    def _beta(self) -> Quantity:
        if self._is_likelihood and self.estimator.location_weight is None:
            return self._generator["location_information"]
        integrand = self._location_integrand(theorem.BETA_INTEGRAND)
        # In one real dimension the spatial sign's derivative is all Dirac mass, at the centre.
        if self._is_broken(self.u1) or (self.model.h == sp.S.Half and self._is_singular(self.u1)):
            return self._mean(-self.u1 / self.model.h, t * self.model.psi)
        return self._mean(integrand)

    def _is_singular(self, weight: sp.Expr) -> bool:
        near_centre = sp.Rational(1, 10**200)
        return any(
            evaluate(sp.sqrt(t) * weight, {**point, t: near_centre}) > 1e-30 for point in self._sample_points
        )

    def _sigma2(self) -> Quantity:
        if self.weights.rescales:
            return infinite(
                mp.nan, "", "", "The trace is held at N, so the covariance is the trace-constrained shape's."
            )
        if self.weights.scale_free:
            return self._formula(theorem.SIGMA2_SCALE_FREE, "With tr(Σ⁻¹V) = N, it is -σ₁/h.")
        if self["sigma1"].expr == sp.oo:
            return self["sigma1"]
        return self._formula(theorem.SIGMA2, "Put the moments of φ into Theorem IV.1.")

    def _scale_influence(self) -> Quantity:
        if self.weights.scale_free or self.weights.rescales:
            return infinite(mp.nan, "", "", "This estimator does not estimate the scale.")
        return self._formula(theorem.INFLUENCE_SCALE, "Linearise the trace of the scatter's equation.")

    def _efficiency(self, formula: sp.Expr) -> Quantity:
        is_shape = formula == theorem.SHAPE_EFFICIENCY
        if reason := irregularity(self.model):
            return infinite(mp.nan, "", "", f"The model has no bound: {reason}.")
        if is_shape and self.model.dim == 1:
            return infinite(mp.nan, "", "", "In one dimension there is no shape.")
        if not is_shape and not self._generator["location_information"].is_finite:
            return infinite(mp.nan, "", "", "The location has no bound: E{Qψ²} is infinite.")
        parts = {symbol: self._part(symbol) for symbol in sorted(formula.free_symbols, key=str)}
        why = "Divide the semiparametric bound by the estimator's asymptotic variance."
        quantity = self.combine(formula, parts, why)
        if self._is_likelihood and (is_shape or self.estimator.location_weight is None):
            return replace(quantity, expr=sp.S.One, value=mp.mpf(1))
        return quantity

    @cached_property
    def requirements(self) -> tuple[Requirement, ...]:
        """The conditions for existence and for the theorem. They are sufficient, not necessary."""
        upper = self.model.upper if self.estimator.kind == "mle" else sp.oo
        found = weight_requirements(self.u2, self.u1, self.model.N, upper, self._sample_points)
        slope = self._mean(self.u1 + 2 * t * derivative(self.u1)) if self.model.is_numeric else None
        rises = None if slope is None or slope.value is None else bool(slope.value > 0)
        finite = all(self[name].is_finite for name in ("alpha", "a1"))
        open_ended = finite and any(self[name].conditions for name in ("alpha", "a1"))
        return (
            *found,
            Requirement("E{ψ₁'} > 0", rises),
            Requirement("E{φ²} and E{t u₁²} are finite", None if open_ended else finite),
        )


@lru_cache(maxsize=256)
def _cached(
    model: Model, estimator: Estimator, digits: int, numeric: bool, scatter_scale: sp.Expr
) -> EstimatorConstants:
    return EstimatorConstants(model, digits, numeric, estimator=estimator, scatter_scale=scatter_scale)


def estimator_constants(
    model: Model,
    estimator: Estimator | str | sp.Expr,
    *,
    digits: int = 15,
    numeric: bool = False,
    scatter_scale: float = 1,
) -> EstimatorConstants:
    """Theorem IV.1's constants, the efficiencies and the influence functions, by name.

    With `numeric`, values come from quadrature of the definitions alone. Only huber-trace uses `scatter_scale`, tr Σ/N.
    """
    return _cached(model, read_estimator(estimator), digits, numeric, sp.Rational(str(scatter_scale)))
