"""Reading a claim's formulas: expectations, the model's functions, and the paper's own notation."""

from collections.abc import Mapping
from typing import Any

import sympy as sp
from sympy.core.symbol import Str

from ellipsym.derive.claims.file import Claim
from ellipsym.derive.claims.terms import Named, model_function
from ellipsym.derive.errors import InputError, suggestion
from ellipsym.derive.reading import interpret, read_formula
from ellipsym.derive.reading.builder import Builder, require_count
from ellipsym.derive.reading.matrices import (
    MEANS,
    MatrixBuilder,
    MatrixName,
    Operator,
    adjoint,
    mean,
    transpose,
)
from ellipsym.derive.reading.syntax import Fault, Node
from ellipsym.derive.reading.tokens import GREEK
from ellipsym.derive.symbols import M, N, Q, t

STATISTICS = (*MEANS, "Var", "var", "Cov", "cov", "Pr", "P")
#: Each name of the paper, with the names of its arguments and its definition.
Notation = Mapping[str, tuple[tuple[str, ...], Any]]


class ClaimBuilder(MatrixBuilder):
    """A name of the paper's takes its meaning when first used, and hides ours. In a definition, ours win."""

    def __init__(self, claim: Claim, symbols: Mapping[str, Any], notation: Notation | None = None) -> None:
        super().__init__(symbols, closed=False)
        self.claim = claim
        self.reads_matrices = claim.matrix is not None
        self.notation = _notation(claim) if notation is None else notation
        self.meanings: dict[str, Any] = {}
        #: The names that never stand for a squared distance.
        self.parameters = {N, M}

    def read(self, source: Any, *, closed: bool = False) -> sp.Expr:
        if not isinstance(source, str):
            return read_formula(source, self.symbols, closed=closed)
        self.closed = closed
        return interpret(source, self, self.value, self.claim.macros)

    def known(self, name: str) -> Any:
        if name not in self.notation:
            return super().known(name)
        if name not in self.meanings:
            self.meanings[name] = self.defined(name)
        return self.meanings[name]

    def defined(self, name: str) -> Any:
        arguments, source = self.notation[name]
        variables = {
            argument: sp.Dummy(argument, commutative=not isinstance(self.symbols.get(argument), MatrixName))
            for argument in arguments
        }
        ours = {*self.symbols, *arguments, name}
        others = {key: entry for key, entry in self.notation.items() if key not in ours}
        inner = ClaimBuilder(self.claim, self.symbols | variables, others)
        try:
            body = inner.read(source)
        except InputError as error:
            raise InputError(f"In the notation for {name}: {error}") from None
        self.symbols |= {key: value for key, value in inner.symbols.items() if key not in variables}
        if arguments:
            return sp.Lambda(tuple(variables.values()), body)
        return Named(Str(name), body) if self.reads_matrices and body.has(Operator) else body

    def symbol(self, node: Node) -> Any:
        """A new name is a free variable, and is known from here on."""
        is_new = self.known(node.text) is None
        value = super().symbol(node)
        if is_new and value.is_Symbol:
            is_word = len(node.text) > 2 and node.text not in GREEK.values()
            if is_word and (hint := suggestion(node.text, self.symbols)):
                raise Fault(node.place, f"The name '{node.text}' is unknown.{hint}")
            self.symbols[node.text] = value
        return value

    def name(self, node: Node) -> Any:
        if (matrix := self.primed(node)) is not None:
            return matrix
        psi = self.known("psi")
        return psi(Q) if isinstance(psi, sp.Lambda) and self.known(node.text) == psi else super().name(node)

    def factor(self, node: Node) -> Any:
        return super().factor(node) if (matrix := self.primed(node)) is None else matrix

    def primed(self, node: Node) -> Any:
        """The transpose, if `node` is a matrix's name with a prime, and else None."""
        stem = self.known(node.text[:-1]) if node.text.endswith("'") else None
        return self.transposed(stem, node) if isinstance(stem, sp.Expr) and not stem.is_commutative else None

    def transposed(self, matrix: sp.Expr, node: Node) -> Any:
        if self.claim.complex:
            raise Fault(node.place, "A prime on a complex matrix is ambiguous. Write ^T or ^H.")
        return transpose(matrix)

    def other(self, node: Node) -> Any:
        if node.kind == "primed" and not (matrix := self.value(node.parts[0])).is_commutative:
            return self.transposed(matrix, node)
        return super().other(node)

    def reciprocal(self, node: Node) -> Any:
        """Factor by factor, so that the echo keeps 2(N + 1) as the author wrote it."""
        below = node.parts[0].ungrouped
        if below.kind != "product" or self.reads_matrices:
            return super().reciprocal(node)
        return sp.Mul(*(1 / self.value(factor) for factor in below.parts))

    def is_function(self, name: str) -> bool:
        return (name in STATISTICS and self.known(name) is None) or super().is_function(name)

    def call(self, node: Node) -> Any:
        if node.text in STATISTICS and self.known(node.text) is None:
            require_count(node, 1, 2 if node.text.lower() == "cov" else 1)
            return self.statistic(node.text, node.parts)
        value = super().call(node)
        if self.may_be_digamma(node):
            raise Fault(
                node.place,
                "psi is g'/g here, but at this argument it may mean the digamma function. Write digamma(...) "
                "or \\Psi, or say which in the notation: 'psi(s)' = 'digamma(s)' or 'psi(s)'.",
            )
        return value

    def statistic(self, name: str, arguments: tuple[Node, ...]) -> Any:
        if name in ("Pr", "P"):
            return mean(sp.Piecewise((1, self.condition(arguments[0], evaluate=True)), (0, True)))
        values = list(map(self.value, arguments))
        first, second = values[0], values[-1]
        if name in MEANS:
            return mean(first)
        if second.is_commutative:
            return mean(first * second) - mean(first) * mean(second)
        flipped = adjoint if self.claim.complex else transpose
        return mean(first * flipped(second)) - mean(first) * flipped(mean(second))

    def may_be_digamma(self, call: Node) -> bool:
        """Papers write ψ for both. g'/g is taken at a distance, and digamma at the model's parameters."""
        name = call.text.rstrip("'")
        if name in self.notation or self.known(name) != model_function("psi"):
            return False
        argument = self.value(call.parts[0])
        if argument.has(t, Q, sp.Dummy, MatrixName):
            return False
        return argument.has(*self.parameters) or (argument.is_number and argument != 0)


class _Heads(Builder):
    """Reads the left of a definition: a name, or a name and its arguments."""

    def is_function(self, name: str) -> bool:
        return (
            not self.is_latex or len(name.partition("_")[0]) == 1 or name.partition("_")[0] in GREEK.values()
        )

    def head(self, node: Node) -> tuple[str, tuple[str, ...]]:
        if node.kind not in ("name", "call") or any(part.kind != "name" for part in node.parts):
            raise Fault(node.place, "A key of the notation is a name, or a function such as u(s).")
        return node.text, tuple(part.text for part in node.parts)


def _notation(claim: Claim) -> Notation:
    notation = {}
    for key, source in claim.notation.items():
        heads = _Heads({}, closed=False)
        is_bare_latex = ("\\" in key or "{" in key) and "$" not in key
        name, arguments = interpret(f"${key}$" if is_bare_latex else key, heads, heads.head, claim.macros)
        notation[name] = (arguments, source)
    return notation
