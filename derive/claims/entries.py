"""Exact matrices whose entries are polynomials in a direction u, a radius √Q and an infinitesimal step."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import mpmath as mp
import numpy as np
import sympy as sp
from sympy.polys.matrices import DomainMatrix
from sympy.polys.matrices.exceptions import DMNonInvertibleMatrixError
from sympy.polys.rings import PolyElement, ring

from ellipsym.derive.algebra.evaluate import evaluate
from ellipsym.derive.claims.oracle import UndefinedError, rational
from ellipsym.derive.errors import InputError, NoAnswerError
from ellipsym.derive.symbols import Q

MAX_STAND_INS = 16


def as_matrix(value: Any) -> np.ndarray:
    return value if isinstance(value, np.ndarray) else np.array([[value]], dtype=object)


def collapsed(value: Any) -> Any:
    return value[0, 0] if isinstance(value, np.ndarray) and value.size == 1 else value


class Entries:
    """`count` is the number of real coordinates of u. A complex u is its real parts, then its imaginary."""

    def __init__(self, count: int, is_complex: bool, digits: int) -> None:
        self.count, self.is_complex, self.digits = count, is_complex, digits
        symbols = [sp.Dummy() for _ in range(count + MAX_STAND_INS + 2)]
        self.ring, *variables = ring(symbols, sp.QQ_I if is_complex else sp.QQ)
        self.direction, self.spare = variables[:count], variables[count:-2]
        self.radius, self.step = variables[-2:]
        self.stand_ins: dict[sp.Expr, PolyElement] = {sp.sqrt(Q): self.radius}

    @staticmethod
    def each(function: Callable[[Any], Any], matrix: np.ndarray) -> np.ndarray:
        return np.frompyfunc(function, 1, 1)(matrix)

    def number(self, value: Any) -> PolyElement:
        """An exact or mpmath number, or a constant formula, to the digits in use."""
        if isinstance(value, sp.Basic) and not value.is_Rational:
            value = evaluate(value, digits=self.digits + 10)
        if isinstance(value, mp.mpf | mp.mpc):
            if not mp.isfinite(value) or (value.imag and not self.is_complex):
                raise UndefinedError
            value = rational(value.real, self.digits) + sp.I * rational(value.imag, self.digits)
        return self.ring.ground_new(self.ring.domain.from_sympy(sp.S(value)))

    def matrix(self, values: Any) -> np.ndarray:
        return self.each(self.number, np.array(values.tolist(), dtype=object))

    def vector(self, coordinates: Sequence[PolyElement]) -> np.ndarray:
        parts = np.array(list(coordinates), dtype=object).reshape(1 + self.is_complex, -1, 1)
        return parts[0] + parts[1] * self.number(sp.I) if self.is_complex else parts[0]

    def held(self, formula: sp.Expr) -> PolyElement:
        """A number, or the variable that stands in for a function of Q."""
        if not formula.free_symbols:
            return self.number(formula)
        if formula.free_symbols != {Q} or formula.has(sp.I):
            raise NoAnswerError("An expectation must be a polynomial in u, times real functions of Q.")
        if formula == Q:
            return self.radius**2
        if formula not in self.stand_ins:
            if not self.spare:
                raise NoAnswerError(f"A formula may take expectations of {MAX_STAND_INS} functions of Q.")
            self.stand_ins[formula] = self.spare.pop()
        return self.stand_ins[formula]

    def spelt_out(self, entry: PolyElement) -> sp.Expr:
        return entry.as_expr().xreplace({name.as_expr(): formula for formula, name in self.stand_ins.items()})

    def split(self, entry: PolyElement) -> tuple[PolyElement, PolyElement]:
        """a and b of a + b·step."""
        return entry.coeff_wrt(self.step, 0), entry.coeff_wrt(self.step, 1)

    def on_sphere(self, entry: PolyElement) -> PolyElement:
        """Simplified by |u| = 1."""
        return entry.rem(sum(part**2 for part in self.direction) - 1)

    def real_part(self, entry: PolyElement) -> PolyElement:
        return self.ring({powers: c.x for powers, c in entry.items()}) if self.is_complex else entry

    def imaginary_part(self, entry: PolyElement) -> PolyElement:
        return self.ring({powers: c.y for powers, c in entry.items()} if self.is_complex else 0)

    def conjugate(self, entry: PolyElement) -> PolyElement:
        if not self.is_complex:
            return entry
        return self.ring({powers: sp.QQ_I(c.x, -c.y) for powers, c in entry.items()})

    def mean_over_sphere(self, entry: PolyElement) -> PolyElement:
        """E{∏ uᵢ^(2kᵢ)} = ∏ (2kᵢ - 1)!! / (n (n + 2) ... (n + 2Σkᵢ - 2)), and odd moments vanish."""
        total = self.ring.zero
        for powers, coefficient in entry.items():
            own, others = powers[: self.count], powers[self.count :]
            if not any(power % 2 for power in own):
                above = math.prod(math.prod(range(1, power, 2)) for power in own)
                below = math.prod(range(self.count, self.count + sum(own), 2))
                total += self.ring.term_new((0,) * self.count + others, coefficient * above / below)
        return total

    def radial_factors(self, entries: Iterable[PolyElement]) -> set[sp.Expr]:
        """The functions of Q that multiply the monomials in u."""
        powers = {own[self.count : -1] for entry in entries for own in entry}
        return {self.spelt_out(self.ring.term_new((*[0] * self.count, *each, 0), 1)) for each in powers}

    def mean_over_radius(self, entry: PolyElement, mean: Callable[[sp.Expr], Any]) -> PolyElement:
        total = self.ring.zero
        for (*powers, steps), coefficient in entry.items():
            radial = self.spelt_out(self.ring.term_new((*powers, 0), 1))
            total += self.number(mean(radial)) * coefficient * self.step**steps
        return total

    def _constants(self, matrix: np.ndarray) -> DomainMatrix:
        if not all(entry.is_ground for entry in matrix.flat):
            raise NoAnswerError("Inside E or grad, an inverse or root is taken of constant matrices only.")
        return DomainMatrix([[entry.LC for entry in row] for row in matrix], matrix.shape, self.ring.domain)

    def _rounded(self, exact: Any) -> PolyElement:
        """A long fraction would slow every later product, so it is cut to the digits in use."""
        value = self.ring.domain.to_sympy(exact)
        is_long = any(part.q > 10 ** (2 * self.digits) for part in value.atoms(sp.Rational))
        return (
            self.number(evaluate(value, digits=self.digits + 10)) if is_long else self.ring.ground_new(exact)
        )

    def inverse(self, matrix: np.ndarray) -> np.ndarray:
        """To first order in the step."""
        still = self.each(lambda entry: self.on_sphere(self.split(entry)[0]), matrix)
        if matrix.size == 1 and not still[0, 0].is_ground:
            inverse = as_matrix(self.held(1 / self.spelt_out(still[0, 0])))
        else:
            # A common factor stays exact, so that the inverse of Σ/σ still cancels Σ.
            scale = next((entry.LC for entry in still.flat if entry), self.ring.domain.one)
            try:
                rows = (self._constants(still).inv() * scale).to_list()
            except DMNonInvertibleMatrixError:
                raise UndefinedError from None
            inverse = self.each(self._rounded, np.array(rows, dtype=object)) * self.ring.ground_new(1 / scale)
        slope = self.each(lambda entry: self.split(entry)[1], matrix)
        return inverse - inverse @ slope @ inverse * self.step if any(slope.flat) else inverse

    def determinant(self, matrix: np.ndarray) -> PolyElement:
        return DomainMatrix(matrix.tolist(), matrix.shape, self.ring.to_domain()).det()

    def root(self, matrix: np.ndarray, order: sp.Rational) -> np.ndarray:
        """A power of a Hermitian positive definite matrix."""
        exact = self._constants(matrix).to_Matrix()
        with mp.workdps(self.digits + 20):
            numeric = mp.matrix(exact.evalf(mp.mp.dps))
            values, vectors = mp.eighe(numeric)
            if mp.norm(numeric - numeric.H) > mp.norm(numeric) * 10 ** (5 - self.digits) or min(values) <= 0:
                raise InputError(
                    "A fractional power needs a symmetric or Hermitian positive definite matrix."
                )
            powers = mp.diag([value ** (mp.mpf(order.p) / order.q) for value in values])
            return self.matrix((vectors * powers * vectors.H).apply(mp.chop))

    def null_basis(self, matrix: np.ndarray) -> np.ndarray:
        """Orthonormal columns that span the null space."""
        columns = self._constants(matrix).to_Matrix().nullspace()
        if not columns:
            raise InputError("The null space of this matrix holds only 0.")
        return self.matrix(sp.Matrix.hstack(*sp.GramSchmidt(columns, orthonormal=True)))
