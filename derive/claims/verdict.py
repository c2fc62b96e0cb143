"""What verification finds."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import mpmath as mp
import sympy as sp

from ellipsym.derive.claims.file import Remark
from ellipsym.derive.claims.slips import Words
from ellipsym.derive.printing import latex, text

Word = Literal["proved", "confirmed", "refuted", "undecided"]


def _json_number(value: Any) -> Any:
    if value.imag:
        return {"real": _json_number(value.real), "imag": _json_number(value.imag)}
    value = value.real
    if not mp.isfinite(value):
        return "undefined" if mp.isnan(value) else "inf" if value > 0 else "-inf"
    return float(value) if not value or 1e-300 < abs(value) < 1e300 else mp.nstr(value, 17)


def _spelt(fact: str | sp.Basic) -> str:
    if isinstance(fact, sp.Eq):
        return f"{text(fact.lhs)} = {text(fact.rhs)}"
    return fact if isinstance(fact, str) else text(fact)


def _json_formula(expr: sp.Basic | None) -> dict[str, str] | None:
    return None if expr is None else {"expr": text(expr), "latex": latex(expr)}


@dataclass(frozen=True)
class Counterexample:
    """For a matrix claim, `entry` is the row and column that differ most, counted from 1."""

    point: Mapping[sp.Symbol, sp.Expr]
    claimed: Any
    true: Any
    entry: tuple[int, int] | None = None
    matrices: Mapping[sp.Symbol, sp.Matrix] = field(default_factory=dict)

    @property
    def digits(self) -> int:
        """Enough to show the two values apart."""
        return next(
            (n for n in range(6, 40) if mp.nstr(self.claimed, n - 2) != mp.nstr(self.true, n - 2)), 40
        )

    def __str__(self) -> str:
        given = [f"{name} = {text(value)}" for name, value in self.point.items()]
        given += [f"{name} = {matrix.tolist()}" for name, matrix in self.matrices.items()]
        where = f"at {', '.join(given)}, " * bool(given) + f"in entry {self.entry}, " * bool(self.entry)
        claimed, true = (
            mp.nstr(value, self.digits) if mp.isfinite(value) else _json_number(value)
            for value in (self.claimed, self.true)
        )
        return f"{where}the claimed value is {claimed} and the true value is {true}"

    def to_json(self) -> dict[str, Any]:
        return {
            "point": {str(name): int(v) if v.is_Integer else float(v) for name, v in self.point.items()},
            "claimed": _json_number(self.claimed),
            "true": _json_number(self.true),
            "entry": self.entry and list(self.entry),
            "matrices": {
                str(n): [list(map(text, row)) for row in m.tolist()] for n, m in self.matrices.items()
            },
        }


@dataclass(frozen=True, repr=False)
class Verdict:
    """One claim's result. A claim that could not be read is undecided, with `error` true.

    `conditions` are those that the claim needs and omits. `setting` says what it was taken to be
    about, `correct` is the right formula, and `definitions` are the equations of its implicit symbols.
    """

    label: str
    verdict: Word
    reason: str
    left: sp.Expr | None = None
    right: sp.Expr | None = None
    setting: Words = ()
    conditions: tuple[sp.Basic, ...] = ()
    counterexample: Counterexample | None = None
    correct: sp.Expr | None = None
    definitions: tuple[sp.Eq, ...] = ()
    slip_words: Words = ()
    note: str = ""
    error: bool = False
    #: Whether it needs a condition that was seen at a point, and not found as a formula. `reason` has it.
    has_unnamed_condition: bool = False

    @property
    def holds(self) -> bool:
        return self.verdict in ("proved", "confirmed")

    @property
    def slip(self) -> str | None:
        return "".join(map(_spelt, self.slip_words)) or None

    @property
    def word(self) -> str:
        return "unreadable" if self.error else self.verdict

    def findings(self) -> list[tuple[str, str]]:
        """All that there is to say, as named lines of text."""
        if self.error:
            return [("error", self.reason.partition("\n")[0])]
        definitions = "".join(f", where {_spelt(each)}" for each in self.definitions)
        lines = {
            "read as": f"{text(self.left)} = {text(self.right)}",
            "for": ", ".join(map(_spelt, self.setting)),
            "why": self.reason,
            "needs": " and ".join(map(text, self.conditions)),
            "counterexample": str(self.counterexample or ""),
            "right formula": "" if self.correct is None else text(self.correct) + definitions,
            "likely slip": self.slip or "",
            "note": self.note,
        }
        return [(name, line) for name, line in lines.items() if line]

    def __repr__(self) -> str:
        lines = (f"  {name}: {line}" for name, line in self.findings())
        return "\n".join([f"{self.label}: {self.word}", *lines])

    def _repr_latex_(self) -> str | None:
        if self.error:
            return None
        needs = "".join(rf",\quad {latex(condition)}" for condition in self.conditions)
        mended = "" if self.correct is None else rf"\quad\text{{It is }} {latex(self.correct)}."
        claim = f"{latex(self.left)} = {latex(self.right)}{needs}"
        return rf"$\displaystyle \text{{{self.verdict.capitalize()}: }} {claim}.{mended}$"

    def to_json(self) -> dict[str, Any]:
        return {
            "label": self.label,
            "verdict": self.verdict,
            "reason": self.reason,
            "error": self.error,
            "left": _json_formula(self.left),
            "right": _json_formula(self.right),
            "setting": list(map(_spelt, self.setting)),
            "conditions": list(map(text, self.conditions)),
            "counterexample": self.counterexample and self.counterexample.to_json(),
            "correct": _json_formula(self.correct),
            "definitions": list(map(_json_formula, self.definitions)),
            "slip": self.slip,
            "note": self.note,
        }


@dataclass(frozen=True, repr=False)
class Verification:
    """The verdicts on some claims, in their order."""

    title: str
    claims: tuple[Verdict, ...]
    remarks: tuple[Remark, ...] = ()

    @property
    def exit_status(self) -> int:
        """2 if a claim is unreadable, else 1 if one is refuted, else 3 if one is undecided, else 0."""
        words = {claim.word for claim in self.claims}
        statuses = {"unreadable": 2, "refuted": 1, "undecided": 3}
        return next((status for word, status in statuses.items() if word in words), 0)

    @property
    def summary(self) -> str:
        counts = Counter(claim.word for claim in self.claims)
        order = ("proved", "confirmed", "refuted", "undecided", "unreadable")
        return ", ".join(f"{counts[word]} {word}" for word in order if counts[word])

    def __repr__(self) -> str:
        return "\n".join([*map(repr, self.claims), self.summary])

    def to_json(self) -> dict[str, Any]:
        return {
            "title": self.title,
            "claims": [claim.to_json() for claim in self.claims],
            "remarks": [remark.model_dump() for remark in self.remarks],
        }
