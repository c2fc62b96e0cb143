"""The value of a matrix formula at one point, in exact arithmetic.

Inside an expectation the entries are polynomials in the direction u, the radius √Q and stand-ins for
other functions of Q. Moments of u are then exact, and only the functions of Q need quadrature.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, ClassVar

import numpy as np
import sympy as sp
from sympy.polys.rings import PolyElement

from ellipsym.derive.algebra.functions import substitute
from ellipsym.derive.claims.entries import Entries, as_matrix, collapsed
from ellipsym.derive.claims.oracle import Oracle, UndefinedError
from ellipsym.derive.claims.specimen import RANDOM_NAMES, Specimen
from ellipsym.derive.claims.terms import ModelFunction, Named
from ellipsym.derive.errors import InputError, NoAnswerError
from ellipsym.derive.reading import matrices as ops
from ellipsym.derive.symbols import Q

MAX_ROWS = 150
MAX_POWER = 8


def matrix_value(expr: sp.Expr, specimen: Specimen, oracle: Oracle) -> np.ndarray:
    """`expr` as a two-dimensional array of exact SymPy numbers."""
    entries = Entries(len(specimen.direction), specimen.is_complex, oracle.digits)
    named = {name: entries.matrix(value) for name, value in specimen.matrices.items()}
    direction = [entries.number(part) for part in specimen.direction]
    scope = _Scope(entries, oracle, specimen, named, direction, entries.number(specimen.radius))
    return entries.each(PolyElement.as_expr, as_matrix(scope.value(expr)))


@dataclass
class _Scope:
    """`direction` and `radius` are numbers, or variables inside an expectation. `nudge` moves one matrix."""

    entries: Entries
    oracle: Oracle
    specimen: Specimen
    named: Mapping[str, np.ndarray]
    direction: Sequence[PolyElement]
    radius: PolyElement
    nudge: Mapping[str, np.ndarray] = field(default_factory=dict)
    seen: dict[sp.Basic, Any] = field(default_factory=dict, init=False)

    def value(self, expr: sp.Expr) -> Any:
        if expr not in self.seen:
            self.seen[expr] = collapsed(self._value(expr))
        return self.seen[expr]

    def matrix(self, expr: sp.Expr) -> np.ndarray:
        return as_matrix(self.value(expr))

    def _value(self, expr: sp.Expr) -> Any:
        if isinstance(expr, ops.MatrixName):
            return self.unmoved(expr.name) + self.nudge.get(expr.name, 0)
        if expr == Q or expr == sp.sqrt(Q):
            return self.radius**2 if expr == Q else self.radius
        if expr.is_Add:
            return self.sum(expr)
        if expr.is_Mul:
            return self.product(expr)
        if expr.is_Pow and expr.exp.is_Integer and 0 < expr.exp <= MAX_POWER:
            return self.power(expr.base, expr.exp)
        if isinstance(expr, ops.Operator) and not isinstance(expr, ModelFunction):
            return self.operations[type(expr)](self, *expr.args)
        return self.function(expr)

    def unmoved(self, name: str) -> np.ndarray:
        if name not in RANDOM_NAMES:
            return self.named[name]
        u = self.entries.vector(self.direction)
        return (
            u if name == "u" else self.named["mu"] + self.entries.matrix(self.specimen.root) @ u * self.radius
        )

    def sum(self, expr: sp.Add) -> Any:
        terms = [self.matrix(term) for term in expr.args]
        if len({term.shape for term in terms}) > 1:
            raise _misfit(expr, terms)
        return sum(terms[1:], terms[0])

    def product(self, expr: sp.Mul) -> Any:
        """Neighbours multiply as soon as they fit, so that a 1 × 1 product inside acts as a number."""
        number = self.entries.number(1)
        waiting: list[np.ndarray] = []
        for factor in map(self.value, expr.args):
            while isinstance(factor, np.ndarray) and waiting and waiting[-1].shape[1] == factor.shape[0]:
                factor = collapsed(waiting.pop() @ factor)
            if isinstance(factor, np.ndarray):
                waiting.append(factor)
            else:
                number *= factor
        if len(waiting) > 1:
            raise _misfit(expr, waiting)
        return waiting[0] * number if waiting else number

    def square(self, expr: sp.Expr) -> np.ndarray:
        matrix = self.matrix(expr)
        if matrix.shape[0] != matrix.shape[1]:
            raise InputError(f"{expr} must be square here, but it is {_size(matrix)}.")
        return matrix

    def number(self, expr: sp.Expr) -> PolyElement:
        if isinstance(value := self.value(expr), np.ndarray):
            raise InputError(f"{expr} must be a number here, but it is {_size(value)}.")
        return self.entries.on_sphere(value)

    def constant(self, expr: sp.Expr) -> sp.Rational:
        value = self.number(expr).as_expr()
        if not value.is_Rational:
            raise InputError(f"{expr} must be a real constant here.")
        return value

    def size(self, expr: sp.Expr, squared: bool = False) -> int:
        size = self.constant(expr)
        if not (size.is_Integer and 0 < size ** (1 + squared) <= MAX_ROWS):
            raise InputError(
                f"A size is a whole number, and a matrix has {MAX_ROWS} rows at most; not {expr}."
            )
        return int(size)

    def power(self, base: sp.Expr, exponent: sp.Expr) -> Any:
        matrix, order = self.square(base), self.constant(exponent)
        if order.is_Integer and 0 < abs(order) <= MAX_POWER:
            return reduce(np.matmul, [matrix if order > 0 else self.entries.inverse(matrix)] * abs(order))
        if matrix.size == 1:
            return self.function(ops.scalar(base) ** order)
        return self.entries.root(matrix, order)

    def function(self, expr: sp.Expr) -> PolyElement:
        """A scalar that is no polynomial, to first order in the nudge."""
        inner = {part: sp.Dummy(real=True) for part in _outermost_operators(expr)}
        formula = self.oracle.unfolded(expr.xreplace(inner))
        split = {dummy: self.entries.split(self.number(part)) for part, dummy in inner.items()}
        at = {dummy: self.entries.spelt_out(still) for dummy, (still, _) in split.items()}
        at[Q] = self.entries.spelt_out(self.radius) ** 2
        value = self.entries.held(substitute(formula, at))
        for dummy, (_, slope) in split.items():
            if slope:
                value += self.entries.held(substitute(formula.diff(dummy), at)) * slope * self.entries.step
        return value

    def mean(self, inside: sp.Expr, *, given_q: bool = False) -> np.ndarray:
        radius = self.radius if given_q else self.entries.radius
        polynomials = replace(self, direction=self.entries.direction, radius=radius).matrix(inside)
        averaged = self.entries.each(self.entries.mean_over_sphere, polynomials)
        if given_q:
            return averaged
        # A moment that vanishes by symmetry must still exist, as Cauchy's mean does not.
        if self.diverges(polynomials.flat) and self.diverges(map(self.entries.on_sphere, polynomials.flat)):
            raise UndefinedError
        return self.entries.each(
            lambda entry: self.entries.mean_over_radius(entry, self.oracle.mean), averaged
        )

    def diverges(self, entries: Iterable[PolyElement]) -> bool:
        return any(map(self.oracle.diverges, self.entries.radial_factors(entries)))

    def grad(self, function: sp.Expr, variable: sp.Expr) -> np.ndarray:
        if not isinstance(variable, ops.MatrixName) or variable.name == "u":
            raise InputError(f"grad(f, X) needs the name of a matrix or vector as X, not {variable}.")
        if self.specimen.is_complex or self.nudge:
            raise NoAnswerError("grad is for first derivatives in real claims.")
        rows, columns = self.unmoved(variable.name).shape
        is_symmetric = variable.name in self.specimen.symmetric
        units = _duplication(rows) if is_symmetric else np.eye(rows * columns, dtype=int)
        slopes = []
        for unit in units.T:
            nudge = self.entries.matrix(unit.reshape(rows, columns, order="F")) * self.entries.step
            moved = replace(self, nudge={variable.name: nudge}).matrix(function)
            slopes.append(self.entries.each(lambda entry: self.entries.split(entry)[1], _vec(moved).T))
        return np.vstack(slopes)

    def blocks(self, *rows: sp.Tuple) -> np.ndarray:
        """A 0 takes the size that its row and column leave."""
        given = {(i, j): self.matrix(b) for i, row in enumerate(rows) for j, b in enumerate(row) if b != 0}
        heights = {i: block.shape[0] for (i, _), block in given.items()}
        widths = {j: block.shape[1] for (_, j), block in given.items()}
        if len(set(map(len, rows))) > 1 or any(
            b.shape != (heights[i], widths[j]) for (i, j), b in given.items()
        ):
            raise _misfit(ops.blocks(*rows), list(given.values()))

        def block(i: int, j: int) -> np.ndarray:
            shape = (heights.get(i, self.specimen.dim), widths.get(j, self.specimen.dim))
            return given[i, j] if (i, j) in given else self.entries.matrix(np.zeros(shape, dtype=int))

        return np.block([[block(i, j) for j in range(len(row))] for i, row in enumerate(rows)])

    def kron(self, left: sp.Expr, right: sp.Expr) -> np.ndarray:
        first, second = self.matrix(left), self.matrix(right)
        if max(a * b for a, b in zip(first.shape, second.shape, strict=True)) > MAX_ROWS:
            raise InputError(f"A matrix may have {MAX_ROWS} rows or columns at most. Give smaller dims.")
        return np.kron(first, second)

    def diag(self, expr: sp.Expr) -> np.ndarray:
        if 1 not in (matrix := self.matrix(expr)).shape:
            return np.diag(self.square(expr))[:, None]
        return self.entries.matrix(np.eye(matrix.size, dtype=int)) * _vec(matrix)

    def modulus(self, expr: sp.Expr) -> PolyElement:
        return self.value(ops.norm(expr if 1 in self.matrix(expr).shape else ops.det(expr)))

    def norm(self, expr: sp.Expr) -> PolyElement:
        return self.function(sp.sqrt(ops.scalar(ops.adjoint(ops.vec(expr)) * ops.vec(expr))))

    def conj(self, expr: sp.Expr) -> np.ndarray:
        return self.entries.each(self.entries.conjugate, self.matrix(expr))

    operations: ClassVar[dict[type, Callable[..., Any]]] = {
        ops.transpose: lambda self, a: self.matrix(a).T,
        ops.adjoint: lambda self, a: self.conj(a).T,
        ops.Re: lambda self, a: self.entries.each(self.entries.real_part, self.matrix(a)),
        ops.Im: lambda self, a: self.entries.each(self.entries.imaginary_part, self.matrix(a)),
        ops.vec: lambda self, a: _vec(self.matrix(a)),
        ops.vecs: lambda self, a: self.square(a).T[np.triu_indices(len(self.square(a)))][:, None],
        ops.tr: lambda self, a: np.trace(self.square(a)),
        ops.det: lambda self, a: self.entries.determinant(self.square(a)),
        ops.null: lambda self, a: self.entries.null_basis(self.matrix(a)),
        ops.eye: lambda self, n: self.entries.matrix(np.eye(self.size(n), dtype=int)),
        ops.commutation: lambda self, n: self.entries.matrix(_commutation(self.size(n, squared=True))),
        ops.duplication: lambda self, n: self.entries.matrix(_duplication(self.size(n, squared=True))),
        ops.mean_given_Q: lambda self, a: self.mean(a, given_q=True),
        Named: lambda self, _, formula: self.value(formula),
        ops.scalar: number,
        ops.mean: mean,
        ops.power: power,
        ops.conj: conj,
        ops.kron: kron,
        ops.diag: diag,
        ops.norm: norm,
        ops.modulus: modulus,
        ops.grad: grad,
        ops.blocks: blocks,
    }


def _outermost_operators(expr: sp.Basic) -> set[sp.Basic]:
    if isinstance(expr, ops.Operator) and not isinstance(expr, ModelFunction):
        return {expr}
    return set().union(*map(_outermost_operators, expr.args))


def _vec(matrix: np.ndarray) -> np.ndarray:
    return matrix.reshape(-1, 1, order="F")


def _commutation(size: int) -> np.ndarray:
    """K vec A = vec Aᵀ."""
    return np.eye(size**2, dtype=int)[np.arange(size**2).reshape(size, size).T.ravel()]


def _duplication(size: int) -> np.ndarray:
    """D vecs A = vec A, with vecs the lower triangle column by column."""
    position = np.zeros((size, size), dtype=int)
    position[np.triu_indices(size)] = range(math.comb(size + 1, 2))
    return np.eye(math.comb(size + 1, 2), dtype=int)[np.maximum(position, position.T).ravel()]


def _size(matrix: np.ndarray) -> str:
    return " × ".join(map(str, matrix.shape))


def _misfit(expr: sp.Expr, parts: Sequence[np.ndarray]) -> InputError:
    return InputError(f"The sizes in {expr} do not fit: {', '.join(map(_size, parts))}.")
