"""Conditions as a paper states them, such as N + 4s > 2."""

from collections.abc import Iterable

import sympy as sp
from sympy.logic.boolalg import Boolean

from ellipsym.derive.algebra.domain import Domain


def positive(expr: sp.Expr, domain: Domain) -> Boolean:
    """The condition expr > 0, as true or false where the domain settles it."""
    expr = sp.expand_mul(expr)
    if (sign := domain.sign(expr)) is not None:
        return sp.S(sign == 1)
    for modulus in sorted(expr.atoms(sp.Abs), key=sp.count_ops, reverse=True):
        slope = domain.sign(expr.coeff(modulus))
        if slope:
            branches = [positive(expr.xreplace({modulus: s * modulus.args[0]}), domain) for s in (1, -1)]
            return sp.And(*branches) if slope < 0 else _either(branches, domain)
    if expr.is_rational_function():
        factors = [factor.as_base_exp() for factor in sp.Mul.make_args(sp.factor(expr))]
        expr = sp.expand(sp.Mul(*((domain.sign(base) or base) ** abs(power) for base, power in factors)))
    terms = sp.Add.make_args(expr)
    greater = sp.Add(*(term for term in terms if not term.could_extract_minus_sign()))
    lesser = greater - expr
    if greater.is_number:
        return sp.Lt(lesser, greater, evaluate=False)
    return sp.Gt(greater, lesser, evaluate=False)


def _either(branches: list[Boolean], domain: Domain) -> Boolean:
    first, second = branches
    if first is not sp.false and domain.given([first]).implies(second):
        return second
    if second is not sp.false and domain.given([second]).implies(first):
        return first
    return sp.Or(first, second)


def essential(conditions: Iterable[Boolean], domain: Domain) -> tuple[Boolean, ...]:
    """The conditions, less each that follows from the domain and the others."""
    kept = list(dict.fromkeys(part for condition in conditions for part in sp.And.make_args(condition)))
    if sp.false in kept:
        return (sp.false,)
    for condition in list(kept):
        if domain.given(other for other in kept if other != condition).implies(condition):
            kept.remove(condition)
    return tuple(kept)
