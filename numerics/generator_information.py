"""A generator's information constants in floats: at one point, or as a function of its parameters."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import mpmath as mp
import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from ellipsym.derive.constants import generator_constants, require_regular
from ellipsym.derive.errors import InputError, suggestion
from ellipsym.derive.information import Information
from ellipsym.derive.information_formulas import information_formulas
from ellipsym.derive.model import Model
from ellipsym.derive.unknown import DIGITS, joint_information, remaining_scale, unknown_names
from ellipsym.numerics.gateway import lambdify

MAX_SAMPLES = 1e15
#: Information this small, relative to what there was, is the error of the quadrature.
NEGLIGIBLE = 1e-16


@lru_cache(maxsize=1024)
def generator_information(model: Model, unknown: tuple[str, ...] = ()) -> Information:
    """Of a regular model with every value set. `location` is inf where E{Qψ²} is."""
    model.require_numeric()
    require_regular(model)
    constants = generator_constants(model, numeric=True)
    parts = [constants[name].value for name in ("location_information", "a1", "a2")]
    joint = joint_information(model, unknown) if unknown else None
    with mp.workdps(DIGITS + 5):
        exact = Information.from_constants(model.dim, model.is_complex, *parts)
        scale = remaining_scale(joint, lambda left, was: left <= NEGLIGIBLE * was) if joint else exact.scale
    return replace(exact, location=float(exact.location), a2=float(exact.a2), scale=float(scale))


class InformationFunction:
    """The Information of arrays of the model's free parameters, in their order.

    Closed forms are lambdified. Where there is none, or it does not hold, each point goes to quadrature.
    """

    def __init__(self, model: Model, unknown: Sequence[str] = ()) -> None:
        self._model, self._unknown = model, unknown_names(model, unknown)
        self._closed = _closed_forms(model) if model.parameters and not unknown else None

    def __call__(self, *values: np.ndarray) -> Information:
        if not values:
            return generator_information(self._model, self._unknown)
        arrays = np.broadcast_arrays(*values)
        table = self._closed(*arrays) if self._closed else np.full((*arrays[0].shape, 3), np.nan)
        for place in map(tuple, np.argwhere(~(np.isfinite(table) & (table > 0)).all(axis=-1))):
            point = {name: array[place] for name, array in zip(self._model.parameters, arrays, strict=True)}
            exact = generator_information(self._model.at(point), self._unknown)
            table[place] = exact.location, exact.a2, exact.scale
        return Information(self._model.dim, self._model.is_complex, *np.moveaxis(table, -1, 0))


def _closed_forms(model: Model) -> Callable[..., np.ndarray] | None:
    formulas = information_formulas(model)
    meanings = {equation.lhs: equation.rhs for equation in formulas.definitions}
    if any(formula.has(sp.Integral) for formula in meanings.values()):
        return None
    symbols, known = list(model.parameters.values()), formulas.information
    plain = {symbol: sp.Dummy(real=True) for symbol in symbols}
    holds = sp.And(
        *(condition.xreplace(plain) for condition in (*formulas.conditions, *model.domain.conditions)),
        *(plain[symbol] > 0 for symbol in symbols if symbol.is_positive),
    )
    parts = [part.xreplace(meanings) for part in (known.location, known.a2, known.scale)]
    forms = lambdify(symbols, parts)
    mask = lambdify(list(plain.values()), sp.Piecewise((1, holds), (sp.nan, True)))
    return lambda *arrays: forms(*arrays) * np.asarray(mask(*arrays))[..., None]


def ordered_values(names: Sequence[str], values: Mapping[str, ArrayLike] | None) -> list[np.ndarray]:
    """The arguments of a vectorised function, checked, in the order of `names`."""
    given = {str(name): value for name, value in (values or {}).items()}
    if stray := [name for name in given if name not in names]:
        hint = suggestion(stray[0], names) or f" Those without one are: {', '.join(names) or 'none'}."
        raise InputError(f"'{stray[0]}' is not a symbol of the model that still needs a value.{hint}")
    if missing := [name for name in names if name not in given]:
        raise InputError(f"This needs a value for {', '.join(missing)} (--set {missing[0]}=VALUE).")
    return [np.asarray(given[name], float) for name in names]


def sample_counts(samples: ArrayLike) -> np.ndarray:
    counts = np.asarray(samples, float)
    if not np.all((counts >= 1) & (counts <= MAX_SAMPLES) & (counts == np.rint(counts))):
        raise InputError(
            f"The number of samples must be a whole number from 1 to {MAX_SAMPLES:g}, not {samples}."
        )
    return counts
