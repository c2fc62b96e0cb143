"""An estimator with one constant left open, to be tuned."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from ellipsym.derive.errors import InputError
from ellipsym.derive.estimators.weights import KINDS, Estimator, estimator
from ellipsym.derive.models.model import Model
from ellipsym.derive.printing import text
from ellipsym.derive.reading import read_formula, read_number

#: The constant of each named estimator, and the range searched. Its ends stand for Tyler's and the sample's.
NAMED = {"huber": ("q", (1e-6, 1 - 1e-9)), "student": ("nu", (1e-6, 1e7))}
WIDEST = (1e-4, 1e7)
DIGITS = 6


@dataclass(frozen=True)
class Tunable:
    """`family` with the constant `name` open, to be sought between the ends of `span`."""

    family: Estimator
    name: str
    span: tuple[float, float]

    @property
    def is_probability(self) -> bool:
        return self.family.kind == "huber"

    def rounded(self, value: float) -> float:
        """To DIGITS digits of the constant and, for a probability, of its complement."""
        extra = math.floor(-math.log10(1 - value)) if self.is_probability else 0
        return float(f"{value:.{DIGITS + extra}g}")

    def at(self, value: float) -> Estimator:
        if self.family.kind == "formula":
            return self.family.at({self.name: value})
        return estimator(f"{self.family.kind}({value!r})", self.family.location_weight)

    def spelt(self, value: float) -> tuple[str, str | None]:
        """The estimator and its location weight, as the other commands take them."""

        def with_value(formula: str | sp.Expr) -> str:
            read = read_formula(formula)
            constant = {s: sp.Float(value, DIGITS) for s in read.free_symbols if s.name == self.name}
            return text(read.xreplace(constant))

        family = self.family
        label = with_value(family.formula) if family.kind == "formula" else self.at(value).label
        return label, None if family.location_weight is None else with_value(family.location_weight)


def tunable(
    source: str | sp.Expr, location_weight: str | sp.Expr | None, between: Sequence[Any] | None, model: Model
) -> Tunable:
    """`source` is huber, student, or a weight in t, N and one constant."""
    if isinstance(source, str) and (kind := source.strip().lower()) in NAMED:
        source = f"{kind}({NAMED[kind][0]})"
    elif isinstance(source, str) and kind in KINDS:
        raise InputError(
            f"The estimator {source} cannot be tuned. Give huber, student, or a weight with a constant."
        )
    family = estimator(source, location_weight)
    names = sorted(family.constant_names())
    if family.kind in NAMED:
        if not family.argument.isidentifier() or len(names) > 1:
            raise InputError(
                f"Leave the one constant open, to be found: give the estimator as {family.kind}."
            )
        name, span = NAMED[family.kind]
    elif family.kind == "formula" and len(names) == 1:
        name, span = names[0], WIDEST
        if name in model.symbols:
            raise InputError(
                f"'{name}' is a parameter of the generator. Call the weight's constant something else."
            )
    else:
        found = f"has {' and '.join(names)}" if names else "has none"
        raise InputError(f"To be tuned, a weight needs one constant, as c in (c+N)/(c+t). {source} {found}.")
    if between is not None:
        low, high = (float(read_number(end)) for end in between)
        if not span[0] <= low < high <= span[1] and not (family.kind == "formula" and low < high < math.inf):
            raise InputError(f"The range for {name} must rise, and lie within {span[0]:g} to {span[1]:.10g}.")
        span = (low, high)
    return Tunable(family, name, span)
