"""The numbers of a generator's report: bounds and efficiencies along a sweep, and perhaps a simulation."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from ellipsym.derive.constants import irregularity
from ellipsym.derive.constraints import Constraint, read_constraint
from ellipsym.derive.errors import EllipsymError, InputError, NoAnswerError
from ellipsym.derive.model import Model
from ellipsym.derive.weights import Estimator
from ellipsym.numerics.bound_arrays import BoundArrays, Indices
from ellipsym.numerics.bounds import bound
from ellipsym.numerics.efficiency import Efficiencies, Yardstick
from ellipsym.numerics.example import DIMENSIONS, Sweep, example_of, listed_sweep, shape_sweep
from ellipsym.numerics.generator_information import sample_counts
from ellipsym.numerics.rank_variance import rank_sigma1
from ellipsym.numerics.scatter import ScatterSource, read_scatter
from ellipsym.numerics.shapes import ShapeCovariance
from ellipsym.numerics.studies.study import names_scatter

if TYPE_CHECKING:
    from ellipsym.numerics.studies.results import Simulation

MOST_MARKS = 40
_yardstick = lru_cache(maxsize=64)(Yardstick)


@dataclass(frozen=True)
class Survey:
    """`example` has the user's values, and round ones for the rest. Each sweep varies one thing about it.

    `table` is from mpmath and `curve` from floats. Both leave out the values at which there is no bound.
    """

    example: Model
    samples: int
    scatter: np.ndarray
    #: 'identity' or 'toeplitz:RHO', which have a meaning in every dimension, or None for a given matrix.
    scatter_name: str | None
    constraint: Constraint
    sweep: Sweep
    table: Mapping[float, Indices]
    curve: Mapping[float, Indices]
    efficiency_sweep: Sweep
    #: By the estimator's label.
    efficiencies: Mapping[str, Mapping[float, Efficiencies]]
    simulation: "Simulation | None"

    @property
    def scatter_scale(self) -> float:
        return _mean_diagonal(self.scatter)

    def to_json(self) -> dict[str, Any]:
        name = self.sweep.name or "M"
        return {
            "example": self.example.to_json(),
            "samples": self.samples,
            "constraint": self.constraint.statement,
            "points": [{"values": {name: x}, "bounds": bounds.to_json()} for x, bounds in self.table.items()],
            "simulation": self.simulation and self.simulation.to_json(),
        }


def survey(
    model: Model,
    estimators: Sequence[Estimator],
    samples: int | Sequence[int] | None,
    scatter: ScatterSource,
    constraint: str,
    sweep: Mapping[str, Sequence[Any]],
    study: Mapping[str, Any] | None,
) -> Survey:
    """`study` holds `simulate`'s own arguments, such as `runs`, if a simulation is wanted."""
    counts = [] if samples is None else [int(count) for count in sample_counts(samples).ravel()]
    lists = {**sweep, **({None: counts} if len(counts) > 1 else {})}
    if len(lists) > 1 or not all(0 < len(values) <= MOST_MARKS for values in lists.values()):
        raise InputError(f"A report plots against one parameter, or against M, at up to {MOST_MARKS} values.")
    is_named = names_scatter(scatter)
    if not is_named:
        model = model.at(dim=len(read_scatter(scatter, model.dim, model.is_complex)))
    # Every listed value must give a model; the middle one stands as the example.
    listed = [model.at({name: value}) for name, values in sweep.items() for value in values]
    example = example_of(listed[len(listed) // 2] if listed else model)
    matrix, rule = read_scatter(scatter, example.dim, model.is_complex), read_constraint(constraint)
    ShapeCovariance(matrix, rule, model.is_complex)
    count = counts[len(counts) // 2] if counts else max(100, 10 * example.dim)

    given = next((listed_sweep(name, values) for name, values in lists.items()), None)
    family = model.generator.family
    names = [name for name in (*model.parameters, *model.values) if name != (family and family.scale)]
    by_shape = given if given and given.name else shape_sweep(example, names)
    by_dimension = DIMENSIONS if is_named and not study else None
    across = given or by_shape or by_dimension or listed_sweep(None, [count * k for k in (1, 2, 5, 10)])

    def settings(values: Sequence[float]) -> Iterator[tuple[float, Model, int, np.ndarray]]:
        for x, member in _regular_members(example, across, values):
            own = read_scatter(scatter, member.dim, model.is_complex) if across.name == "N" else matrix
            yield x, member, count if across.name else int(x), own

    table, curve = {}, {}
    for x, member, size, own in settings(across.marks):
        with suppress(EllipsymError):
            table[x] = bound(member, size, own, rule).points[0].bounds
    for x, member, size, own in settings(across.values):
        with suppress(EllipsymError):
            information, covariance = (
                _yardstick(member).information,
                ShapeCovariance(own, rule, model.is_complex),
            )
            curve[x] = BoundArrays(own, covariance, information, information, np.float64(size)).indices
    along = by_shape or DIMENSIONS
    efficiencies = {
        each.label: _efficiency_curve(example, along, each, _mean_diagonal(matrix)) for each in estimators
    }
    simulation = study and _simulated(
        example, across, count, estimators, {"scatter": scatter, "constraint": constraint, **study}
    )
    name = scatter if is_named else None
    return Survey(
        example, count, matrix, name, rule, across, table, curve, along, efficiencies, simulation or None
    )


def _mean_diagonal(matrix: np.ndarray) -> float:
    return float(matrix.diagonal().real.mean())


def _regular_members(example: Model, sweep: Sweep, values: Sequence[float]) -> Iterator[tuple[float, Model]]:
    for x in values:
        with suppress(NoAnswerError):
            if (member := sweep.member(example, x)) and not irregularity(member):
                yield x, member


def _efficiency_curve(
    example: Model, sweep: Sweep, estimator: Estimator, scatter_scale: float
) -> dict[float, Efficiencies]:
    curve = {}
    for x, member in _regular_members(example, sweep, sweep.values):
        with suppress(EllipsymError):
            yardstick = _yardstick(member)
            if estimator.kind == "rank":
                curve[x] = Efficiencies(yardstick.shape_efficiency(rank_sigma1(member, estimator)), np.nan)
                continue
            weights = estimator.weights(member.dim, member.is_complex, member)
            sigma = scatter_scale if weights.rescales else 1.0 if estimator.kind == "mle" else None
            curve[x] = yardstick.efficiencies(weights, sigma)
    return curve


def _simulated(
    example: Model, sweep: Sweep, samples: int, estimators: Sequence[Estimator], arguments: Mapping[str, Any]
) -> "Simulation":
    from ellipsym.numerics.studies.simulate import simulate  # it loads Numba

    labels = [estimator.label for estimator in estimators]
    if any(estimator.location_weight is not None for estimator in estimators):
        raise InputError(
            "A simulation takes each estimator's own location weight. Leave out --location-weight."
        )
    if sweep.name is None:
        return simulate(example, [int(mark) for mark in sweep.marks], labels, **arguments)
    marks = [mark for mark in sweep.marks if sweep.member(example, mark)]
    return simulate(example.without(sweep.name), samples, labels, sweep={sweep.name: marks}, **arguments)
