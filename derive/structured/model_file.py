"""Model files: a structured model, its number of samples and its sweep, in TOML."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sympy as sp
from pydantic import BaseModel, Field, PositiveInt, StrictFloat, StrictInt

from ellipsym.derive.algebra.functions import substitute
from ellipsym.derive.errors import InputError
from ellipsym.derive.models.model import model
from ellipsym.derive.reading import read_formula, read_number
from ellipsym.derive.structured.matrices import read_matrix_formula
from ellipsym.derive.structured.model import MAX_DIM, StructuredModel, real_symbol, structured_model
from ellipsym.derive.toml_file import Keys, TomlFile

Formula = str | StrictInt | StrictFloat
ROW, COLUMN = sp.Symbol("row", integer=True), sp.Symbol("col", integer=True)
RESERVED = ("j", "I", "N", "t", "pi", "H", "T", ROW.name, COLUMN.name)


class Steps(BaseModel):
    start: Formula = Field(alias="from")
    to: Formula
    count: int = Field(ge=2, le=10_000)


class Columns(BaseModel):
    columns: list[Formula] = Field(min_length=1, max_length=MAX_DIM)


Matrix = Formula | list[Formula] | list[list[Formula]] | Columns


class Schema(BaseModel):
    title: str = ""
    generator: str
    dim: int = Field(ge=1, le=MAX_DIM)
    complex: bool = False
    support: Formula | None = None
    assume: list[str] | str = []
    power: Formula | None = None
    samples: PositiveInt | list[PositiveInt] | None = None
    parameters: list[str] | str
    interest: list[str] | dict[str, str] | str | None = None
    unknown: list[str] | str = []
    scatter: Matrix | None = None
    location: Matrix | None = None
    matrices: dict[str, Matrix] = {}
    values: dict[str, Formula | list[Formula] | Steps] = {}


@dataclass(frozen=True)
class ModelFile:
    structured: StructuredModel
    samples: int | list[int] | None
    sweep: Mapping[str, Sequence[Any]]


def read_model_file(path: Path | str, values: Mapping[str, Any] | None = None) -> ModelFile:
    """The model in a file. `values` replace the file's own; a list sweeps, and None leaves a symbol free."""
    file = TomlFile.read(Path(path))
    keys = file.checked(file.data, Schema)

    @contextmanager
    def blame(*place: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise file.error(place, str(error)) from None

    with blame("generator"):
        assume = [keys.assume] if isinstance(keys.assume, str) else keys.assume
        generator = model(
            keys.generator,
            dim=keys.dim,
            complex=keys.complex,
            support=keys.support,
            assume=assume,
            power=keys.power,
        )
    with blame("values"):
        settings = {name: _listed(value) for name, value in {**keys.values, **(values or {})}.items()}
    parameters = [keys.parameters] if isinstance(keys.parameters, str) else keys.parameters
    names = [*parameters, *settings, *keys.matrices]
    if taken := [
        name for name in names if name in RESERVED or (name in keys.matrices and names.count(name) > 1)
    ]:
        place: Keys = ["matrices", taken[0]] if taken[0] in keys.matrices else ["parameters"]
        raise file.error(place, f"The name '{taken[0]}' has another meaning here. Choose another.")

    scalars = {name: real_symbol(name) for name in (*parameters, *settings)}
    reader = _MatrixReader(
        keys.dim, scalars | {"j": sp.I, "N": sp.Integer(keys.dim), "row": ROW, "col": COLUMN}
    )
    for name, source in keys.matrices.items():
        with blame("matrices", name):
            reader.matrices[name] = reader.read(source, keys.dim)
    with blame("scatter"):
        scatter = None if keys.scatter is None else reader.read(keys.scatter, keys.dim)
    with blame("location"):
        location = None if keys.location is None else reader.read(keys.location, 1)
    with blame("parameters"):
        structured = structured_model(
            generator,
            parameters,
            scatter,
            location,
            interest=keys.interest,
            unknown=keys.unknown,
            title=keys.title,
        )
    with blame("values"):
        structured = structured.at({name: given[0] for name, given in settings.items() if len(given) == 1})
    return ModelFile(
        structured, keys.samples, {name: given for name, given in settings.items() if len(given) > 1}
    )


def _listed(value: Any) -> list[Any]:
    if isinstance(value, Steps):
        start, end = read_number(value.start), read_number(value.to)
        return [start + (end - start) * sp.Rational(n, value.count - 1) for n in range(value.count)]
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


class _MatrixReader:
    def __init__(self, dim: int, scalars: Mapping[str, sp.Expr]) -> None:
        self.dim, self.scalars = dim, scalars
        self.matrices: dict[str, sp.MatrixExpr] = {"I": sp.ImmutableMatrix.eye(dim)}

    def read(self, source: Matrix, width: int) -> sp.MatrixExpr:
        """A matrix formula, a list of rows, `columns`, or an entry's formula to fill `width` columns."""
        if isinstance(source, Columns):
            return self._filled([list(map(self._scalar, source.columns))] * self.dim)
        if isinstance(source, list):
            rows = [row if isinstance(row, list) else [row] for row in source]
            if len({len(row) for row in rows}) != 1 or not rows[0] or max(len(rows), len(rows[0])) > MAX_DIM:
                raise InputError(f"A matrix has 1 to {MAX_DIM} rows and columns, and rows of equal length.")
            return self._filled([list(map(self._scalar, row)) for row in rows])
        formula = read_matrix_formula(str(source), self.matrices, self.scalars)
        if not isinstance(formula, sp.MatrixExpr):
            return self._filled([[formula] * width] * self.dim)
        if not formula.free_symbols.isdisjoint((ROW, COLUMN)):
            raise InputError("row and col belong in the formula of an entry, not beside a matrix.")
        return formula

    def _scalar(self, source: Formula) -> sp.Expr:
        return read_formula(source, self.scalars, closed=True)

    @staticmethod
    def _filled(rows: list[list[sp.Expr]]) -> sp.ImmutableMatrix:
        return sp.ImmutableMatrix(
            len(rows), len(rows[0]), lambda i, k: substitute(rows[i][k], {ROW: sp.S(i), COLUMN: sp.S(k)})
        )
