"""Seeded matrices, and one observation, at which to try a matrix claim."""

import random
from collections.abc import Mapping
from dataclasses import dataclass

import sympy as sp

#: The names that need no declaration. u and x are always the direction and the observation.
DEFAULT_KINDS = {"Sigma": "positive", "mu": "vector", "A": "square", "B": "square", "C": "square"}
RANDOM_NAMES = ("u", "x")


@dataclass(frozen=True)
class Specimen:
    """x = μ + radius Σ^(1/2) u, with `direction` u's real coordinates, and `root` Σ^(1/2)."""

    dim: int
    is_complex: bool
    matrices: Mapping[str, sp.Matrix]
    root: sp.Matrix
    symmetric: frozenset[str]
    direction: tuple[sp.Rational, ...]
    radius: sp.Rational


def specimen(dim: int, is_complex: bool, kinds: Mapping[str, str], upper: sp.Expr, seed: str) -> Specimen:
    """Small whole numbers, so that a counterexample can be checked by hand. Σ is never a multiple of I."""
    drawn = {
        name: _of_kind(random.Random(f"{seed} {name}"), kind, dim, is_complex) for name, kind in kinds.items()
    }
    matrices = {name: (m**2).expand() if kinds[name] == "positive" else m for name, m in drawn.items()}
    rng = random.Random(seed)
    radius = (
        sp.Rational(rng.randint(11, 29), 10)
        if upper == sp.oo
        else sp.Rational(f"{float(upper / 3) ** 0.5:.2g}")
    )
    direction = _unit_vector(rng, dim * (1 + is_complex))
    real, imaginary = sp.Matrix(direction[:dim]), sp.Matrix(direction[-dim:])
    matrices["u"] = real + int(is_complex) * sp.I * imaginary
    symmetric = frozenset(name for name, kind in kinds.items() if kind in ("symmetric", "positive"))
    return Specimen(dim, is_complex, matrices, drawn["Sigma"], symmetric, direction, radius)


def _of_kind(rng: random.Random, kind: str, dim: int, is_complex: bool) -> sp.Matrix:
    """For a positive matrix, its square root. A symmetric one is indefinite. Complex ones are Hermitian."""
    matrix = _drawn(rng, dim, 1 if kind == "vector" else dim, is_complex)
    if kind in ("vector", "square"):
        return matrix
    matrix = matrix.lower_triangular(-1) + matrix.lower_triangular(-1).H
    radii = [sum(abs(sp.re(z)) + abs(sp.im(z)) for z in matrix.row(i)) for i in range(dim)]
    return matrix + sp.diag(
        *((r + 1 + i) * (-1 if kind == "symmetric" else 1) ** i for i, r in enumerate(radii))
    )


def _drawn(rng: random.Random, rows: int, columns: int, is_complex: bool) -> sp.Matrix:
    def entry(*_: int) -> sp.Expr:
        return rng.choice((-3, -2, -1, 1, 2, 3)) + int(is_complex) * sp.I * rng.choice((-2, -1, 1, 2))

    while (matrix := sp.Matrix(rows, columns, entry)).rank() < columns or (
        columns > 1 and matrix.is_symmetric()
    ):
        pass
    return matrix


def _unit_vector(rng: random.Random, count: int) -> tuple[sp.Rational, ...]:
    """A rational point of the sphere, by stereographic projection."""
    plane = rng.sample(range(2, count + 4), count - 1)
    squares = sum(part**2 for part in plane)
    return tuple(sp.Rational(part, squares + 1) for part in (*(2 * part for part in plane), squares - 1))
