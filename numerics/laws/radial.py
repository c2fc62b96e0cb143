"""The law of the squared distance Q, in floats."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike
from scipy.special import expit, logit, xlogy

from ellipsym.derive.models.model import Model
from ellipsym.derive.symbols import GammaDraw, UniformDraw
from ellipsym.numerics.floats import panels
from ellipsym.numerics.floats.axis import END
from ellipsym.numerics.floats.gateway import lambdify
from ellipsym.numerics.laws.radial_density import RadialFamily
from ellipsym.numerics.laws.radial_table import RadialTable

#: Past this logit, t holds too few digits of its gap to the upper end for a function of t to be smooth.
RESOLVED_LOGIT = 16.0
#: A gamma variate of smaller shape can underflow, though the root of it that a sampler takes would not.
SMALL_SHAPE = 0.1

Size = int | tuple[int, ...]
Sampler = Callable[[np.random.Generator, Size], np.ndarray]


class RadialLaw:
    """The law of Q, with density ∝ q^(h-1) g(q), for a model with no free symbol.

    Methods are named as in scipy.stats. Probabilities keep their relative accuracy in both tails.
    """

    def __init__(self, model: Model) -> None:
        model.require_numeric()
        self.model = model

    def __reduce__(self) -> tuple[type, tuple[Model]]:
        return RadialLaw, (self.model,)

    def log_generator(self, q: ArrayLike) -> np.ndarray:
        """log(c g(q)): the log-density of a sample at squared distance q, under unit scatter."""
        density = self._table.density
        return density.log_kernel(q) + density.log_normaliser(self._table.log_mass)

    def logpdf(self, q: ArrayLike) -> np.ndarray:
        log_kernel = self._table.density.log_kernel(q)
        with np.errstate(invalid="ignore"):
            logs = xlogy(float(self.model.h) - 1, q) + log_kernel - self._table.log_mass
        return np.where(np.isneginf(log_kernel), -np.inf, logs)[()]

    def pdf(self, q: ArrayLike) -> np.ndarray:
        return np.exp(self.logpdf(q))

    def cdf(self, q: ArrayLike) -> np.ndarray:
        return expit(self._log_odds(q))

    def sf(self, q: ArrayLike) -> np.ndarray:
        return expit(-self._log_odds(q))

    def ppf(self, probability: ArrayLike) -> np.ndarray:
        return self._quantile(logit(np.asarray(probability, float)))

    def isf(self, probability: ArrayLike) -> np.ndarray:
        return self._quantile(-logit(np.asarray(probability, float)))

    def draw(self, rng: np.random.Generator, size: Size, gamma_h: np.ndarray | None = None) -> np.ndarray:
        """Draws by the family's exact sampler, or else by inversion.

        `gamma_h` holds unit gamma variates of shape h, which spare a sampler that needs them the drawing.
        """
        if self.model.sampler is not None:
            combine, samplers, place_of_h = self._exact_sampler
            given = None if gamma_h is None else place_of_h
            return combine(*(gamma_h if k == given else draw(rng, size) for k, draw in enumerate(samplers)))
        log_odds = rng.logistic(size=size)
        return self._table.density.from_axis(self._table.fast_position(log_odds.ravel())).reshape(size)

    def expect(self, function: Callable[[np.ndarray], np.ndarray], breaks: Sequence[float] = ()) -> float:
        """E{function(Q)}, or ±inf or nan if it diverges at an end. `breaks` are where it jumps or bends."""
        table = self._table

        def values(x: np.ndarray) -> np.ndarray:
            return function(table.density.from_axis(x)) + np.zeros(x.shape)

        def integrand(x: np.ndarray) -> np.ndarray:
            value, log_pdf = values(x), table.log_pdf(x)
            return np.where(np.isneginf(log_pdf), 0, np.sign(value) * np.exp(np.log(np.abs(value)) + log_pdf))

        def log_envelope(x: np.ndarray) -> np.ndarray:
            # The 1 smooths the function's zeros, which would look like bends.
            return table.log_pdf(x) + np.log(np.hypot(1, values(x)))

        with np.errstate(all="ignore"):
            edges = np.union1d(table.edges, np.clip(table.density.to_axis(breaks), -END, END))
            edges = edges[
                np.isfinite(values(edges)) & (np.isinf(table.density.upper) | (edges <= RESOLVED_LOGIT))
            ]
            edges = panels.resolve(log_envelope, edges).edges
            points, weights = panels.nodes(edges[:-1], edges[1:])
            total = np.sum(integrand(points) * weights)
            for probes in (edges[0] + np.arange(2), edges[-1] - np.arange(2)):
                outer, inner = integrand(probes)
                if abs(outer) > 1e-17 * abs(total):
                    rate = np.log(abs(inner / outer))
                    total += outer / rate if rate > 1e-6 else outer * np.inf
        return float(total)

    def _log_odds(self, q: ArrayLike) -> np.ndarray:
        x = self._table.density.to_axis(q)
        return self._table.log_odds(x.ravel()).reshape(x.shape)

    def _quantile(self, log_odds: np.ndarray) -> np.ndarray:
        return self._table.density.from_axis(self._table.position(log_odds.ravel()).reshape(log_odds.shape))

    @cached_property
    def _table(self) -> RadialTable:
        return RadialTable(RadialFamily(self.model).at())

    @cached_property
    def _exact_sampler(self) -> tuple[Callable[..., np.ndarray], Sequence[Sampler], int | None]:
        """Q as a function of variates, their samplers, and the place of one that is gamma with shape h."""
        formula: sp.Expr = self.model.sampler
        variates = sorted(formula.atoms(GammaDraw, UniformDraw), key=sp.default_sort_key)
        symbols = [sp.Dummy(real=True) for _ in variates]
        stand_ins, samplers = zip(*map(_variate, variates, symbols), strict=True)
        combine = lambdify(symbols, formula.xreplace(dict(zip(variates, stand_ins, strict=True))))
        shapes = [variate.args[0] if isinstance(variate, GammaDraw) else None for variate in variates]
        return combine, samplers, shapes.index(self.model.h) if self.model.h in shapes else None


def _variate(variate: sp.Expr, symbol: sp.Symbol) -> tuple[sp.Expr, Sampler]:
    """The variate in terms of `symbol`, and a sampler of that symbol."""
    if isinstance(variate, UniformDraw):
        return symbol, lambda rng, size: 1 - rng.random(size)
    shape = float(variate.args[0])
    if shape >= SMALL_SHAPE:
        return symbol, lambda rng, size: rng.standard_gamma(shape, size)

    def logarithm(rng: np.random.Generator, size: Size) -> np.ndarray:
        return np.log(rng.standard_gamma(shape + 1, size)) - rng.standard_exponential(size) / shape

    return sp.exp(symbol), logarithm
