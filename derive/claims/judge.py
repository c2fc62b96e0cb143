"""The verdict on one claim. Quadrature of the definition has the last word, the engine never."""

import time
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, islice, takewhile

import numpy as np
import sympy as sp

from ellipsym.derive.claims import points
from ellipsym.derive.claims.diagnosis import counterexample, likely_slip
from ellipsym.derive.claims.exact import Derived, derived
from ellipsym.derive.claims.limit import LimitSides
from ellipsym.derive.claims.oracle import Point
from ellipsym.derive.claims.proof import is_identity
from ellipsym.derive.claims.statement import Statement
from ellipsym.derive.claims.trial import (
    DIGITS,
    FULL_DIGITS,
    PROOF_DIGITS,
    Outcome,
    Sides,
    Trial,
    agree,
    is_finite,
)
from ellipsym.derive.claims.verdict import Verdict, Word
from ellipsym.derive.conditions import essential
from ellipsym.derive.domain import Domain, describe, holds, restated
from ellipsym.derive.evaluate import evaluate
from ellipsym.derive.limits import within
from ellipsym.derive.symbols import N

ORDINARY_POINTS, WIDE_POINTS, EXTREME_POINTS = 4, 6, 40
#: A symbolic identity must still agree with quadrature at this many points.
POINTS_BEHIND_A_PROOF = 2
MOST_FAILURES = 4
SIMPLE_ATTEMPTS = 8
SCREENING_SECONDS, SECONDS_FOR_POINTS = 3, 45


class Judge:
    """Without `explains`, a refutation comes bare: that is all that the search for a slip needs."""

    def __init__(self, statement: Statement, *, explains: bool = True) -> None:
        self.statement, self.explains, self.started = statement, explains, time.process_time()
        self.left, self.right = (derived(side, statement) for side in (statement.left, statement.right))
        self.sides, self.domain = Sides(statement), statement.domain
        if statement.limit:
            self.sides = near = LimitSides(statement, statement.limit, self.left)
            self.left, self.domain = near.exact(), near.domain
        self.needed = self._omitted_conditions()
        self.finite = self.domain.given(self.needed)
        self.trials: list[Trial] = []

    def _omitted_conditions(self) -> tuple[sp.Basic, ...]:
        statement, model = self.statement, self.statement.model
        granted = (model.assumed if model else Domain()).given(
            restated(c, statement.values) for c in statement.assumed
        )
        found = [*self.left.conditions, *self.right.conditions, *(model.existence if model else ())]
        found = [restated(condition, statement.values) for condition in found]
        return essential((c for c in found if c.free_symbols <= set(self.domain.symbols)), granted)

    def verdict(self) -> Verdict:
        ordinary = self._ordinary(self.finite) or self._ordinary(self.domain)
        if self.statement.kinds is not None:
            wrong = self._first_wrong(ordinary)
            return self._refuted(wrong) if wrong else self._without_counterexample()
        outside = [p for c in self.needed if c.args for p in points.where(self.domain, points.negated(c))]
        if wrong := self._first_wrong([*ordinary[:POINTS_BEHIND_A_PROOF], *outside], PROOF_DIGITS):
            return self._refuted(wrong)
        agreeing = [trial.point for trial in self._with(Outcome.AGREE)]
        # Where the claim holds beyond a condition, that one only limited the engine's formula.
        idle = [c for c in self.needed if not all(holds(c, point) for point in agreeing)]
        is_proved = (
            self._always_diverges() if self.right.expr.is_infinite else not idle and self._is_identity()
        )
        self.needed = tuple(condition for condition in self.needed if condition not in idle)
        if agreeing and is_proved:
            return self._found(
                "proved", f"A symbolic identity, checked numerically {self._extent(PROOF_DIGITS)}."
            )
        self.trials = [trial for trial in self.trials if trial.outcome is not Outcome.AGREE]
        wrong = self._first_wrong(chain(self._telling(), agreeing, ordinary, self._wide()))
        return self._refuted(wrong) if wrong else self._without_counterexample()

    def _ordinary(self, domain: Domain) -> list[Point]:
        if self.statement.kinds is not None and N in domain.symbols:
            return points.at_dims(domain, self.statement.dims)
        return domain.points(ORDINARY_POINTS)

    def _wide(self) -> Iterable[Point]:
        """As many as there is time for, when each quadrature takes seconds."""
        wide = points.spread(self.finite, points.WIDE, WIDE_POINTS)
        yield from takewhile(lambda _: time.process_time() < self.started + SECONDS_FOR_POINTS, wide)

    def _telling(self) -> Iterable[Point]:
        formulas = (self.left.expr, self.right.expr)
        yield from points.around_switches(self.domain, formulas)
        yield from within(SCREENING_SECONDS, self._suspects) or ()

    def _suspects(self) -> list[Point]:
        """Closed forms are cheap, so they scout the extremes for points worth a quadrature."""
        extreme = points.spread(self.finite, points.EXTREME, EXTREME_POINTS)
        return list(islice((point for point in extreme if self._closed_forms_differ(point)), 2))

    def _closed_value(self, side: Derived, point: Point) -> np.ndarray | None:
        if not (side.is_closed and all(holds(condition, point) for condition in side.conditions)):
            return None
        return np.array([[evaluate(side.expr, point, digits=FULL_DIGITS)]])

    def _closed_forms_differ(self, point: Point) -> bool | None:
        left, right = self._closed_value(self.left, point), self._closed_value(self.right, point)
        if left is None or right is None:
            return None
        return is_finite(left) and is_finite(right) and not agree(left, right)

    def _is_identity(self) -> bool:
        if self.statement.left == self.statement.right and not self.statement.limit:
            return True
        return self.left.is_derived and self.right.is_derived and is_identity(self.left.expr, self.right.expr)

    def _with(self, outcome: Outcome) -> list[Trial]:
        return [trial for trial in self.trials if trial.outcome is outcome]

    def _first_wrong(self, candidates: Iterable[Point], goal: int = DIGITS) -> Trial | None:
        for point in candidates:
            if len(self._with(Outcome.FAILED)) >= MOST_FAILURES:
                break
            if all(point != trial.point for trial in self.trials):
                self.trials.append(trial := self.sides.trial(point, goal))
                if trial.outcome is Outcome.DIFFER:
                    return trial
        return None

    def _extent(self, digits: int = DIGITS) -> str:
        agreeing = [trial.point for trial in self._with(Outcome.AGREE)]
        dims = ", ".join(map(str, sorted({{**self.statement.values, **p}.get(N, 0) for p in agreeing} - {0})))
        if self.statement.kinds is not None:
            return f"to {digits} digits at N = {dims}, with seeded matrices and Σ ≠ I"
        where = f" at {len(agreeing)} seeded points" if len(agreeing) > 1 else ""
        return f"to {digits} digits{where}" + f" (N = {dims})" * bool(dims)

    def _found(self, word: Word, reason: str) -> Verdict:
        conditions = tuple(condition for condition in self.needed if condition is not sp.false)
        return Verdict("", word, reason, conditions=conditions)

    def _without_counterexample(self) -> Verdict:
        agreeing, diverging, failed = map(self._with, (Outcome.AGREE, Outcome.DIVERGES, Outcome.FAILED))
        if diverging and not agreeing and not self._with(Outcome.NO_FORMULA):
            if self._always_diverges():
                reason = "The left side has no finite value at any point that the claim admits."
                example = counterexample(self._simplest(diverging[0]), self.sides)
                true = self.left.expr if self.left.expr in (sp.oo, -sp.oo) else None
                return replace(self._found("refuted", reason), counterexample=example, correct=true)
            reason = "The left side has no finite value at the points tried, but it may have at others."
            return self._found("undecided", reason)
        decisive = [trial for trial in self.trials if trial.outcome is not Outcome.DIVERGES]
        parities = [{trial.point.get(N, 0) % 2 for trial in group} for group in (agreeing, decisive)]
        enough = len(agreeing) >= min(len(self.trials), ORDINARY_POINTS) and 3 * len(agreeing) > 2 * len(
            decisive
        )
        if agreeing and enough and parities[0] == parities[1] and len(failed) < MOST_FAILURES:
            unexplained = [trial for trial in diverging if points.admits(self.finite, trial.point)]
            caveat = (
                f" It needs a condition: it diverges at {describe(unexplained[0].point)}."
                if unexplained
                else ""
            )
            return self._found("confirmed", f"The two sides agree {self._extent()}.{caveat}")
        if not self.trials:
            return self._found(
                "undecided", "No point was found that meets the conditions, at the dims given."
            )
        why = failed[0].failure if failed else "One side has no value at the others."
        return self._found(
            "undecided", f"It holds at only {len(agreeing)} of {len(self.trials)} points tried. {why}"
        )

    def _always_diverges(self) -> bool:
        if not self.domain.symbols or sp.false in self.needed or self.left.expr in (sp.oo, -sp.oo, sp.nan):
            return True
        return any(
            self.domain.given(set(self.needed) - {condition}).implies(points.negated(condition))
            for condition in self.needed
        )

    def _simplest(self, trial: Trial) -> Trial:
        """A trial with the same outcome at small round numbers, if there is one."""
        domain = self.finite if trial.outcome is Outcome.DIFFER else self.domain
        if self.statement.kinds is not None and N in trial.point:
            domain = domain.given([sp.Eq(N, trial.point[N], evaluate=False)])
        hopeful = islice(points.simple(domain), 200)
        if trial.outcome is Outcome.DIFFER and not self.right.expr.is_infinite:
            hopeful = (point for point in hopeful if self._closed_forms_differ(point) is not False)
        trials = map(self.sides.trial, islice(hopeful, SIMPLE_ATTEMPTS))
        return next((simple for simple in trials if simple.outcome is trial.outcome), trial)

    def _refuted(self, wrong: Trial) -> Verdict:
        if not self.explains:
            return self._found("refuted", "")
        wrong = self._simplest(wrong)
        engine = self._closed_value(self.left, wrong.point)
        if engine is not None and not agree(engine, wrong.true, wrong.digits - 3):
            reason = (
                f"Our own formula and quadrature disagree at {describe(wrong.point)}. Please report this."
            )
            return self._found("undecided", reason)
        verdict = replace(
            self._found("refuted", "The two sides differ."), counterexample=counterexample(wrong, self.sides)
        )
        slip, mended = likely_slip(self.sides, wrong, self.left, self.right, _holds)
        is_informative = self.left.is_derived and (self.statement.model or self.statement.limit)
        if is_informative:
            return replace(
                verdict, slip_words=slip, correct=self.left.expr, definitions=tuple(self.left.definitions)
            )
        return replace(verdict, slip_words=slip, correct=mended)


def _holds(statement: Statement) -> bool:
    return Judge(statement, explains=False).verdict().holds
