"""Tables of numbers, from and to files: CSV and its kin, .npy, .npz and MATLAB's .mat."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ellipsym.derive.errors import InputError, suggestion
from ellipsym.derive.files import write_whole
from ellipsym.numerics.data.text_layout import read_cell

ARRAY_SUFFIXES = (".npy", ".npz", ".mat")
TEXT_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": " ", ".dat": " "}
SPREADSHEET_SUFFIXES = (".xlsx", ".xls", ".ods")

#: Names, numbers counted from 1, or ranges such as '2-4'; as a list, or as one text with commas.
Columns = str | Sequence[str | int] | None


@dataclass(frozen=True)
class Table:
    """Rows are samples. `notes` say what in the file was left out."""

    values: np.ndarray
    names: tuple[str, ...]
    notes: tuple[str, ...] = ()

    @property
    def is_complex(self) -> bool:
        return np.iscomplexobj(self.values)


def read_table(path: Path | str, columns: Columns = None) -> Table:
    """The finite numbers in a file, real unless a cell has an imaginary part.

    FILE:NAME picks one array of a .npz or .mat file. An array may have leading batch axes.
    """
    path = Path(path)
    file, _, variable = path.name.rpartition(":")
    if Path(file).suffix.lower() in ARRAY_SUFFIXES:
        return _checked(_read_array(path.with_name(file), variable), columns, f"In {path}, ")
    if path.suffix.lower() in ARRAY_SUFFIXES:
        return _checked(_read_array(path, None), columns, f"In {path}, ")
    if path.suffix.lower() in SPREADSHEET_SUFFIXES:
        raise InputError(f"{path} is a workbook. Save the sheet as CSV.")
    return _read_text(path, columns)


def as_table(data: Any, columns: Columns = None) -> Table:
    """A Table from a path, a data frame or an array."""
    if isinstance(data, Table) and columns is None:
        return data
    if isinstance(data, str | Path):
        return read_table(data, columns)
    return _checked(data, columns, "In the input, ")


def read_point(source: Any, dim: int, is_complex: bool, role: str) -> np.ndarray:
    """A point from one number for every coordinate, an array, or a text such as '1,2+3j'."""
    if isinstance(source, str):
        source = [read_cell(cell) for cell in re.split("[,;]", source.strip("[] "))]
    point = np.atleast_1d(np.vectorize(_number_or_nan, otypes=[complex])(source))
    if point.shape[-1] not in (1, dim) or not np.isfinite(point).all():
        raise InputError(f"The {role} must be N = {dim} finite numbers with commas between, or one for all.")
    if point.imag.any() and not is_complex:
        raise InputError(f"The {role} is complex, but the data are real.")
    return (point if is_complex else point.real) + np.zeros(dim)


def write_table(path: Path, table: Table) -> None:
    """Write rows with all their digits, in the format that the file's ending names."""
    values, suffix, buffer = table.values, path.suffix.lower(), io.BytesIO()
    if suffix == ".npy":
        np.save(buffer, values)
    elif suffix == ".npz":
        np.savez(buffer, data=values)
    elif suffix == ".mat":
        from scipy.io import savemat

        savemat(buffer, {"data": values})
    elif suffix in TEXT_SEPARATORS:
        buffer.write(as_text(table, TEXT_SEPARATORS[suffix]).encode())
    else:
        raise InputError(f"End the name '{path}' in one of {', '.join([*TEXT_SEPARATORS, *ARRAY_SUFFIXES])}.")
    write_whole(path, buffer.getvalue())


def as_text(table: Table, separator: str = ",") -> str:
    rows = (separator.join(repr(cell).strip("()") for cell in row.tolist()) for row in table.values)
    return "\n".join([separator.join(table.names), *rows]) + "\n"


def default_names(count: int) -> list[str]:
    return [f"x{j + 1}" for j in range(count)]


def _read_text(path: Path, columns: Columns) -> Table:
    from ellipsym.numerics.data.text_table import read_text_table

    table = read_text_table(path)
    indices, notes = table.default_columns() if columns is None else (_chosen(columns, table.names), [])
    if table.layout.titles:
        notes.append(f"The data start on line {table.lines[0][0]}; the lines above are read as headings.")
    values = np.column_stack([table.column(j) for j in indices])
    names = tuple(
        table.names[j] or name for j, name in zip(indices, default_names(len(indices)), strict=True)
    )
    return Table(values if values.imag.any() else np.ascontiguousarray(values.real), names, tuple(notes))


def _read_array(path: Path, variable: str | None) -> np.ndarray:
    try:
        with path.open("rb") as file:
            if path.suffix.lower() == ".mat":
                from scipy.io import loadmat

                stored = loadmat(file)
            else:
                stored = np.load(file, allow_pickle=False)
            if isinstance(stored, np.ndarray):
                return stored
            arrays = {name: array for name, array in stored.items() if isinstance(array, np.ndarray)}
    except NotImplementedError:
        raise InputError(f"{path} is a version 7.3 file. Save it again with save(..., '-v7').") from None
    except Exception as error:  # A damaged file makes these readers raise errors of many kinds.
        cause = getattr(error, "strerror", None) or f"it is not a {path.suffix} file of plain numbers"
        raise InputError(f"Cannot read {path}: {cause}.") from None
    tables = [name for name, array in arrays.items() if array.dtype.kind in "iufc" and array.size > 1]
    if variable in arrays or (variable is None and len(tables) == 1):
        return arrays[variable or tables[0]]
    if not tables:
        raise InputError(f"{path} holds no array of numbers.")
    raise InputError(f"{path} holds the arrays {', '.join(tables)}. Choose one, as in {path}:{tables[0]}.")


def _checked(data: Any, columns: Columns, place: str) -> Table:
    try:
        values = data.filled(np.nan) if np.ma.is_masked(data) else np.asarray(data)
    except (TypeError, ValueError):
        raise InputError(f"{place}the data must be an array of numbers, with rows of one length.") from None
    if values.ndim == 0 or not values.size:
        raise InputError(f"{place}the data hold no rows of samples.")
    values = values[:, None] if values.ndim == 1 else values
    names = [str(name) for name in getattr(data, "columns", default_names(values.shape[-1]))]
    indices = list(range(len(names))) if columns is None else _chosen(columns, names)
    cells = values if columns is None else values[..., indices]
    if cells.dtype.kind in "biufc":
        values = np.asarray(cells, complex if cells.dtype.kind == "c" else float)
    else:
        values = np.vectorize(_number_or_nan, otypes=[complex])(cells)
        values = values if values.imag.any() else values.real
    if not np.isfinite(values).all():
        *batch, row, column = position = tuple(np.argwhere(~np.isfinite(values))[0].tolist())
        where = f"{f'data set {batch}, ' if batch else ''}row {row + 1}, column {indices[column] + 1}"
        raise InputError(f"{place}{where}: '{cells[position]}' is missing, or not a finite number.")
    return Table(values, tuple(names[j] for j in indices))


def _number_or_nan(cell: Any) -> complex:
    try:
        return complex(cell)
    except (TypeError, ValueError):
        return np.nan


def _chosen(columns: str | Sequence[str | int], names: list[str]) -> list[int]:
    picks = columns.split(",") if isinstance(columns, str) else columns
    indices = [index for pick in picks for index in _picked(pick, names)]
    if not indices or len(set(indices)) < len(indices):
        raise InputError("Choose at least one column, and each only once.")
    return indices


def _picked(pick: str | int, names: list[str]) -> Sequence[int]:
    text = str(pick).strip()
    matches = [j for j, name in enumerate(names) if name == text] or [
        j for j, name in enumerate(names) if name.lower() == text.lower()
    ]
    if text and matches and isinstance(pick, str):
        if len(matches) > 1:
            raise InputError(f"Several columns are named '{text}'. Choose them by number.")
        return matches
    if span := re.fullmatch(r"(\d{1,9})(?:\s*[-:]\s*(\d{1,9}))?", text):
        first, last = int(span[1]), int(span[2] or span[1])
        if not 1 <= first <= last <= len(names):
            raise InputError(f"There is no column {text}: columns count from 1 to {len(names)}.")
        return range(first - 1, last)
    raise InputError(f"There is no column '{text}'.{suggestion(text, filter(None, names))}")
