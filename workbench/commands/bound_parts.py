"""What `bound` and `structured` share: options, and the printing of matrices."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ellipsym.commands.output import console, print_table
from ellipsym.derive.errors import InputError

if TYPE_CHECKING:
    from ellipsym.derive.bounds.information_formulas import InformationFormulas

Matrices = Annotated[bool, Option("--matrices", help="Give the information and bound matrices too.")]
Symbolic = Annotated[bool, Option("--symbolic", help="Give matrices of formulas, in whatever has no value.")]


def symbolic_samples(samples: str | None) -> Any:
    from ellipsym.derive.reading import read_number
    from ellipsym.derive.symbols import M

    count = M if samples in (None, M.name) else read_number(samples)
    if not (count.is_integer and count.is_positive):
        raise InputError(f"The number of samples must be a whole number from 1, not {samples}.")
    return count


def place(point: Any) -> str:
    return ", ".join(f"{name} = {value:g}" for name, value in {**point.values, "M": point.samples}.items())


def print_numbers(header: list[str], rows: list[list[Any]], title: str) -> None:
    from ellipsym.numerics.bounds.sweep import cell_text

    print_table(header, (list(map(cell_text, row)) for row in rows), title)


def print_matrices(point: Any, matrices: Mapping[str, Any]) -> None:
    for name, matrix in matrices.items():
        header = ["", *map(str, range(1, matrix.shape[1] + 1))]
        rows = ([str(n), *(f"{cell:.6g}" for cell in row)] for n, row in enumerate(matrix, 1))
        print_table(header, rows, f"{name} at {place(point)}")


def print_formulas(generator: "InformationFormulas", matrices: Mapping[str, Any]) -> None:
    """Each vector, and the lower triangle of each Hermitian matrix, an entry to a line."""
    from ellipsym.derive.printing import text

    screen = console()
    if generator.joint:
        screen.print(
            f"joint_information is that of one sample on {', '.join(generator.unknown)} and the log scale."
        )
        matrices = {"joint_information": generator.joint, **matrices}
    for name, matrix in matrices.items():
        for i in range(matrix.rows):
            for j in range(min(i + 1, matrix.cols)):
                index = f"{i + 1},{j + 1}" if matrix.cols > 1 else i + 1
                screen.print(f"{name}[{index}] = {text(matrix[i, j])}")
        print()
    for equation in generator.definitions:
        screen.print(f"where {text(equation.lhs)} = {text(equation.rhs)}")
    if generator.conditions:
        screen.print(f"if {' and '.join(map(text, generator.conditions))}")
