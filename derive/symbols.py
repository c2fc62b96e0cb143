"""The symbols that every layer shares."""

import sympy as sp

#: The argument of a generator or weight. Expectations are taken over it, too.
t = sp.Symbol("t", positive=True)
#: The dimension.
N = sp.Symbol("N", positive=True, integer=True)
#: The number of samples.
M = sp.Symbol("M", positive=True, integer=True)
#: How users write the random squared distance and g'/g at it, in an expectation.
Q = sp.Symbol("Q", positive=True)
psi = sp.Symbol("psi", real=True)


def parameter(name: str) -> sp.Symbol:
    """A parameter with the default assumption, that it is positive."""
    return sp.Symbol(name, positive=True)


def half_dimension(dim: sp.Expr | int, is_complex: bool) -> sp.Expr:
    """h, half the real dimension: N/2 for real data and N for complex. Q has density ∝ q^(h-1) g(q)."""
    return sp.Integer(1) * dim if is_complex else sp.Rational(1, 2) * dim


class GammaDraw(sp.Function):
    """GammaDraw(shape, tag): a unit-scale gamma variate in a sampler. Different tags are independent."""

    is_positive = True
    is_number = False


class UniformDraw(sp.Function):
    """UniformDraw(tag): a uniform variate on (0, 1) in a sampler. Different tags are independent."""

    is_positive = True
    is_number = False
