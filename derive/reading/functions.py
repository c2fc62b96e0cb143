"""The functions that a formula may call, and how LaTeX spells them."""

from collections.abc import Callable
from typing import NamedTuple

import sympy as sp

from ellipsym.derive.algebra.functions import hyperu


class Function(NamedTuple):
    """`signature` has a letter an argument: x any value, n an order, f a factorial's argument, l a list.

    SymPy multiplies out a numeric n or f, so their size is limited.
    """

    build: Callable[..., sp.Basic]
    signature: str = "x"
    optional: int = 0


_BY_SIGNATURE = {
    "x": "Abs sign floor ceiling re im conjugate sin cos tan cot sec csc asin acos atan acot sinh cosh tanh "
    "coth sech csch asinh acosh atanh acoth erf erfc erfi erfinv erfcinv Ei E1 li Si Ci Shi Chi LambertW "
    "airyai airybi elliptic_k elliptic_e",
    "f": "gamma loggamma digamma trigamma factorial factorial2 harmonic",
    "n": "dirichlet_eta",
    "xx": "atan2 besselj bessely besseli besselk",
    "nx": "lowergamma uppergamma expint polylog",
    "nf": "polygamma",
    "ff": "beta binomial",
    "xn": "RisingFactorial",
    "xnx": "lerchphi",
    "llx": "hyper meijerg",
    "xxxx": "betainc",
    "xxxxxx": "appellf1",
}
FUNCTIONS = {
    name: Function(getattr(sp, name), signature)
    for signature, names in _BY_SIGNATURE.items()
    for name in names.split()
}
FUNCTIONS |= {
    "log": Function(sp.log, "xx", optional=1),
    "log10": Function(lambda x: sp.log(x, 10)),
    "log2": Function(lambda x: sp.log(x, 2)),
    "log1p": Function(lambda x: sp.log(1 + x)),
    "Heaviside": Function(sp.Heaviside, "xx", optional=1),
    "zeta": Function(sp.zeta, "nf", optional=1),
    "betainc_regularized": Function(sp.functions.special.beta_functions.betainc_regularized, "xxxx"),
    "hyperu": Function(hyperu, "xxx"),
    "hyp0f1": Function(lambda b, z: sp.hyper([], [b], z), "xx"),
    "hyp1f1": Function(lambda a, b, z: sp.hyper([a], [b], z), "xxx"),
    "hyp2f1": Function(lambda a, b, c, z: sp.hyper([a, b], [c], z), "xxxx"),
    "Rational": Function(lambda p, q: p / q, "xx"),
    "chi2cdf": Function(lambda x, k: sp.lowergamma(k / 2, x / 2) / sp.gamma(k / 2), "xn"),
}

#: Calls that the builder makes itself, as they are powers, or take conditions or any number of arguments.
SPECIAL_FORMS = ("exp", "sqrt", "cbrt", "root", "pow", "Min", "Max", "Piecewise", "Integral", "diff")
LOGICAL_FORMS = ("And", "Or", "Eq", "Ne")

SPELLINGS = {
    "ln": "log",
    "abs": "Abs",
    "norm": "Abs",
    "sgn": "sign",
    "ceil": "ceiling",
    "min": "Min",
    "max": "Max",
    "Re": "re",
    "Im": "im",
    "conj": "conjugate",
    "Gamma": "gamma",
    "gammaln": "loggamma",
    "lgamma": "loggamma",
    "rf": "RisingFactorial",
    "heaviside": "Heaviside",
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
}

#: A letter and its number of arguments, where tables of integrals agree on the function meant.
LETTERS = {
    ("Gamma", 2): "uppergamma",
    ("gamma", 2): "lowergamma",
    ("B", 2): "beta",
    ("U", 3): "hyperu",
    ("Beta", 2): "beta",
    ("Psi", 1): "digamma",
    ("psi", 1): "digamma",
    ("eta_D", 1): "dirichlet_eta",
}
#: In LaTeX, a function whose first argument is its subscript.
SUBSCRIPTED = {"K": "besselk", "I": "besseli", "J": "besselj", "Y": "bessely", "E": "expint", "Li": "polylog"}
#: B(x; a, b) or B_x(a, b), and the same with I.
INCOMPLETE_BETAS = {"B": "betainc", "I": "betainc_regularized"}

CONSTANTS = {
    "pi": sp.pi,
    "oo": sp.oo,
    "inf": sp.oo,
    "infinity": sp.oo,
    "EulerGamma": sp.EulerGamma,
    "gamma_E": sp.EulerGamma,
    "EulerNumber": sp.E,
    "Catalan": sp.Catalan,
}
