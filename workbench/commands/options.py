"""Options that several commands share, and the models that they describe."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ellipsym.derive.errors import InputError


def _model_option(*names: str, metavar: str | None = None, help: str) -> object:
    return Option(*names, metavar=metavar, help=help, show_default=False)


Generator = Annotated[
    str, Argument(help="A catalogue name, a formula in t (plain, or LaTeX between $), or texture(DENSITY).")
]
Dim = Annotated[int | None, _model_option("--dim", metavar="N", help="The dimension.")]
Complex = Annotated[bool, _model_option("--complex", help="Complex (circular) data.")]
Support = Annotated[str | None, _model_option("--support", metavar="UPPER", help="g is 0 beyond this t.")]
Set = Annotated[
    list[str] | None, _model_option("--set", metavar="NAME=VALUE", help="A parameter's value; repeats.")
]
Assume = Annotated[
    list[str] | None, _model_option("--assume", metavar="CONDITION", help="Such as 'k > -1'; repeats.")
]
Power = Annotated[
    str | None, _model_option("--power", metavar="P", help="Rescale the generator so that E{Q}/N = P.")
]
Scatter = Annotated[
    str | None, Option("--scatter", metavar="toeplitz:RHO|FILE", help="The scatter matrix [identity].")
]
Constraint = Annotated[
    str, Option("--constraint", help="What fixes the shape's scale: trace, determinant, first or a formula.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
Out = Annotated[Path | None, Option("--out", metavar="DIR", help="Write a LaTeX and HTML report here.")]


def swept_values(settings: list[str] | None) -> dict[str, list[str]]:
    """Each --set NAME=V1,V2,... as its name and the texts of its values."""
    values: dict[str, list[str]] = {}
    for setting in settings or []:
        name, equals, listed = (part.strip() for part in setting.partition("="))
        texts = [text.strip() for text in listed.split(",")]
        if not (name and equals and all(texts)):
            raise InputError(f"--set takes NAME=VALUE, not '{setting}'.")
        if name in values:
            raise InputError(f"--set gives {name} twice.")
        values[name] = texts
    return values


def single_values(settings: list[str] | None) -> dict[str, str]:
    """The --set values of a command that does not sweep."""
    values = swept_values(settings)
    for name, texts in values.items():
        if len(texts) > 1:
            raise InputError(f"This command takes one value of {name}, not a list. The decimal mark is '.'.")
    return {name: texts[0] for name, texts in values.items()}
