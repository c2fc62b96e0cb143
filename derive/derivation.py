"""Everything derived for one model, and perhaps one estimator."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import sympy as sp

from ellipsym.derive.estimators.asymptotics import estimator_constants
from ellipsym.derive.estimators.weights import Estimator
from ellipsym.derive.models.constants import GeneratorConstants, generator_constants, irregularity
from ellipsym.derive.models.expectation import expectation
from ellipsym.derive.models.model import Model
from ellipsym.derive.quantity import Quantity


@dataclass(frozen=True, repr=False)
class Derivation:
    model: Model
    generator: GeneratorConstants
    #: A mapping from name to Quantity, which also has `estimator` and `requirements`.
    estimator: Any = None
    expectations: tuple[Quantity, ...] = ()

    @property
    def irregularity(self) -> str | None:
        """Why the model has no Cramér-Rao bound, or None."""
        return irregularity(self.model)

    def _groups(self) -> list[Mapping[str, Quantity]]:
        return [self.generator, self.estimator or {}, {each.name: each for each in self.expectations}]

    def to_json(self) -> dict[str, Any]:
        generator, estimator, expectations = (
            {name: quantity.to_json() for name, quantity in group.items()} for group in self._groups()
        )
        document = {"model": self.model.to_json(), "regular": not self.irregularity, "generator": generator}
        if point := self.model.negative_at:
            document["negative_at"] = {str(symbol): float(value) for symbol, value in point.items()}
        if self.estimator is not None:
            document["estimator"] = estimator
            document["requirements"] = [each.to_json() for each in self.estimator.requirements]
        return document | ({"expectations": expectations} if expectations else {})

    def __repr__(self) -> str:
        return "\n".join(
            [repr(self.model), *(repr(each) for group in self._groups() for each in group.values())]
        )

    def _repr_latex_(self) -> str:
        rows = r" \\ ".join("&" + each.statement() for group in self._groups() for each in group.values())
        return rf"$$\begin{{aligned}}{rows}\end{{aligned}}$$"


def derivation(
    model: Model,
    estimator: Estimator | str | sp.Expr | None = None,
    expectations: Iterable[str | sp.Expr] = (),
    digits: int = 15,
) -> Derivation:
    """The generator's constants, an M-estimator's, and E{f(Q)} for each f in `expectations`."""
    return Derivation(
        model,
        generator_constants(model, digits=digits),
        None if estimator is None else estimator_constants(model, estimator, digits=digits),
        tuple(expectation(model, f, digits=digits) for f in expectations),
    )
