"""Where a claim is tried: ordinary points, far ones, each side of every switch, and simple ones."""

import random
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations, cycle, islice, product

import sympy as sp

from ellipsym.derive.algebra.domain import Domain, Point, holds
from ellipsym.derive.symbols import N

#: Each is (range of the parameters, dimensions).
SMALL = ((0.4, 0.9), (1,))
WIDE = ((0.1, 40.0), (1, 2, 3, 8, 13, 30))
EXTREME = ((1e-3, 1e4), (1, 2, 4, 5, 9, 16, 37, 100, 333, 1000))
_SIMPLE_VALUES = tuple(map(sp.Rational, (1, 2, 3, 0.5, 4, 5, 10, 0.25, -0.5, -1, -2, 30)))
_SIMPLE_DIMS = tuple(map(sp.Integer, (2, 1, 3, 4, 5, 8)))


def admits(domain: Domain, point: Point) -> bool:
    signs_hold = all(value > 0 for symbol, value in point.items() if symbol.is_positive)
    are_whole = all(value.is_integer for symbol, value in point.items() if symbol.is_integer)
    return signs_hold and are_whole and all(holds(condition, point) for condition in domain.conditions)


def spread(domain: Domain, reach: tuple[tuple[float, float], tuple[int, ...]], count: int) -> list[Point]:
    """Seeded points far beyond the typical ranges, with each dimension in turn where it is admitted."""
    span, dims = reach
    wide = replace(domain, typical=tuple((symbol, span) for symbol in domain.symbols))
    points = wide.points(count, seed=count)
    return [_moved(domain, point, dim) for point, dim in zip(points, cycle(dims))]


def _moved(domain: Domain, point: Point, dim: int) -> Point:
    moved = point | {N: sp.Integer(dim)}
    return moved if N in point and admits(domain, moved) else point


def at_dim(domain: Domain, dim: int) -> Domain:
    return domain.given([sp.Ge(N, dim, evaluate=False), sp.Le(N, dim, evaluate=False)])


def where(domain: Domain, condition: sp.Basic) -> list[Point]:
    """A point of the domain that meets `condition`, if one is found. It may be an equation."""
    if not isinstance(condition, sp.Eq):
        return [] if domain.implies(negated(condition)) else domain.given([condition]).points(1)
    for point in islice(domain.draws(), 30):
        for symbol in sorted(condition.free_symbols, key=lambda s: (bool(s.is_integer), s.name)):
            gap = (condition.lhs - condition.rhs).xreplace({s: v for s, v in point.items() if s != symbol})
            slope = gap.diff(symbol)
            root = -gap.subs(symbol, 0) / slope
            if slope.is_Rational and root.is_Rational and admits(domain, point | {symbol: root}):
                return [point | {symbol: root}]
    return []


def negated(condition: sp.Basic) -> sp.Basic:
    if isinstance(condition, sp.And | sp.Or):
        return (sp.Or if isinstance(condition, sp.And) else sp.And)(*map(negated, condition.args))
    return condition.negated


def around_switches(domain: Domain, formulas: Iterable[sp.Expr]) -> list[Point]:
    """Points on each side of the tests in piecewise formulas, however narrow a branch is."""
    both = sp.Tuple(*formulas)
    tests = set(both.atoms(sp.Rel))
    tests |= {sp.Gt(part.args[0], 0, evaluate=False) for part in both.atoms(sp.Abs, sp.sign, sp.Heaviside)}
    tests |= {sp.Gt(part.args[0], 1, evaluate=False) for part in both.atoms(sp.floor, sp.ceiling)}
    for part in both.atoms(sp.Min, sp.Max):
        tests |= {sp.Gt(*pair, evaluate=False) for pair in combinations(part.args, 2)}
    tests |= both.atoms(sp.And)
    own = [
        test for test in sp.ordered(tests) if test.free_symbols and test.free_symbols <= set(domain.symbols)
    ]
    return [point for test in own for side in (test, negated(test)) for point in where(domain, side)]


def simple(domain: Domain) -> Iterator[Point]:
    """Points of small round numbers, the simplest first."""
    choices = [_SIMPLE_DIMS if symbol.is_integer else _SIMPLE_VALUES for symbol in domain.symbols]
    if len(choices) <= 3:
        ranks = list(product(*(range(len(values)) for values in choices)))
    else:
        rng = random.Random(0)
        ranks = list({tuple(rng.randrange(1 + n % 6) for _ in choices) for n in range(1000)})
    for rank in sorted(ranks, key=lambda rank: (sum(rank), rank)):
        point = {symbol: values[n] for symbol, values, n in zip(domain.symbols, choices, rank, strict=True)}
        if admits(domain, point):
            yield point
