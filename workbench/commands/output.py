"""What commands print."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from rich.console import Console
from rich.table import Table


def print_json(document: Any) -> None:
    """One strict JSON document: a NaN or infinity is a bug here, not output."""
    print(json.dumps(document, indent=2, allow_nan=False))


def console(*, stderr: bool = False) -> Console:
    """A console on which users' text stays text. Into a pipe or file, it does not fold formulas."""
    screen = Console(markup=False, emoji=False, highlight=False, stderr=stderr)
    if not screen.is_terminal:
        screen.width = 10_000
    return screen


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], title: str = "") -> None:
    table = Table(box=None, pad_edge=False)
    for name in header:
        table.add_column(name, overflow="fold")
    for row in rows:
        table.add_row(*row)
    screen = console()
    if title:
        screen.print(title, style="bold")
    with screen.capture() as captured:
        screen.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()), end="\n\n")
