"""Estimators by name or formula, and their weights: u₂ for the scatter and u₁ for the location.

Both are written in t, the squared Mahalanobis distance, so the complex paper's u₁(d) is u₁ at t = d².
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import mpmath as mp
import sympy as sp

from ellipsym.derive.algebra.evaluate import evaluate
from ellipsym.derive.algebra.functions import gamma, lowergamma, substitute, uppergamma
from ellipsym.derive.algebra.solve import rising_root
from ellipsym.derive.errors import InputError, suggestion
from ellipsym.derive.models.model import Model
from ellipsym.derive.models.score import score
from ellipsym.derive.reading import read_formula, read_number
from ellipsym.derive.symbols import N, half_dimension, parameter, t

#: Each named estimator, with an example of its argument if it takes one.
KINDS = {
    "sample": "",
    "tyler": "",
    "mle": "",
    "huber": "0.9",
    "huber-trace": "0.9",
    "student": "4",
    "rank": "vdw",
}
_NAMED = re.compile(r"\s*([A-Za-z][A-Za-z_-]*)\s*(?:\((.*)\))?\s*", re.DOTALL)


@dataclass(frozen=True)
class Weights:
    """The weights, in t, N and named constants. Constants stay symbols so that a form is compiled once."""

    scatter: sp.Expr
    location: sp.Expr
    values: Mapping[sp.Symbol, sp.Expr]
    #: The constants that are roots or consequences of an equation, such as Huber's δ and b.
    definitions: Mapping[sp.Symbol, sp.Eq] = field(default_factory=dict)
    #: Whether t u₂(t) is constant, as Tyler's is, which leaves the scatter's scale free.
    scale_free: bool = False
    #: Whether the scatter is rescaled to trace N inside every iteration, as in the real paper's (62).
    rescales: bool = False

    def exact(self, expr: sp.Expr) -> sp.Expr:
        """`expr` with every value put in but those of the constants that have a definition."""
        return substitute(
            expr, {key: value for key, value in self.values.items() if key not in self.definitions}
        )


def fresh_symbol(name: str, suffix: str, taken: set[str]) -> sp.Symbol:
    """A positive symbol called `name`, or name_suffix where a parameter has that name."""
    return parameter(name) if name not in taken else fresh_symbol(f"{name}_{suffix}", suffix, taken)


@dataclass(frozen=True)
class Estimator:
    label: str
    kind: str
    argument: str = ""
    formula: sp.Expr | str | None = None
    location_weight: sp.Expr | str | None = None
    settings: tuple[tuple[str, sp.Expr], ...] = ()

    @property
    def name(self) -> str:
        """The label as typed, and whatever else tells this estimator from another with that label."""
        location = [] if self.location_weight is None else [f"u1 = {self.location_weight}"]
        return ", ".join([self.label, *(f"{name} = {value}" for name, value in self.settings), *location])

    def _read(self, source: Any, model: Model | None) -> sp.Expr:
        return substitute(read_formula(source, model.symbols if model else {}), {})

    def constant_names(self) -> set[str]:
        """The names in the estimator's formulas, other than t and N."""
        sources = (self.argument if self.kind != "rank" else "", self.formula, self.location_weight)
        return {
            s.name
            for source in sources
            if source not in (None, "")
            for s in self._read(source, None).free_symbols - {t, N}
        }

    def at(self, values: Mapping[str, Any]) -> "Estimator":
        """This estimator with values for constants of its own, as for nu in student(nu)."""
        return replace(
            self,
            settings=tuple({**dict(self.settings), **{k: read_number(v) for k, v in values.items()}}.items()),
        )

    def symbolic_weights(
        self, dim: int | None, is_complex: bool, model: Model | None = None, digits: int = 25
    ) -> Weights:
        """The weights, with a value for each constant that has one."""
        if self.kind == "rank":
            raise InputError(f"{self.label} is an R-estimator: it has scores, not weights.")
        if self.kind == "joint-ml":
            raise InputError(
                "joint-ml runs only in a simulation. On data, `select` fits Student's parameters."
            )
        values = {parameter(name): value for name, value in self.settings} | (model.point if model else {})
        values |= {} if dim is None else {N: sp.Integer(dim)}
        taken = {*(model.symbols if model else ()), *self.constant_names()}
        weights = self._named(values, is_complex, model, taken, digits)
        if self.location_weight is not None:
            weights = replace(weights, location=self._read(self.location_weight, model))
        used = weights.scatter.free_symbols | weights.location.free_symbols | {N}
        used = used.union(*(equation.free_symbols for equation in weights.definitions.values()))
        weights = replace(
            weights, values={key: value for key, value in weights.values.items() if key in used}
        )
        return self._with_scale_freedom(weights)

    def weights(self, dim: int, is_complex: bool, model: Model | None = None) -> Weights:
        """The weights, with a number for every constant."""
        weights = self.symbolic_weights(dim, is_complex, model)
        free = (weights.scatter.free_symbols | weights.location.free_symbols) - {t, *weights.values}
        if free:
            names = (free - set(weights.definitions)) or self.constant_names()
            raise InputError(
                f"The estimator {self.label} needs a number for {', '.join(sorted(map(str, names)))}."
            )
        return weights

    def _named(
        self,
        values: dict[sp.Symbol, sp.Expr],
        is_complex: bool,
        model: Model | None,
        taken: set[str],
        digits: int,
    ) -> Weights:
        if self.kind == "sample":
            return Weights(sp.S.One, sp.S.One, values)
        if self.kind == "tyler":
            return Weights(N / t, 1 / sp.sqrt(t), values)
        if self.kind == "mle":
            return _likelihood_weights(model, is_complex, values, taken)
        if self.kind == "formula":
            weight = self._read(self.formula, model)
            return Weights(weight, weight, values)
        tuning = substitute(self._read(self.argument, model), values)
        if tuning.has(t) or tuning.is_positive is False or not tuning.is_finite:
            raise InputError(f"The constant of {self.label} must be a positive number.")
        if self.kind == "student":
            nu = fresh_symbol("nu", "w", taken) if tuning.is_number else tuning
            return Weights(
                (nu + N) / (nu + t), (nu + N) / (nu + t), values | ({nu: tuning} if tuning.is_number else {})
            )
        return replace(_huber(tuning, values, is_complex, taken, digits), rescales=self.kind == "huber-trace")

    def _with_scale_freedom(self, weights: Weights) -> Weights:
        level = sp.expand_mul(weights.exact(t * weights.scatter))
        if level.has(t):
            return weights
        if sp.expand(level - weights.exact(N)) != 0:
            raise InputError(
                f"The weight {self.label} has no solution: a constant t u(t) must equal N, as Tyler's does."
            )
        return replace(weights, scale_free=True)


def _likelihood_weights(
    model: Model | None, is_complex: bool, values: dict[sp.Symbol, sp.Expr], taken: set[str]
) -> Weights:
    if model is None:
        raise InputError("The estimator mle needs a model: name its generator.")
    weight = -N / half_dimension(N, is_complex) * score(model.generator.g)
    if model.scale != 1:
        scale = fresh_symbol("c", "P", taken)
        weight, values = substitute(weight, {t: t / scale}) / scale, values | {scale: model.scale}
    return Weights(weight, weight, values)


@lru_cache(maxsize=256)
def _gamma_quantile(shape: sp.Expr, q: sp.Expr, digits: int) -> Any:
    x = sp.Dummy("x", positive=True)
    cdf = lowergamma(shape, x) / gamma(shape)
    # The log-odds are nearly linear in log x, in both tails.
    gap = (
        sp.log(cdf / (1 - cdf) * (1 - q) / q)
        if q < sp.S.Half
        else sp.log((1 - q) * gamma(shape) / uppergamma(shape, x))
    )
    return rising_root(
        lambda value, places: evaluate(gap, {x: value}, digits=places + 3), evaluate(shape), digits
    )


def _huber(
    q: sp.Expr, values: dict[sp.Symbol, sp.Expr], is_complex: bool, taken: set[str], digits: int
) -> Weights:
    """The real paper's (64). δ² is the q-quantile of the Gaussian Q, and b makes the Gaussian's σ equal 1."""
    if (q - 1).is_positive:
        raise InputError(f"Huber's q is a probability, at most 1, not {float(q):g}.")
    if q == 1:
        return Weights(sp.S.One, sp.S.One, values)
    delta, b = fresh_symbol("delta", "H", taken), fresh_symbol("b", "H", taken)
    dim = values.get(N, N)
    h = half_dimension(dim, is_complex)
    edge = delta**2 * h / dim
    definitions = {
        delta: sp.Eq(lowergamma(h, edge) / gamma(h), q, evaluate=False),
        b: sp.Eq(b, lowergamma(h + 1, edge) / gamma(h + 1) + delta**2 * (1 - q) / dim, evaluate=False),
    }
    if q.is_number and dim.is_number:
        with mp.workdps(digits + 5):
            values = values | {
                delta: sp.Float(mp.sqrt(_gamma_quantile(h, q, digits) * evaluate(dim / h)), digits)
            }
        values[b] = sp.Float(evaluate(definitions[b].rhs, values, digits=digits), digits)
    inside = t <= delta**2
    scatter = sp.Piecewise((1 / b, inside), (delta**2 / (b * t), True))
    return Weights(scatter, sp.Piecewise((1, inside), (delta / sp.sqrt(t), True)), values, definitions)


def estimator(source: "str | sp.Expr | Estimator", location_weight: str | sp.Expr | None = None) -> Estimator:
    """sample, tyler, huber(q), huber-trace(q), student(nu), mle, rank(SCORES), or a weight u₂ in t and N.

    `location_weight` replaces u₁, which for a formula is u₂ itself.
    """
    if isinstance(source, Estimator):
        return source if location_weight is None else replace(source, location_weight=location_weight)
    match = _NAMED.fullmatch(source) if isinstance(source, str) else None
    kind = match[1].lower().replace("_", "-") if match else ""
    if match and kind in KINDS:
        argument = (match[2] or "").strip()
        if bool(argument) != bool(KINDS[kind]):
            usage = f"{kind}({KINDS[kind]})" if KINDS[kind] else kind
            raise InputError(f"Write the estimator {kind} as {usage}.")
        return Estimator(source, kind, argument, location_weight=location_weight)
    if kind == "joint-ml":
        return Estimator(str(source), kind)
    if match and match[1] not in ("t", "N") and "t" not in re.findall(r"[A-Za-z]+", source):
        hint = suggestion(kind, KINDS) or f" The estimators are {', '.join(KINDS)}, or a formula in t."
        raise InputError(f"There is no estimator '{source}'.{hint}")
    read_formula(source)
    return Estimator(str(source), "formula", formula=source, location_weight=location_weight)
