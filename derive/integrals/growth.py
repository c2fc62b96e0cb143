"""The leading behaviour of a formula as x → ∞, with its parameters left symbolic."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce

import sympy as sp

from ellipsym.derive.algebra.domain import Domain, UndecidedError
from ellipsym.derive.algebra.evaluate import evaluate
from ellipsym.derive.algebra.functions import gamma, mixture, power, substitute, tau

x = sp.Dummy("x", positive=True)
MOST_CANCELLATIONS = 3
HALF = sp.S.Half
WAVE = sp.AccumBounds(-1, 1)


class Unknown(sp.Dummy):
    """A constant of which at most the sign is known. A verdict that depends on one is no verdict."""


#: A mixture with a light texture decays as exp(-x^rate), or at least faster than any power.
MIXTURE_RATE = Unknown(positive=True)


class larger(sp.Function):
    """The larger of two exponents, where the parameters decide which."""

    is_real = True


@dataclass(frozen=True)
class Growth:
    """coefficient · exp(exponent) · x^power · log(x)^log_power. An oscillating coefficient is an interval."""

    coefficient: sp.Expr
    power: sp.Expr = sp.S.Zero
    log_power: sp.Expr = sp.S.Zero
    exponent: sp.Expr = sp.S.Zero

    def __mul__(self, other: "Growth") -> "Growth":
        return Growth(
            self.coefficient * other.coefficient,
            self.power + other.power,
            self.log_power + other.log_power,
            self.exponent + other.exponent,
        )

    def scale(self) -> sp.Expr:
        return sp.exp(self.exponent) * x**self.power * sp.log(x) ** self.log_power


def _besselk_near_zero(order: sp.Expr, z: sp.Expr) -> sp.Expr:
    return -sp.log(z) if order.is_zero else gamma(abs(order)) / 2 * power(z / 2, -abs(order))


def _upper_gamma_near_zero(a: sp.Expr, z: sp.Expr) -> sp.Expr:
    if a.is_zero:
        return -sp.log(z)
    return gamma(a) if a.is_positive else Unknown(positive=True) * power(z, (a - abs(a)) / 2)


def _bessel_near_zero(order: sp.Expr, z: sp.Expr) -> sp.Expr:
    order = abs(order) if order.is_integer else order
    return power(z / 2, order) / gamma(order + 1)


Leading = Callable[..., sp.Expr]
#: A function's leading term as its last argument tends to 0, and to +∞ (DLMF 5.11, 7.12, 8.11, 10.7, 10.30).
LEADING_TERMS: dict[str, tuple[Leading, Leading]] = {
    "besselk": (_besselk_near_zero, lambda _, z: sp.sqrt(sp.pi / 2) * sp.exp(-z) * power(z, -HALF)),
    "besseli": (_bessel_near_zero, lambda _, z: sp.exp(z) * power(2 * sp.pi * z, -HALF)),
    "besselj": (_bessel_near_zero, lambda _, z: sp.cos(x) * power(z * sp.pi / 2, -HALF)),
    "erf": (lambda z: 2 * z / sp.sqrt(sp.pi), lambda z: sp.S.One),
    "erfc": (lambda z: sp.S.One, lambda z: sp.exp(-(z**2)) / (z * sp.sqrt(sp.pi))),
    "lowergamma": (lambda a, z: power(z, a) / a, lambda a, z: gamma(a)),
    "uppergamma": (_upper_gamma_near_zero, lambda a, z: power(z, a - 1) * sp.exp(-z)),
    "expint": (lambda n, z: power(z, n - 1) * _upper_gamma_near_zero(1 - n, z), lambda _, z: sp.exp(-z) / z),
    "gamma": (lambda z: 1 / z, lambda z: sp.sqrt(2 * sp.pi / z) * sp.exp(z * sp.log(z) - z)),
    "polygamma": (
        lambda n, z: (-1) ** (n + 1) * gamma(n + 1) / z ** (n + 1),
        lambda n, z: (-1) ** (n + 1) * gamma(n) / z**n if n else sp.log(z),
    ),
    "hyperu": (
        lambda a, b, z: Unknown(positive=True) * _upper_gamma_near_zero(1 - b, z),
        lambda a, b, z: power(z, -a),
    ),
    "atan": (lambda z: z, lambda z: sp.pi / 2),
    "asinh": (lambda z: z, sp.log),
    "sinh": (lambda z: z, lambda z: sp.exp(z) / 2),
    "cosh": (lambda z: sp.S.One, lambda z: sp.exp(z) / 2),
    "tanh": (lambda z: z, lambda z: sp.S.One),
    "coth": (lambda z: 1 / z, lambda z: sp.S.One),
    "sech": (lambda z: sp.S.One, lambda z: 2 * sp.exp(-z)),
    "csch": (lambda z: 1 / z, lambda z: 2 * sp.exp(-z)),
    "sin": (lambda z: z, lambda z: WAVE),
    "cos": (lambda z: sp.S.One, lambda z: WAVE),
}


class Analysis:
    """Leading terms over a domain. What the domain leaves open raises UndecidedError."""

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self._cancellations = 0

    def sign(self, expr: sp.Expr) -> int | None:
        if isinstance(expr, sp.AccumBounds):
            ends = {self.domain.sign(expr.min), self.domain.sign(expr.max)}
            return ends.pop() if len(ends) == 1 else None
        return None if expr.has(sp.AccumBounds) else self.domain.sign(expr)

    def of(self, expr: sp.Expr) -> Growth:
        if not expr.has(x):
            return Growth(expr)
        if expr == x:
            return Growth(sp.S.One, sp.S.One)
        if expr.is_Mul:
            return self._settled(reduce(Growth.__mul__, map(self.of, expr.args)))
        if expr.is_Add:
            return self._sum(expr)
        if isinstance(expr, sp.exp):
            return self._settled(Growth(sp.S.One, exponent=expr.args[0]))
        if expr.is_Pow:
            if expr.exp.has(x):
                return self._settled(Growth(sp.S.One, exponent=expr.exp * sp.log(expr.base)))
            return self._raised(self.of(expr.base), expr.exp)
        if isinstance(expr, sp.log):
            return self._logarithm(expr.args[0])
        if isinstance(expr, sp.Abs):
            inner = self.of(expr.args[0])
            return replace(inner, coefficient=abs(inner.coefficient))
        if isinstance(expr, larger):
            return self._larger(*map(self.of, expr.args))
        if isinstance(expr, mixture):
            return self._mixture(*expr.args)
        return self._function(expr)

    def direction(self, growth: Growth) -> int | None:
        """1 if the size tends to ∞, -1 if to 0, and 0 if neither."""
        if growth.coefficient == 0:
            return -1
        if growth.exponent != 0:
            return self.sign(self.of(growth.exponent).coefficient)
        sign = self.sign(growth.power)
        return self.sign(growth.log_power) if sign == 0 else sign

    def _settled(self, growth: Growth) -> Growth:
        """Move the parts of the exponent that are bounded or logarithmic into the coefficient and power."""
        result, fast = replace(growth, exponent=sp.S.Zero), []
        for term in sp.Add.make_args(sp.expand_mul(growth.exponent, deep=False)):
            if slow := self._slow_exponential(term):
                result *= slow
            else:
                fast.append(term)
        if len(fast) > 1 and (slow := self._slow_exponential(sp.Add(*fast))):
            return result * slow
        return replace(result, exponent=sp.Add(*fast))

    def _slow_exponential(self, term: sp.Expr) -> Growth | None:
        factor, function = term.as_independent(x, as_Add=False)
        if isinstance(function, sp.log):
            return self._raised(self.of(function.args[0]), factor)
        growth = self.of(term)
        direction = self.direction(growth)
        if direction in (0, -1):
            return Growth(sp.exp(growth.coefficient) if direction == 0 else sp.S.One)
        if direction is None:
            raise UndecidedError
        if growth.exponent == 0 and self.sign(growth.power) == 0 and self.sign(growth.log_power - 1) != 1:
            # About c log x: a power of x, times something slower of which nothing more is known.
            degree = growth.coefficient if growth.log_power == 1 else sp.S.Zero
            return Growth(Unknown(positive=True), degree, Unknown(real=True))
        return None

    def _raised(self, base: Growth, exponent: sp.Expr) -> Growth:
        coefficient = base.coefficient
        if coefficient.has(sp.AccumBounds):
            if self.sign(coefficient) == 1:
                coefficient = Unknown(positive=True)
            elif self.sign(exponent) != 1:
                raise UndecidedError
            else:
                coefficient = WAVE if exponent.is_odd else sp.AccumBounds(0, 1)
        else:
            coefficient = power(coefficient, exponent)
        return Growth(coefficient, base.power * exponent, base.log_power * exponent, base.exponent * exponent)

    def _sum(self, expr: sp.Expr) -> Growth:
        leaders: list[Growth] = []
        outermost = not self._cancellations
        for term in map(self.of, expr.args):
            orders = [self.direction(self._settled(self._ratio(term, leader))) for leader in leaders]
            if 0 in orders:
                tied = leaders[place := orders.index(0)]
                share = self._settled(self._ratio(term, tied)).coefficient * term.coefficient
                leaders[place] = replace(tied, coefficient=tied.coefficient + share)
            elif -1 not in orders:
                leaders = [*(old for old, order in zip(leaders, orders, strict=True) if order is None), term]
        for leader in leaders:
            if self._vanishes(leader.coefficient):
                try:
                    return self._after_cancellation(expr, leader)
                except UndecidedError:
                    if outermost:
                        return self._by_series(expr)
                    raise
        return reduce(self._whichever_leads, leaders)

    def _vanishes(self, coefficient: sp.Expr) -> bool:
        if not coefficient.is_Add or coefficient.has(sp.AccumBounds):
            return coefficient == 0
        sign = self.sign(coefficient)
        if sign is None and coefficient.has(Unknown):
            raise UndecidedError
        if sign is None:
            points = self.domain.including(coefficient.free_symbols).points(1)
            return any(evaluate(coefficient, point) == 0 for point in points)
        return sign == 0

    @staticmethod
    def _ratio(first: Growth, second: Growth) -> Growth:
        powers, logs = sp.expand(first.power - second.power), sp.expand(first.log_power - second.log_power)
        return Growth(sp.S.One, powers, logs, first.exponent - second.exponent)

    def _whichever_leads(self, first: Growth, second: Growth) -> Growth:
        coefficient = self._common_sign(first, second)
        if first.exponent != second.exponent:
            exponent = larger(*sorted((first.exponent, second.exponent), key=sp.default_sort_key))
            return Growth(coefficient, Unknown(real=True), exponent=exponent)
        highest = (first.power + second.power + abs(sp.expand(first.power - second.power))) / 2
        logs = first.log_power if first.log_power == second.log_power else Unknown(real=True)
        return Growth(coefficient, highest, logs, first.exponent)

    def _common_sign(self, first: Growth, second: Growth) -> sp.Expr:
        sign = self.sign(first.coefficient)
        return (
            sign * Unknown(positive=True)
            if sign and sign == self.sign(second.coefficient)
            else Unknown(real=True)
        )

    def _larger(self, first: Growth, second: Growth) -> Growth:
        if self.direction(self._ratio(first, second)) == 0:
            a, b = first.coefficient, second.coefficient
            return replace(
                first,
                coefficient=self._common_sign(first, second)
                if self.sign(a * b) == 1
                else (a + b + abs(a - b)) / 2,
            )
        if (
            self.sign(first.coefficient) == self.sign(second.coefficient)
            and self.direction(first) == self.direction(second) == 1
        ):
            return Growth(self._common_sign(first, second), Unknown(positive=True))
        raise UndecidedError

    def _after_cancellation(self, expr: sp.Expr, cancelled: Growth) -> Growth:
        """l'Hôpital's rule: the sum over its cancelled scale tends to 0, so is -∫ of its slope."""
        self._cancellations += 1
        if self._cancellations > MOST_CANCELLATIONS:
            raise UndecidedError
        scale = cancelled.scale()
        derivative = sp.expand_mul(sp.Add(*((term / scale).diff(x) for term in expr.args)))
        slope = self.of(derivative)
        self._cancellations -= 1
        if slope.exponent != 0:
            rest = slope * self._raised(self.of(slope.exponent.diff(x)), sp.S.NegativeOne)
        elif self.sign(slope.power + 1) == -1:
            rest = slope * Growth(1 / (slope.power + 1), sp.S.One)
        else:
            raise UndecidedError
        return rest * replace(cancelled, coefficient=sp.S.One)

    def _by_series(self, expr: sp.Expr) -> Growth:
        """SymPy's series, for a sum that goes on cancelling under l'Hôpital's rule."""
        self._cancellations, small = 0, sp.Dummy(positive=True)
        try:
            coefficient, degree = substitute(expr, {x: 1 / small}).leadterm(small)
        except (sp.PoleError, ValueError, NotImplementedError) as error:
            raise UndecidedError from error
        if coefficient == 0 or coefficient.has(small, sp.zoo, sp.oo, sp.nan):
            raise UndecidedError
        return Growth(coefficient, -degree)

    def _logarithm(self, argument: sp.Expr) -> Growth:
        inner = self.of(argument)
        if inner.exponent != 0:
            return self.of(inner.exponent)
        if self.sign(inner.power) != 0:
            return Growth(inner.power, log_power=sp.S.One)
        if inner.log_power != 0 or inner.coefficient.has(Unknown):
            raise UndecidedError
        return (
            self.of(argument - 1)
            if self._vanishes(inner.coefficient - 1)
            else Growth(sp.log(inner.coefficient))
        )

    def _function(self, expr: sp.Expr) -> Growth:
        *orders, z = expr.args
        if type(expr).__name__ not in LEADING_TERMS or any(order.has(x) for order in orders):
            raise UndecidedError
        near_zero, far_out = LEADING_TERMS[type(expr).__name__]
        inner = self.of(z)
        direction = self.direction(inner)
        if direction == -1:
            return self.of(near_zero(*orders, z))
        if direction == 0 and not inner.coefficient.has(Unknown, sp.AccumBounds):
            value = expr.func(*orders, inner.coefficient)
            if value.is_finite is False:
                raise UndecidedError
            return (
                self._after_cancellation(sp.Add(expr, 0, evaluate=False), Growth(value))
                if value == 0
                else Growth(value)
            )
        if direction == 1 and self.sign(inner.coefficient) == 1:
            return self.of(far_out(*orders, z))
        if direction == 1 and self.sign(inner.coefficient) == -1 and isinstance(expr, sp.erfc):
            return Growth(sp.S(2))
        raise UndecidedError

    def _mixture(self, order: sp.Expr, z: sp.Expr, density: sp.Expr, upper: sp.Expr) -> Growth:
        """A Gaussian scale mixture takes its power law at each end from the texture's at the same end."""
        direction = self.direction(self.of(z))
        if direction == 0:
            return Growth(Unknown(positive=True))
        if direction is None:
            raise UndecidedError
        texture = self.of(substitute(tau ** (1 - order) * density, {tau: x**direction}))
        if direction == 1 and (upper.is_finite or texture.exponent != 0):
            exponent = -z / upper if upper.is_finite else -(x**MIXTURE_RATE)
            return Growth(Unknown(positive=True), Unknown(real=True), exponent=exponent)
        if texture.exponent != 0:
            return Growth(Unknown(positive=True))
        degree = texture.power if direction == 1 else (texture.power + abs(texture.power)) / 2
        sign = self.sign(texture.power)
        logs = {1: texture.log_power, 0: texture.log_power + 1, -1: sp.S.Zero, None: Unknown(real=True)}[sign]
        logs = texture.log_power if direction == 1 else logs
        return Growth(Unknown(positive=True), degree * abs(self.of(z).power), logs)
