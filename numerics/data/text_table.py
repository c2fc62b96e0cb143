"""Reads CSV and its kin into columns of numbers, and says where a cell is not one."""

import io
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ellipsym.derive.errors import InputError
from ellipsym.derive.files import read_text
from ellipsym.numerics.data.text_layout import MISSING, Layout, Line, find_layout, read_cell, split

NO_CONTENT = re.compile(r"""[\s,;|"]*$|\s*[#%]\s|[\s|:+]*---[\s|:+-]*$""")
SPACED_COMPLEX = re.compile(r"(?<=\d) ([+-]) *(?=[\d.]+(?:e[+-]?\d+)?[ij]\b)")
ROW_NAME_HEADER = re.compile(r"|unnamed: 0|(row|sample|case|obs)?[ ._]?(index|idx|id|names?|no\.?)?|#|x?\.+1")
SUMMARY_ROW = re.compile(
    r"(grand )?(totals?|sum|mean|average|median|s\.?d\.?|std?\.? ?(dev\.?)?|variance) ?(\(.*\))?:?",
    re.IGNORECASE,
)
#: How many of the last rows may be summaries.
SUMMARY_ROWS = 10
#: A fraction, or a number with a currency sign or a unit. The groups are the signs around it.
MEASURE = re.compile(r"[+-]?([$€£¥]?) ?[+-]?\d+(?:[.,/]\d+)? ?(\D{0,12})")
#: A first column that counts this many rows or more is no accident.
COUNTER_ROWS = 5


@dataclass(frozen=True)
class TextTable:
    path: Path
    layout: Layout
    cells: pd.DataFrame
    lines: list[Line]

    @property
    def names(self) -> list[str]:
        return self.layout.header or [""] * self.layout.width

    def column(self, index: int) -> np.ndarray:
        cells = self.cells[index]
        if cells.dtype.kind in "iuf":
            values = cells.to_numpy(float)
        else:
            values = np.array([read_cell(str(cell), self.layout.decimal) for cell in cells.tolist()], complex)
        if (bad := np.flatnonzero(~np.isfinite(values))).size:
            raise InputError(self._complaint(int(bad[0]), index, is_all=bad.size == len(values)))
        return values

    def default_columns(self) -> tuple[list[int], list[str]]:
        """Every column but empty ones and row names, and a note on what was left out."""
        indices = [j for j, name in enumerate(self.names) if name or not self._is_empty(j)]
        if len(indices) < 2 or not self._holds_row_names(indices[0]):
            return indices, []
        labels = self.cells[indices[0]].iloc[-SUMMARY_ROWS:]
        for (number, _), label in zip(self.lines[-SUMMARY_ROWS:], labels, strict=True):
            if SUMMARY_ROW.fullmatch(label := str(label).strip()):
                raise InputError(f"{self.path}, line {number}: '{label}' is not a sample. Delete that row.")
        return indices[1:], [f"Column {indices[0] + 1} holds row names or numbers, and is left out."]

    def _is_empty(self, index: int) -> bool:
        return self.cells[index].dtype.kind not in "iufb" and not any(map(str, self.cells[index].str.strip()))

    def _holds_row_names(self, index: int) -> bool:
        labels = self.cells[index]
        if not labels.is_unique:
            return False
        if labels.dtype.kind not in "iuf":
            measures = (MEASURE.fullmatch(str(label).strip()) for label in labels)
            units = {measure and measure.groups() for measure in measures}
            is_measured = len(units) == 1 and None not in units
            return not is_measured and all(read_cell(str(x), self.layout.decimal) is None for x in labels)
        if labels.dtype.kind == "f":
            return False
        if self.layout.header and ROW_NAME_HEADER.fullmatch(self.names[index].lower()):
            return True
        is_counter = len(labels) >= COUNTER_ROWS and labels.iloc[0] in (0, 1) and (np.diff(labels) == 1).all()
        if is_counter and len(labels) != self.layout.width:  # A square table is a matrix.
            last = self.layout.width
            raise InputError(
                f"{self.path}: column {index + 1} counts the rows, so it may be an index rather than data. "
                f"Leave it out with --columns {index + 2}-{last}, or keep it with {index + 1}-{last}."
            )
        return False

    def _complaint(self, row: int, index: int, is_all: bool) -> str:
        number, text = self.lines[row]
        cell = [*split(text, self.layout.separator), *[""] * self.layout.width][index]
        column = f"column {index + 1}" + (f" ('{self.names[index]}')" if self.names[index] else "")
        fault = "the value is missing" if cell.lower() in MISSING else f"'{cell[:40]}' is not a finite number"
        remedy = (
            "Write plain numbers, or choose other columns with --columns."
            if is_all
            else "Correct it, or delete the row."
        )
        if not is_all and ("," in cell or self.layout.decimal == ","):
            remedy += f" The decimal mark here is '{self.layout.decimal}', and thousands take no separator."
        return f"{self.path}, row {row + 1} (line {number}), {column}: {fault}. {remedy}"


def read_text_table(path: Path) -> TextTable:
    text = read_text(path)
    if " +" in text or " -" in text:
        text = SPACED_COMPLEX.sub(r"\1", text)
    lines = [(n, line) for n, line in enumerate(text.split("\n"), 1) if not NO_CONTENT.match(line)]
    if not lines:
        raise InputError(f"{path} is empty.")
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.")
    layout = find_layout(lines, str(path))
    body = lines[layout.start :]
    return TextTable(path, layout, _cells(path, body, layout), body)


def _cells(path: Path, body: list[Line], layout: Layout) -> pd.DataFrame:
    # A first row of the right width makes pandas refuse every longer one, rather than guess an index.
    first = layout.separator.join(["0"] * layout.width)
    try:
        cells = pd.read_csv(
            io.BytesIO("\n".join([first, *(text for _, text in body)]).encode()),
            sep=r"\s+" if layout.separator == " " else layout.separator,
            decimal=layout.decimal,
            header=None,
            na_filter=False,
            skipinitialspace=True,
            low_memory=False,
        ).iloc[1:]
    except pd.errors.ParserError:
        cells = None
    if cells is not None and len(cells) == len(body):
        return cells
    for number, text in body:
        if text.count('"') % 2:
            raise InputError(f"{path}, line {number}: a quotation mark is not closed on this line.")
        if (count := len(split(text, layout.separator))) > layout.width:
            raise InputError(
                f"{path}, line {number}: this row has {count} cells, but others have {layout.width}."
            )
    raise InputError(f"{path} cannot be read as a table with '{layout.separator}' between cells.")
