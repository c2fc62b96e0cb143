"""An estimator's constants for a report: as formulas, and as numbers at one example."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import sympy as sp

from ellipsym.derive import theorem
from ellipsym.derive.asymptotics import estimator_constants
from ellipsym.derive.constants import generator_constants, irregularity
from ellipsym.derive.errors import NoAnswerError
from ellipsym.derive.expectation import expectation
from ellipsym.derive.model import Model
from ellipsym.derive.quantity import Quantity
from ellipsym.derive.requirements import Requirement
from ellipsym.derive.weights import Estimator
from ellipsym.numerics.rank_variance import rank_constants

DIGITS = 10


@dataclass(frozen=True)
class Assessment:
    """`weights` are u₁ and u₂. `requirements` are judged at the example. `note` says what has no answer."""

    estimator: Estimator
    general: Mapping[str, Quantity]
    example: Mapping[str, Quantity]
    weights: tuple[sp.Expr, ...] = ()
    requirements: tuple[Requirement, ...] = ()
    note: str = ""

    def to_json(self) -> dict[str, Any]:
        return {
            "general": {name: quantity.to_json() for name, quantity in self.general.items()},
            "example": {name: quantity.to_json()["value"] for name, quantity in self.example.items()},
            "requirements": [each.to_json() for each in self.requirements],
        }


def assess(estimator: Estimator, example: Model, scatter_scale: float) -> Assessment:
    if estimator.kind == "rank":
        return Assessment(
            estimator,
            dict(rank_constants(example.general(), estimator)),
            dict(rank_constants(example, estimator, digits=DIGITS)),
        )
    numbers = estimator_constants(example, estimator, digits=DIGITS, scatter_scale=scatter_scale)
    formulas = estimator_constants(example.general(), estimator, scatter_scale=scatter_scale)
    found: list[dict[str, Quantity]] = []
    note = ""
    for constants, kind in ((formulas, "formulas"), (numbers, "values")):
        try:
            found.append(dict(constants))
        except NoAnswerError as cause:
            found.append({})
            note += f"No {kind} were reached. {cause} "
    requirements = numbers.requirements if found[1] else ()
    return Assessment(estimator, found[0], found[1], (formulas.u1, formulas.u2), requirements, note.strip())


def example_values(example: Model, expectations: Iterable[str | sp.Expr]) -> list[Quantity]:
    """The generator's constants that are numbers. A power leaves g, and so its normaliser, up to a factor."""
    constants = generator_constants(example, numeric=True)
    left_out = {"psi", "density", *(["normaliser"] if example.power else [])}
    left_out |= set(theorem.GENERATOR) if irregularity(example) else set()
    own = (expectation(example, f, digits=DIGITS, numeric=True) for f in expectations)
    return [*(constants[name] for name in constants if name not in left_out), *own]
