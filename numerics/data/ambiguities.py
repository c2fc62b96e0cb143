"""Rows of text that have two readings. Each check raises InputError with the cause."""

import re

from ellipsym.derive.errors import InputError

THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,]\d{3})+")
WHOLE = re.compile(r"[+-]?\d+")
#: What only the halves of a number such as -0,029 look like.
HALF_A_NUMBER = re.compile(r"-0|0\d+")
SPACED_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2} \d{3}([.,]\d+)?")
REMEDY = "Save the file with decimal points and no thousands separators."

Rows = list[list[str]]


def require_no_thousands(rows: Rows, mark: str, separator: str, name: str) -> None:
    """Refuse a decimal `mark` that always has three digits after it, unless the separator vouches for it."""
    marked = [cell for row in rows for cell in row if mark in cell]
    if not marked or not all(map(THOUSANDS.fullmatch, marked)):
        return
    columns = list(zip(*rows, strict=False))
    if (mark, separator) == (",", ";"):
        is_doubtful = any(
            any(mark in cell for cell in column) and any(re.fullmatch(r"-?\d{3}", cell) for cell in column)
            for column in columns
        )
    elif mark == ".":
        is_doubtful = separator == ";" and any(WHOLE.fullmatch(cell) for row in rows for cell in row)
    else:
        is_doubtful = True
    if is_doubtful:
        sign = "comma" if mark == "," else "point"
        remedy = (
            REMEDY if mark == "," else "Save the file with commas between cells, and no thousands separators."
        )
        raise InputError(f"{name}: the {sign} in '{marked[0]}' may mark decimals or thousands. {remedy}")


def require_unsplit(rows: Rows, above: list[str], separator: str, name: str) -> None:
    """For rows with no header of their width: the separator may also stand inside numbers.

    `above` holds the cells of the line before them, if there is one.
    """
    width = len(rows[0])
    is_short_header = 1 < len(above) < width <= 2 * len(above)
    if separator == "," and all(WHOLE.fullmatch(cell) for row in rows for cell in row):
        if is_short_header or any(HALF_A_NUMBER.fullmatch(cell) for row in rows for cell in row[1:]):
            raise InputError(
                f"{name}: commas may both separate cells and mark decimals, as in "
                f"'{','.join(rows[0])[:40]}'. Name every column, or save the file with decimal points."
            )
    elif separator == " " and is_short_header:
        for j in range(width - 1):
            if all(SPACED_THOUSANDS.fullmatch(" ".join(row[j : j + 2])) for row in rows):
                raise InputError(
                    f"{name}: '{' '.join(rows[0][j : j + 2])}' may be one number or two. {REMEDY}"
                )
