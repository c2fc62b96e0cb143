"""The conditions on a weight for a solution to exist (Maronna's) and for Theorem IV.1 of the complex paper."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import mpmath as mp
import sympy as sp

from ellipsym.derive.convergence import HIGH, LOW
from ellipsym.derive.domain import Case, Domain, Point, UndecidedError
from ellipsym.derive.evaluate import evaluate
from ellipsym.derive.functions import substitute
from ellipsym.derive.limits import within
from ellipsym.derive.pieces import pieces
from ellipsym.derive.regularity import jumps, limit, negativity
from ellipsym.derive.score import derivative
from ellipsym.derive.symbols import t

SECONDS = 3


@dataclass(frozen=True)
class Requirement:
    """`holds` is None where that depends on symbols, or could not be decided."""

    statement: str
    holds: bool | None

    def to_json(self) -> dict[str, Any]:
        return {"statement": self.statement, "holds": self.holds}


def _ends(formula: sp.Expr, upper: sp.Expr) -> list[sp.Expr]:
    parts = pieces(formula, upper, Case(Domain(), {}))
    return [limit(piece, end, Domain()) for piece in parts for end in (LOW, HIGH)]


def _verdicts(u2: sp.Expr, u1: sp.Expr, dim: sp.Expr, upper: sp.Expr) -> dict[str, Any]:
    """Each statement with its test, for weights in t alone."""
    phi, psi1 = t * u2, sp.sqrt(t) * u1

    def never_negative(formula: sp.Expr) -> bool:
        return all(
            negativity(_on(piece), sp.oo) is None for piece in pieces(formula, upper, Case(Domain(), {}))
        )

    def bounded(formula: sp.Expr) -> bool:
        return sp.oo not in _ends(formula, upper)

    def exceeds_dimension() -> bool:
        places = [mp.exp(mp.mpf(step) / 4) for step in range(-80, 120)]
        far = _ends(phi, upper)[-1]
        return bool(
            far == sp.oo
            or evaluate(far - dim) > 0
            or any(evaluate(phi - dim, {t: x}) > 0 for x in places if x < evaluate(upper))
        )

    def continuous() -> bool:
        return upper != sp.oo or not (jumps(u2, upper, Domain()) or jumps(u1, upper, Domain()))

    return {
        "the weights are non-negative": lambda: never_negative(u2) and never_negative(u1),
        "the weights are continuous": continuous,
        "the weights do not increase": lambda: (
            never_negative(-derivative(u2)) and never_negative(-derivative(u1))
        ),
        "t u₂(t) does not decrease": lambda: never_negative(derivative(phi)),
        "t u₂(t) exceeds N somewhere": exceeds_dimension,
        "t u₂(t) is bounded": lambda: bounded(phi),
        "√t u₁(t) is bounded": lambda: bounded(psi1),
        "s ψ₂'(s) is bounded, for ψ₂(s) = s u₂(s)": lambda: bounded(t * derivative(phi)),
        "s ψ₁'(s) is bounded, for ψ₁(s) = s u₁(s²)": lambda: bounded(t * derivative(psi1)),
    }


def _on(piece: Any) -> sp.Expr:
    """The piece's formula inside its interval, and 0 outside."""
    return sp.Piecewise((0, t < piece.low), (piece.expr, t < piece.high), (0, True))


def weight_requirements(
    u2: sp.Expr, u1: sp.Expr, dim: sp.Expr, upper: sp.Expr, points: list[Point]
) -> list[Requirement]:
    """Each condition, tested at all of `points`: it holds or fails if it does so at every one."""
    outcomes: dict[str, set[bool | None]] = {}
    for point in points:
        for statement, test in _verdicts(*(substitute(part, point) for part in (u2, u1, dim, upper))).items():
            verdict = None
            with suppress(UndecidedError):
                verdict = within(SECONDS, test)
            outcomes.setdefault(statement, set()).add(verdict)
    return [
        Requirement(statement, found.pop() if len(found) == 1 else None)
        for statement, found in outcomes.items()
    ]
