"""Reading a claim's formulas: expectations, the model's functions, and the paper's own notation."""

from collections.abc import Mapping
from typing import Any

import sympy as sp
from sympy.core.symbol import Str

from ellipsym.derive.claims.file import Claim
from ellipsym.derive.claims.terms import Named
from ellipsym.derive.errors import InputError, suggestion
from ellipsym.derive.reading import interpret, read_formula
from ellipsym.derive.reading.builder import Builder, require_count
from ellipsym.derive.reading.matrices import MEANS, MatrixBuilder, MatrixName, Operator, mean
from ellipsym.derive.reading.syntax import Fault, Node
from ellipsym.derive.reading.tokens import GREEK
from ellipsym.derive.symbols import Q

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
        psi = self.known("psi")
        return psi(Q) if isinstance(psi, sp.Lambda) and self.known(node.text) == psi else super().name(node)

    def reciprocal(self, node: Node) -> Any:
        """Factor by factor, so that the echo keeps 2(N + 1) as the author wrote it."""
        below = node.parts[0].ungrouped
        if below.kind != "product" or self.reads_matrices:
            return super().reciprocal(node)
        return sp.Mul(*(1 / self.value(factor) for factor in below.parts))

    def is_function(self, name: str) -> bool:
        return (name in MEANS and self.known(name) is None) or super().is_function(name)

    def call(self, node: Node) -> Any:
        if node.text in MEANS and self.known(node.text) is None:
            require_count(node, 1, 1)
            return mean(self.value(node.parts[0]))
        return super().call(node)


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
