"""A family's free parameters as coordinates that an optimiser can move without leaving their domain."""

import numpy as np
import sympy as sp
from scipy.special import expit
from scipy.stats import qmc

from ellipsym.derive.domain import excess, is_inequality
from ellipsym.derive.errors import InputError
from ellipsym.derive.model import Model
from ellipsym.numerics.gateway import lambdify

#: Coordinates run to ±REACH: a parameter keeps from 0.001 to 1000 away from its one bound.
REACH = float(np.log(1000))
MAX_PARAMETERS = 6
STARTS_EACH = 6


class ParameterSpace:
    """Each parameter is bounded by the conditions that are linear in it, given the parameters before it."""

    def __init__(self, model: Model) -> None:
        self.symbols = list(model.parameters.values())
        if len(self.symbols) > MAX_PARAMETERS or any(symbol.is_integer for symbol in self.symbols):
            raise InputError(f"At most {MAX_PARAMETERS} parameters can be fitted, none of them an integer.")
        conditions = [condition for condition in model.domain.conditions if condition.free_symbols]
        self._admitted = lambdify(self.symbols, sp.Piecewise((1, sp.And(*conditions)), (0, True)))
        margins = [excess(condition).as_numer_denom() for condition in conditions if is_inequality(condition)]
        numerators = [numerator for numerator, denominator in margins if denominator.is_positive]
        self._lines = []
        for index, symbol in enumerate(self.symbols):
            own = [m for m in numerators if m.has(symbol) and not m.has(*self.symbols[index + 1 :])]
            own += [symbol] * bool(symbol.is_nonnegative)
            lines = [
                part
                for m in own
                if not m.diff(symbol).has(symbol)
                for part in (m.diff(symbol), m.subs(symbol, 0))
            ]
            self._lines.append(lambdify(self.symbols[:index], lines))

    def values(self, coordinates: np.ndarray) -> list[float]:
        values: list[float] = []
        for z, lines in zip(coordinates, self._lines, strict=True):
            slopes, intercepts = lines(*values).reshape(-1, 2).T
            low = (-intercepts[slopes > 0] / slopes[slopes > 0]).max(initial=-np.inf)
            high = (-intercepts[slopes < 0] / slopes[slopes < 0]).min(initial=np.inf)
            if np.isfinite(low) and np.isfinite(high):
                values.append(low + (high - low) * expit(z))
            elif np.isfinite(low) or np.isfinite(high):
                values.append(low + np.exp(z) if np.isfinite(low) else high - np.exp(z))
            else:
                values.append(np.sinh(z))
        return values

    def admits(self, values: list[float]) -> bool:
        return bool(self._admitted(*values))

    def starts(self) -> np.ndarray:
        """Evenly spread coordinates to begin a search from."""
        if not (count := len(self.symbols)):
            return np.zeros((1, 0))
        return 5.5 * qmc.Halton(count, scramble=False).random(STARTS_EACH * count + 1)[1:] - 2.5
