"""`ellipsym structured`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ellipsym.commands import bound_parts as parts
from ellipsym.commands import options
from ellipsym.commands.output import console, print_json, printable, write_report

if TYPE_CHECKING:
    from ellipsym.derive.structured.model import StructuredModel
    from ellipsym.numerics.bounds.structured import StructuredBounds

KNOWLEDGE = {"crb": "With g known", "scrb": "With g unknown"}


def structured(
    file: Annotated[Path, Argument(help="A model file, in TOML.")],
    samples: options.Samples = None,
    settings: options.Set = None,
    unknown: options.Unknown = None,
    free: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="With --symbolic, ignore this value in the file; repeats."),
    ] = None,
    matrices: parts.Matrices = False,
    symbolic: parts.Symbolic = False,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Bounds on the parameters of your own μ(θ) and Σ(θ), with the generator known (CRB) and unknown (SCRB).

    --samples, --set and --unknown replace what the file says. With --symbolic, a swept name stays a symbol.

    \b
    Examples:
      ellipsym structured direction_finding.toml --set snr=0,10,20 --out report
      ellipsym structured toeplitz.toml --symbolic --free lambda
    """
    from ellipsym.derive.structured.model_file import read_model_file

    stored = read_model_file(file, options.swept_values(settings) | dict.fromkeys(free or ()))
    model = replace(stored.structured, unknown=tuple(unknown)) if unknown else stored.structured
    if symbolic:
        return _formulas(model, parts.symbolic_samples(samples), out, json)

    from ellipsym.derive.structured.formulas import MATRICES
    from ellipsym.numerics.bounds.structured import structured_bound

    counts = stored.samples if stored.samples and not samples else options.sample_counts(samples)
    bounds = structured_bound(model, counts, stored.sweep)
    write_report(bounds, out)
    if json:
        return print_json(bounds.to_json(matrices=matrices))
    _print_bounds(bounds)
    for point in bounds.points if matrices else ():
        parts.print_matrices(point, {name: getattr(point, name) for name in MATRICES})
    return None


def _formulas(model: "StructuredModel", samples: Any, out: Path | None, json: bool) -> None:
    from ellipsym.derive.structured.formulas import MATRICES, structured_formulas

    formulas = structured_formulas(model, samples)
    write_report(formulas, out)
    if json:
        return print_json(formulas.to_json())
    _print_model(model)
    parts.print_formulas(formulas.generator, {name: getattr(formulas, name) for name in MATRICES})
    return _print_unidentified(formulas.to_json()["unidentified"], "")


def _print_model(model: "StructuredModel") -> None:
    unknown = f", with {' and '.join(model.unknown)} unknown" if model.unknown else ""
    console().print(
        f"{printable(model.title or 'Model')}: {model.model}{unknown}\n"
        f"Parameters: {', '.join(map(str, model.parameters))}\nOf interest: {', '.join(model.interest)}\n"
    )


def _print_bounds(bounds: "StructuredBounds") -> None:
    _print_model(bounds.structured)
    parts.print_numbers(*bounds.table(), "Bounds on the variance")
    for point in bounds.singular_points():
        rounded = {
            bound: [{name: f"{step:.4g}" for name, step in direction.items()} for direction in directions]
            for bound, directions in point.unidentified.items()
        }
        _print_unidentified(
            rounded, f"At {parts.place(point)}, and where else the same parameters are involved:"
        )


def _print_unidentified(unidentified: dict[str, list[dict[str, str]]], heading: str) -> None:
    if heading:
        console().print(heading)
    for bound, directions in unidentified.items():
        for direction in directions:
            steps = ", ".join(f"{name}: {step}" for name, step in direction.items())
            console().print(f"{KNOWLEDGE[bound]}, the data cannot identify the direction ({steps}).")
