"""Options that several commands share, and the models that they describe."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ellipsym.derive.errors import InputError
from ellipsym.derive.files import require_writable

if TYPE_CHECKING:
    from ellipsym.derive.estimators.weights import Estimator
    from ellipsym.derive.models.model import Model


def _writable(out: Path | None) -> Path | None:
    if out:
        require_writable(out)
    return out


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
    str | None,
    Option(
        "--scatter", metavar="toeplitz:RHO|FILE", help="The scatter matrix [identity; symbols in formulas]."
    ),
]
Constraint = Annotated[
    str, Option("--constraint", help="What fixes the shape's scale: trace, determinant, first or a formula.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
Out = Annotated[
    Path | None,
    Option("--out", metavar="DIR", help="Write a LaTeX and HTML report here.", callback=_writable),
]
Samples = Annotated[
    str | None, Option("--samples", metavar="M", help="The number of samples; a comma list sweeps.")
]
Unknown = Annotated[
    list[str] | None,
    Option("--unknown", metavar="NAME", help="A parameter of the generator that is not known; repeats."),
]
LocationWeight = Annotated[
    str | None,
    Option("--location-weight", metavar="FORMULA", help="The location's own weight u1, in t and N."),
]
Runs = Annotated[str | None, Option("--runs", metavar="R", help="Runs at each point, such as 1e6.")]
Seed = Annotated[int | None, Option("--seed", help="It alone decides the draws [0].", show_default=False)]
Jobs = Annotated[int | None, Option("--jobs", help="Threads [one for each core].", show_default=False)]
Scheduler = Annotated[str | None, Option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")]


def given(**settings: Any) -> dict[str, Any]:
    """The options that were not left out."""
    return {name: setting for name, setting in settings.items() if setting is not None}


def count(text: str, what: str) -> int:
    try:
        if (number := float(text)).is_integer() and number > 0:
            return int(number)
    except ValueError:
        pass
    raise InputError(f"The number of {what} must be whole and from 1, such as 100 or 1e6, not '{text}'.")


def sample_counts(samples: str | None) -> list[int]:
    if samples is None:
        raise InputError("Give the number of samples (--samples M).")
    return [count(text, "samples") for text in samples.split(",")]


def with_values(
    model: "Model", estimators: list["Estimator"], values: dict[str, str]
) -> tuple["Model", list["Estimator"]]:
    """Each --set value given to the model, or to the estimators whose own constant it names."""
    own = [sorted((each.constant_names() - set(model.symbols)) & set(values)) for each in estimators]
    rest = {name: value for name, value in values.items() if not any(name in names for names in own)}
    return model.at(rest), [
        each.at({name: values[name] for name in names}) for each, names in zip(estimators, own, strict=True)
    ]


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
