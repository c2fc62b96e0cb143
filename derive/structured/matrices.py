"""Matrix formulas: sums and products of explicit matrices, kept unexpanded, and their derivatives.

A product such as A P Aᴴ stays a product. Its derivative then costs a few small matrices, where the
expanded one would cost a long formula in every entry.
"""

from collections.abc import Mapping
from typing import Any

import sympy as sp

from ellipsym.derive.errors import InputError
from ellipsym.derive.reading import interpret
from ellipsym.derive.reading import matrices as written

MAX_POWER = 8
_OPERATIONS: dict[type, Any] = {
    written.adjoint: sp.Adjoint,
    written.transpose: sp.Transpose,
    written.conj: lambda matrix: sp.Transpose(sp.Adjoint(matrix)),
}
_WRITTEN = {
    sp.MatAdd: sp.Add,
    sp.MatMul: sp.Mul,
    sp.Adjoint: written.adjoint,
    sp.Transpose: written.transpose,
    sp.Inverse: lambda matrix, *_: written.power(matrix, -1),
}


def read_matrix_formula(
    source: str, matrices: Mapping[str, sp.MatrixExpr], scalars: Mapping[str, sp.Expr]
) -> sp.MatrixExpr | sp.Expr:
    """A formula in named matrices and scalars. It is a scalar if it names no matrix."""
    builder = written.MatrixBuilder(
        {**scalars, **{name: written.MatrixName(name) for name in matrices}}, closed=True
    )
    try:
        return _as_matrix(interpret(source, builder, builder.value), matrices)
    except sp.ShapeError:
        sizes = ", ".join(f"{name} is {m.rows} × {m.cols}" for name, m in matrices.items())
        raise InputError(f"The sizes in '{source}' do not fit: {sizes}.") from None


def _as_matrix(formula: Any, matrices: Mapping[str, sp.MatrixExpr]) -> Any:
    if not formula.has(written.MatrixName, written.Operator):
        return formula
    if formula.is_Symbol:
        return matrices[formula.name]
    parts = [_as_matrix(part, matrices) for part in formula.args]
    are_matrices = all(part.is_Matrix for part in parts)
    if formula.is_Mul:
        return sp.MatMul(*parts)
    if formula.is_Add and not are_matrices:
        raise InputError(f"'{formula}' adds a number to a matrix. Multiply the number by I.")
    if formula.is_Add:
        return sp.MatAdd(*parts)
    if type(formula) in _OPERATIONS and are_matrices:
        return _OPERATIONS[type(formula)](*parts)
    if isinstance(formula, sp.Pow | written.power) and parts[1].is_Integer and abs(parts[1]) <= MAX_POWER:
        return sp.MatPow(*parts)
    raise InputError(
        f"Cannot use '{formula}'. Matrices take +, *, ^H, ^T, conj and whole powers up to {MAX_POWER}."
    )


def simplest(formula: Any) -> sp.MatrixExpr:
    """Any SymPy matrix formula as explicit matrices under MatAdd, MatMul, Inverse, Adjoint and Transpose."""
    if isinstance(formula, sp.MatrixBase):
        return sp.ImmutableMatrix(formula)
    if formula.has(sp.MatrixSymbol):
        raise InputError(
            "A MatrixSymbol has no entries to differentiate. Give an explicit Matrix of symbols."
        )
    if isinstance(formula, sp.MatPow) and formula.exp.is_Integer and formula.exp != 0:
        base = simplest(formula.base)
        factor = base if formula.exp > 0 else sp.Inverse(base)
        return sp.MatMul(*[factor] * abs(formula.exp)) if abs(formula.exp) > 1 else factor
    if isinstance(formula, sp.MatMul | sp.MatAdd | sp.Adjoint | sp.Transpose):
        return formula.func(*(simplest(part) if part.is_Matrix else part for part in formula.args))
    return sp.ImmutableMatrix(formula.as_explicit())


def derivative(formula: Any, symbol: sp.Symbol) -> sp.MatrixExpr:
    """The derivative of a `simplest` formula in a real symbol, by the product rule."""
    if symbol not in formula.free_symbols:
        return sp.ImmutableMatrix.zeros(*formula.shape)
    if isinstance(formula, sp.MatrixBase) or not formula.is_Matrix:
        return formula.diff(symbol)
    parts = formula.args
    if isinstance(formula, sp.Inverse):
        return sp.MatMul(-1, formula, derivative(formula.arg, symbol), formula)
    if isinstance(formula, sp.Adjoint | sp.Transpose):
        return formula.func(derivative(formula.arg, symbol))
    slopes = {n: derivative(part, symbol) for n, part in enumerate(parts) if symbol in part.free_symbols}
    if isinstance(formula, sp.MatAdd):
        return sp.MatAdd(*slopes.values())
    return sp.MatAdd(*(sp.MatMul(*parts[:n], slope, *parts[n + 1 :]) for n, slope in slopes.items()))


def multiplied_out(formula: Any) -> sp.ImmutableMatrix:
    return sp.ImmutableMatrix(formula.doit().as_explicit()) if formula.is_MatrixExpr else formula


def named_parts(formulas: list[Any]) -> tuple[list[Any], dict[sp.Symbol, sp.ImmutableMatrix]]:
    """The formulas with names B1, B2, ... for the explicit matrices inside them, and those matrices."""
    names: dict[Any, sp.Symbol] = {}

    def outline(part: Any) -> Any:
        if isinstance(part, sp.MatrixBase):
            if part == sp.eye(part.rows):
                return written.MatrixName("I")
            return names.setdefault(part, written.MatrixName(f"B{len(names) + 1}"))
        return _WRITTEN[type(part)](*map(outline, part.args)) if part.is_Matrix else part

    outlines = [formula if isinstance(formula, sp.MatrixBase) else outline(formula) for formula in formulas]
    return outlines, {name: matrix for matrix, name in names.items()}
