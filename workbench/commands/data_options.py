"""Options of the commands that read a table of data."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

File = Annotated[
    Path, Argument(help="Samples in rows: CSV or its kin, .npy, .npz or .mat. FILE:NAME picks one array.")
]
Columns = Annotated[
    str | None, Option("--columns", metavar="LIST", help="Names, or numbers from 1, such as x,y or 2-5.")
]
Centre = Annotated[str, Option("--centre", help="joint, mean, zero, or a known location such as 1,2,3.")]
Picture = Annotated[
    Path | None, Option("--picture", metavar="FILE", help="Draw the fit into a .png, .svg or .pdf file.")
]


def draw(result: object, picture: Path | None) -> None:
    if picture:
        from ellipsym.reports import results

        results.draw(result, picture)
