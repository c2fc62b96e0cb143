"""Finds the separator, decimal mark, header and first data row of a table in text."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

from ellipsym.derive.errors import InputError
from ellipsym.numerics.data.ambiguities import require_no_thousands, require_unsplit

#: In order of preference. A space stands for any run of blanks.
SEPARATORS = (",", ";", "\t", "|", " ")
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?", "."}
HEAD_LINES = 400
PLAIN_COMPLEX = re.compile(r"-?\d+(\.\d*)?(e[+-]\d+)?[+-]\d+(\.\d*)?(e[+-]\d+)?[ij]")
INTEGER = re.compile(r"\d+")

Line = tuple[int, str]


@dataclass(frozen=True)
class Layout:
    separator: str
    decimal: str
    #: A name for each column, empty where it has none; or None if there is no header.
    header: list[str] | None
    width: int
    #: How many of the lines precede the data, and how many of those precede the header.
    start: int
    titles: int


def read_cell(cell: str, decimal: str = ".") -> complex | None:
    """The number in a cell, as NumPy, MATLAB, R or a spreadsheet writes it; None if it holds none."""
    if decimal == "." and PLAIN_COMPLEX.fullmatch(cell):  # The common case, at five times the speed.
        return complex(cell[:-1] + "j")
    text = cell.strip().replace("−", "-")
    if "_" in text or (decimal == "," and "." in text) or not any(map(str.isdigit, text)):
        return None
    if text.startswith("(") and not text.endswith(("j)", "i)")):  # An accountant's (5) is -5.
        return None
    text = re.sub(r"\s*([+-])\s*", r"\1", text.replace(decimal, ".")).replace("+-", "-")
    try:
        return complex(re.sub(r"\*?[iI](?=\)?$)", "j", text))
    except ValueError:
        return None


def find_layout(lines: list[Line], name: str) -> Layout:
    """`lines` are the file's lines that hold something, each with its number."""
    head = [text for _, text in lines[:HEAD_LINES]]
    try:
        parsed = {separator: [split(text, separator) for text in head] for separator in SEPARATORS}
    except csv.Error as error:
        raise InputError(f"{name} cannot be read as a table: {error}.") from None
    separator = max(SEPARATORS, key=lambda separator: _digits_read(parsed[separator]))
    # One column with decimal commas needs its name to tell it from two columns with a cell missing.
    if (
        _usual_width(parsed[separator]) == 1
        and ("," in head[0] or _is_number(head[0]))
        and _usual_width(parsed[","]) > 1
    ):
        separator = ","
    rows = parsed[separator]
    width = _usual_width(rows)
    body = [row for row in rows if len(row) == width]
    numeric = [j for j in range(width) if any(_is_number(row[j]) for row in body[len(body) // 2 :])]
    if not numeric:
        raise InputError(f"{name} holds no column of numbers. A line of it reads '{head[-1].strip()[:60]}'.")

    whole = (
        i for i, row in enumerate(rows) if len(row) == width and all(_is_number(row[j]) for j in numeric)
    )
    start = next(whole, len(rows) - 1)
    while start and _is_data(rows[start - 1], numeric, width):
        start -= 1
    header = None
    if is_numbered := _is_numbered_header(rows[start:]):
        header = [""] + [f"column {j + 1}" for j in range(1, width)] if not rows[start][0] else None
        start += 1
    elif start and len(rows[start - 1]) == width and sum(map(bool, rows[start - 1])) > (len(numeric) > 2):
        header = rows[start - 1]
    elif start and len(rows[start - 1]) == width - 1:
        header = _short_header(rows[start - 1], rows[start:], lines[start], name)
    titles = start - (is_numbered or header is not None)
    for place, (number, text) in enumerate(lines[:titles]):
        if _holds_data(rows[place], [each[place] for each in parsed.values()], titles < start):
            raise InputError(
                f"{name}, line {number}: '{text.strip()[:60]}' holds numbers, but does not fit the rows "
                f"below it, which have {width} cells. Correct it, or delete the line."
            )
    if header is None:
        require_unsplit(rows[start:], rows[start - 1] if start else [], separator, name)
    return Layout(separator, _decimal_mark(rows[start:], separator, name), header, width, start, titles)


def split(text: str, separator: str) -> list[str]:
    text = text.replace("\t", " ").strip() if separator == " " else text
    return [cell.strip() for cell in next(csv.reader([text], delimiter=separator, skipinitialspace=True))]


def _is_number(cell: str) -> bool:
    return read_cell(cell) is not None or read_cell(cell, ",") is not None


def _usual_width(rows: list[list[str]]) -> int:
    widths = Counter(len(row) for row in rows if any(map(_is_number, row)))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _digits_read(rows: list[list[str]]) -> int:
    """How well a separator does: the digits that fall in numbers, in rows of the usual width."""
    width = _usual_width(rows)
    numbers = (cell for row in rows if len(row) == width for cell in row if _is_number(cell))
    return sum(sum(map(str.isdigit, cell)) for cell in numbers)


def _is_data(row: list[str], numeric: list[int], width: int) -> bool:
    """A damaged first row counts as data, so that it is reported rather than taken for a title."""
    if len(row) != width:
        return all(map(_is_number, row)) and (len(row) > 1 or width == 2)
    cells = [row[j] for j in numeric]
    return any(map(_is_number, cells)) or (any(cells) and all(cell.lower() in MISSING for cell in cells))


def _holds_data(title: list[str], other_splits: list[list[str]], has_header: bool) -> bool:
    """Whether a line that was taken for a title may be a row. Above a header, only numbers alone are."""
    if not has_header and 2 * sum(map(_is_number, title)) > max(len(title), 2):
        return True
    for cells in (list(filter(None, cells)) for cells in other_splits):
        count = sum(map(_is_number, cells))
        starts_as_row = bool(cells) and _is_number(cells[0]) and not INTEGER.fullmatch(cells[0])
        if count == len(cells) > 1 or (not has_header and starts_as_row and 2 * count >= len(cells)):
            return True
    return False


def _is_numbered_header(rows: list[list[str]]) -> bool:
    """Whether the first row is 0, 1, 2, ..., as pandas names columns by default."""
    first, *rest = rows
    names = first if first[0] else first[1:]
    if not rest or names != [str(j) for j in range(len(names))]:
        return False
    return not first[0] or (len(names) > 1 and not any(INTEGER.fullmatch(cell) for r in rest for cell in r))


def _short_header(names: list[str], rows: list[list[str]], first: Line, name: str) -> list[str] | None:
    """A line with one cell too few: R's header over row names, one without a last separator, or a title."""
    if not any(row[-1] for row in rows):
        return [*names, ""]
    if len(names) == 1 and all(re.fullmatch(r"-?\d+,\d+", ",".join(row)) for row in rows) and "," in first[1]:
        raise InputError(
            f"{name}, line {first[0]}: '{first[1]}' may be two numbers, or one with a decimal comma. "
            "Name both columns, or save the file with decimal points."
        )
    labels = [row[0] for row in rows]
    is_labelled = not any(map(_is_number, labels)) or labels[:2] == ["1", "2"] or first[1].startswith('"')
    if is_labelled and len(set(labels)) == len(labels):
        return ["", *names]
    return None


def _decimal_mark(rows: list[list[str]], separator: str, name: str) -> str:
    numbers = [[cell if _is_number(cell) else "" for cell in row] for row in rows]
    points, commas = (sum(mark in cell for row in numbers for cell in row) for mark in ".,")
    decimal = "," if commas > points else "."
    if not (points and commas):
        require_no_thousands(numbers, decimal, separator, name)
    return decimal
