"""The named generators. A family declares g, its domain and perhaps a sampler; the engine does the rest."""

from collections.abc import Callable
from dataclasses import dataclass

import sympy as sp

from ellipsym.derive.algebra.functions import lowergamma
from ellipsym.derive.symbols import GammaDraw, N, UniformDraw, t


@dataclass(frozen=True)
class Parameter:
    """A parameter, the range to plot or search it over, and its limits if not just the symbol's own."""

    symbol: sp.Symbol
    typical: tuple[float, float]
    above: int | None = None
    below: int | None = None


@dataclass(frozen=True)
class Family:
    """`g` and `sampler` take h and d = N/h, which is 2 for real data and 1 for complex."""

    name: str
    title: str
    g: Callable[[sp.Expr, sp.Expr], sp.Expr]
    parameters: tuple[Parameter, ...] = ()
    sampler: Callable[[sp.Expr, sp.Expr], sp.Expr] | None = None
    #: The parameter that only rescales t, and so may be left unset when a power is given.
    scale: str | None = None
    upper: sp.Expr = sp.oo
    aliases: tuple[str, ...] = ()


lam, eta, s, b, a, r, c, k, nu, theta = sp.symbols("lambda eta s b a r c k nu theta", positive=True)
chi, omega, epsilon = sp.symbols("chi omega epsilon", positive=True)
edge_power, p = sp.symbols("k p", real=True)
SCALES = (0.25, 4.0)
HALF = sp.S.Half


def _gamma(shape: sp.Expr, tag: int = 0) -> sp.Expr:
    return GammaDraw(shape, tag)


def _gamma_mixture(shape: sp.Expr, scale: sp.Expr) -> Callable[[sp.Expr, sp.Expr], sp.Expr]:
    return lambda h, d: t ** ((shape - h) / 2) * sp.besselk(shape - h, 2 * sp.sqrt(t / (d * scale)))


def _hyperbolic(index: sp.Expr) -> Callable[[sp.Expr, sp.Expr], sp.Expr]:
    """The texture has density ∝ τ^(index-1) exp(-(χ/τ + ωτ)/2)."""

    def g(h: sp.Expr, d: sp.Expr) -> sp.Expr:
        spread = chi + 2 * t / d
        return spread ** ((index - h) / 2) * sp.besselk(index - h, sp.sqrt(omega) * sp.sqrt(spread))

    return g


_FAMILIES = (
    Family(
        "gaussian",
        "Gaussian",
        lambda h, d: sp.exp(-t / d),
        sampler=lambda h, d: d * _gamma(h),
        aliases=("normal",),
    ),
    Family(
        "student",
        "Student",
        lambda h, d: (lam / eta + t) ** (-(lam + N) / d),
        (Parameter(lam, (2.1, 20.1)), Parameter(eta, SCALES)),
        lambda h, d: lam / eta * _gamma(h) / _gamma(lam / d, 1),
        scale="eta",
        aliases=("studentt",),
    ),
    Family(
        "cauchy",
        "Cauchy",
        lambda h, d: (d / 2 + t) ** (-h - HALF),
        sampler=lambda h, d: d / 2 * _gamma(h) / _gamma(HALF, 1),
    ),
    Family(
        "gg",
        "generalized Gaussian",
        lambda h, d: sp.exp(-(t**s) / (d * b)),
        (Parameter(s, (0.3, 2.0)), Parameter(b, SCALES)),
        lambda h, d: (d * b * _gamma(h / s)) ** (1 / s),
        scale="b",
    ),
    Family(
        "kotz",
        "Kotz",
        lambda h, d: t ** (a - 1) * sp.exp(-r * t**s),
        (Parameter(a, (1.0, 5.0)), Parameter(r, SCALES), Parameter(s, (0.3, 2.0))),
        lambda h, d: (_gamma((h + a - 1) / s) / r) ** (1 / s),
        scale="r",
    ),
    Family(
        "weibull",
        "Weibull",
        lambda h, d: t ** (s - 1) * sp.exp(-(t**s) / (d * b)),
        (Parameter(s, (0.6, 2.5)), Parameter(b, SCALES)),
        lambda h, d: (d * b * _gamma((h + s - 1) / s)) ** (1 / s),
        scale="b",
        aliases=("w",),
    ),
    Family(
        "pearson2",
        "Pearson type II",
        lambda h, d: (1 - t) ** edge_power,
        (Parameter(edge_power, (1.5, 10.0), above=-1),),
        lambda h, d: _gamma(h) / (_gamma(h) + _gamma(edge_power + 1, 1)),
        upper=sp.S.One,
        aliases=("pearsonii",),
    ),
    Family(
        "pearson7",
        "Pearson type VII",
        lambda h, d: (1 + t / c) ** -k,
        (Parameter(k, (2.0, 20.0)), Parameter(c, SCALES)),
        lambda h, d: c * _gamma(h) / _gamma(k - h, 1),
        scale="c",
        aliases=("pearsonvii",),
    ),
    Family(
        "gt",
        "generalized t",
        lambda h, d: (1 + t**s / c) ** -k,
        (Parameter(k, (2.0, 20.0)), Parameter(s, (0.5, 2.5)), Parameter(c, SCALES)),
        lambda h, d: (c * _gamma(h / s) / _gamma(k - h / s, 1)) ** (1 / s),
        scale="c",
    ),
    Family("logistic", "logistic", lambda h, d: sp.exp(-t) / (1 + sp.exp(-t)) ** 2),
    Family(
        "k",
        "K",
        _gamma_mixture(nu, theta),
        (Parameter(nu, (1.2, 12.0)), Parameter(theta, SCALES)),
        lambda h, d: d * theta * _gamma(h) * _gamma(nu, 1),
        scale="theta",
    ),
    Family(
        "laplace",
        "Laplace",
        _gamma_mixture(sp.S.One, sp.S.One),
        sampler=lambda h, d: d * _gamma(h) * _gamma(sp.S.One, 1),
    ),
    Family(
        "gh",
        "generalized hyperbolic",
        _hyperbolic(p),
        (Parameter(p, (-3.0, 3.0)), Parameter(chi, SCALES), Parameter(omega, SCALES)),
    ),
    Family(
        "nig",
        "normal inverse Gaussian",
        _hyperbolic(-HALF),
        (Parameter(chi, SCALES), Parameter(omega, SCALES)),
    ),
    Family(
        "contaminated",
        "contaminated normal",
        lambda h, d: (1 - epsilon) * sp.exp(-t / d) + epsilon * c**-h * sp.exp(-t / (d * c)),
        (Parameter(epsilon, (0.01, 0.4), below=1), Parameter(c, (2.0, 25.0))),
        lambda h, d: d * _gamma(h) * sp.Piecewise((c, UniformDraw(1) < epsilon), (1, True)),
    ),
    Family(
        "slash",
        "slash",
        lambda h, d: t ** (-h - nu / 2) * lowergamma(h + nu / 2, t / d),
        (Parameter(nu, (1.0, 12.0)),),
        lambda h, d: d * _gamma(h) * UniformDraw(1) ** (-2 / nu),
    ),
)
FAMILIES = {family.name: family for family in _FAMILIES}


def find_family(name: str) -> Family | None:
    """The family with this name, alias or title, whatever its case, hyphens and spaces."""

    def key(text: str) -> str:
        return "".join(text.lower().replace("ised", "ized").replace("_", " ").replace("-", " ").split())

    return next((f for f in _FAMILIES if key(name) in map(key, (f.name, f.title, *f.aliases))), None)
