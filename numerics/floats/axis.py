"""The axis on which a density over (0, upper) is easy to integrate: log t, or the logit if bounded."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import expit
from sympy.codegen.cfunctions import log1p

#: The axis ends where exp(x) is about to leave a float's range.
END = 700.0
#: Where to look for a change of sign in a formula's switches.
SCAN = np.concatenate([np.arange(-END, -40), np.arange(-40, 40, 1 / 64), np.arange(40, END + 1)])


def to_axis(t: ArrayLike, upper: float) -> np.ndarray:
    t = np.clip(np.asarray(t, float), 0, upper)
    with np.errstate(divide="ignore"):
        return np.log(t) if np.isinf(upper) else np.log(t) - np.log(upper - t)


def from_axis(x: ArrayLike, upper: float) -> np.ndarray:
    with np.errstate(over="ignore"):
        return np.exp(x) if np.isinf(upper) else upper * expit(x)


def on_axis(log_f: sp.Expr, power: sp.Expr, t: sp.Symbol, upper: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """The logarithm of t^(power-1) f(t) dt/dx."""
    if upper is sp.oo:
        return power * x + log_f.xreplace({t: sp.exp(x)})
    below, above = 1 + sp.exp(-x), 1 + sp.exp(x)
    # Near the upper end, f is taken from the gap to it, which t itself would round away.
    gap = sp.Dummy("gap", positive=True)
    near_end = log_f.replace(log1p, lambda part: sp.log(1 + part))
    near_end = near_end.xreplace({t: upper - gap}).replace(
        lambda part: part.is_Add and part.has(gap) and part.is_polynomial(gap), sp.expand
    )
    halves = (log_f.xreplace({t: upper / below}), x < 0), (near_end.xreplace({gap: upper / above}), True)
    return power * (sp.log(upper) - sp.log(below)) - sp.log(above) + sp.Piecewise(*halves, evaluate=False)


def switches(f: sp.Expr, t: sp.Symbol) -> list[sp.Expr]:
    """Formulas in t at whose zeros f may jump, bend or peak."""
    found = {test.lhs - test.rhs for test in f.atoms(sp.Rel)}
    found |= {call.args[0] for call in f.atoms(sp.Abs, sp.sign, sp.Heaviside)}
    found |= {a - b for call in f.atoms(sp.Min, sp.Max) for a, b in combinations(call.args, 2)}
    found |= {power.base for power in f.atoms(sp.Pow) if not power.base.is_nonnegative}
    usable = (switch for switch in found if switch.has(t) and switch.free_symbols <= f.free_symbols)
    return sorted(usable, key=sp.default_sort_key)


def zeros(functions: Callable[[np.ndarray], np.ndarray], upper: float) -> list[float]:
    """The points of the axis at which any of `functions` of t, given along a last axis, changes sign."""

    def values(x: ArrayLike) -> np.ndarray:
        return functions(from_axis(x, upper))

    signs = np.sign(values(SCAN))
    cells, columns = np.nonzero((signs[:-1] * signs[1:] <= 0) & (signs[:-1] != signs[1:]))
    return [
        brentq(lambda x, j=column: values(x)[j], SCAN[cell], SCAN[cell + 1], xtol=1e-15)
        for cell, column in zip(cells, columns, strict=True)
    ]
