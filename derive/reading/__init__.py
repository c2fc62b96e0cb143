"""The formula reader: plain text, or LaTeX between $ signs, to SymPy. Nothing is evaluated as Python."""

import re
from collections.abc import Callable, Collection, Mapping
from decimal import Decimal
from numbers import Rational, Real
from types import MappingProxyType
from typing import Any, TypeVar

import sympy as sp
from sympy.core.function import AppliedUndef

from ellipsym.derive.errors import InputError
from ellipsym.derive.limits import within
from ellipsym.derive.reading.builder import Builder
from ellipsym.derive.reading.latex_parser import LatexParser
from ellipsym.derive.reading.latex_tokens import latex_tokens
from ellipsym.derive.reading.parser import Parser
from ellipsym.derive.reading.syntax import MAX_LENGTH, Fault, Node
from ellipsym.derive.reading.tokens import GREEK, plain_tokens

Result = TypeVar("Result")
NOTHING: Mapping[str, Any] = MappingProxyType({})
_MATHS = re.compile(r"\s*(?:\$\$(.*)\$\$|\$(.*)\$|\\\((.*)\\\)|\\\[(.*)\\\])\s*", re.DOTALL)


def read_formula(
    source: Any,
    symbols: Mapping[str, sp.Basic] = NOTHING,
    *,
    closed: bool = False,
    factors: Collection[str] = (),
    macros: Mapping[str, str] = NOTHING,
) -> sp.Expr:
    """Text, a number or a SymPy expression, as an expression in our symbols with exact numbers.

    t and N are always known, and a name in `symbols` becomes its value (a Lambda is a function). Any other
    name is a positive parameter or, if `closed`, an error. A name in `factors` multiplies a bracket after it.
    """
    builder = Builder(symbols, closed=closed, factors=factors)
    value = (
        interpret(source, builder, builder.value, macros)
        if isinstance(source, str)
        else _adopt(source, builder)
    )
    if not isinstance(value, sp.Expr) or value.is_Matrix:
        raise InputError(f"A formula is needed, not {source}.")
    if value.has(sp.I) and not any(known.has(sp.I) for known in symbols.values()):
        raise InputError(f"The formula {source} is not real.")
    return value


def read_condition(
    source: Any,
    symbols: Mapping[str, sp.Basic] = NOTHING,
    closed: bool = False,
    *,
    macros: Mapping[str, str] = NOTHING,
) -> sp.Basic:
    """Such as 'k > -1' or '0 < s <= 1', unevaluated: it stands even where the symbols make it true."""
    builder = Builder(symbols, closed=closed)
    if isinstance(source, str):
        return interpret(source, builder, builder.condition, macros)
    if not isinstance(source, sp.Rel | sp.And | sp.Or):
        raise InputError(f"A condition such as 's > 1' is needed, not {source}. Give it as text.")
    if isinstance(source, sp.Rel):
        return source.func(*(_adopt(side, builder) for side in source.args), evaluate=False)
    return source.func(*(read_condition(part, symbols, closed) for part in source.args))


def read_number(source: Any) -> sp.Expr:
    """An exact real number, from such as 0.1, '1/3', '1e6' or 'sqrt(2)'. It may be infinite."""
    value = read_formula(source)
    if not (value.is_number and value.is_extended_real):
        raise InputError(f"A real number is needed, not '{source}'.")
    return value


def interpret(
    source: str, builder: Builder, build: Callable[[Node], Result], macros: Mapping[str, str] = NOTHING
) -> Result:
    """Parse `source` with the builder's names and `build` its tree. Any fault becomes an InputError."""
    if len(source) > MAX_LENGTH:
        raise InputError(f"A formula may have {MAX_LENGTH} characters at most; this one has {len(source)}.")

    def step() -> tuple[Result]:
        tree = _parse(source, builder, macros)
        builder.learn_factors(tree)
        return (build(tree),)

    try:
        built = within(builder.seconds, step)
    except Fault as fault:
        raise fault.shown_in(source) from None
    if built is None:
        raise Fault(0, f"It takes more than {builder.seconds} seconds to build.").shown_in(source)
    return built[0]


def _parse(source: str, builder: Builder, macros: Mapping[str, str]) -> Node:
    maths = _MATHS.fullmatch(source)
    builder.is_latex = maths is not None
    if maths is None:
        return Parser(plain_tokens(source), len(source.rstrip()), builder.is_function).formula()
    start, stop = maths.span(maths.lastindex or 0)
    return LatexParser(latex_tokens(source, start, stop, macros), stop, builder.is_function).formula()


def _adopt(source: Any, builder: Builder) -> sp.Basic:
    """A Python number, or a SymPy expression with its symbols matched to ours by name."""
    if isinstance(source, Rational) and not isinstance(source, bool):
        return sp.Rational(int(source.numerator), int(source.denominator))
    if isinstance(source, Real | Decimal) and not isinstance(source, bool) and source == source:
        return read_formula(str(source).replace("Infinity", "inf"))
    if not isinstance(source, sp.Basic) or source.has(sp.nan, sp.zoo):
        raise InputError(f"A formula or a real number is needed, not {source!r}.")
    if undefined := source.atoms(AppliedUndef):
        raise InputError(f"{min(undefined, key=str).func} is not a known function.")
    meanings = {number: read_formula(str(number)) for number in source.atoms(sp.Float)}
    for symbol in source.free_symbols:
        try:
            meanings[symbol] = builder.symbol(Node("name", 0, GREEK.get(symbol.name, symbol.name)))
        except Fault as fault:
            raise InputError(str(fault)) from None
    return source.xreplace(meanings)
