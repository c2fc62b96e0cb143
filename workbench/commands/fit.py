"""`ellipsym fit`."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ellipsym.commands import data_options, options
from ellipsym.commands.output import print_json, print_notes, print_table, write_report
from ellipsym.derive.errors import InputError

if TYPE_CHECKING:
    from ellipsym.numerics.fitting.result import Fit

Estimator = Annotated[
    str,
    Option(
        "--estimator",
        help="sample, tyler, huber(Q), huber-trace(Q), student(NU), mle, rank(auto), or a weight in t and N.",
    ),
]
Model = Annotated[
    str | None, Option("--model", metavar="GENERATOR", help="The model of mle, and the law in the picture.")
]
Shrinkage = Annotated[
    str | None, Option("--shrinkage", metavar="auto|RHO", help="Regularise tyler, as M ≤ N requires.")
]
Tolerance = Annotated[float, Option("--tolerance", help="The error allowed, where the scatter is I.")]
MaxIterations = Annotated[int, Option("--max-iterations", help="Give up after this many.")]

#: A larger matrix is for --json.
PRINTED_DIM = 12
PRINTED_OUTLIERS = 20


def fit(
    file: data_options.File,
    estimator: Estimator = "tyler",
    centre: data_options.Centre = "joint",
    constraint: options.Constraint = "trace",
    columns: data_options.Columns = None,
    location_weight: options.LocationWeight = None,
    model: Model = None,
    settings: options.Set = None,
    support: options.Support = None,
    assume: options.Assume = None,
    power: options.Power = None,
    shrinkage: Shrinkage = None,
    tolerance: Tolerance = 1e-8,
    max_iterations: MaxIterations = 1000,
    picture: data_options.Picture = None,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Fit location and scatter to real or complex data, with standard errors.

    \b
    Examples:
      ellipsym fit data.csv --estimator 'student(3)' --picture fit.png
      ellipsym fit data.mat --estimator 'huber(0.9)' --centre zero --constraint determinant
      ellipsym fit data.csv --columns 2-5 --estimator mle --model gg --set s=0.7 --set b=1
      ellipsym fit wide.npy --estimator tyler --shrinkage auto
    """
    from ellipsym.derive.models.model import model as read_model
    from ellipsym.numerics.data.tables import read_table
    from ellipsym.numerics.fitting.fit import fit as compute

    if model is None and (settings or support or assume or power):
        raise InputError("--set, --support, --assume and --power describe a model. Name it with --model.")
    table = read_table(file, columns)
    print_notes(table.notes)
    known = model and read_model(
        model,
        dim=table.values.shape[-1],
        complex=table.is_complex,
        support=support,
        values=options.single_values(settings),
        assume=assume or (),
        power=power,
    )
    result = compute(
        table,
        estimator,
        centre=centre,
        constraint=constraint,
        model=known or None,
        location_weight=location_weight,
        shrinkage=shrinkage,
        tolerance=tolerance,
        max_iterations=max_iterations,
    )
    data_options.draw(result, picture)
    write_report(result, out)
    if json:
        print_json(result.to_json())
    elif result.data.ndim > 2:
        print(f"Fitted {result.iterations.size} data sets. Add --json for the estimates.")
    else:
        _print_fit(result)


def _print_fit(result: "Fit") -> None:
    from ellipsym.numerics.fitting.diagnostics import diagnostics

    facts = [f"{result.centre} centre", f"{result.iterations} iterations", f"residual {result.residual:.0e}"]
    facts += [] if result.shrinkage is None else [f"shrinkage {result.shrinkage:.3g}"]
    facts += [] if result.scores is None else [f"scores {result.scores}"]
    field = "complex" if result.is_complex else "real"
    print(f"{result.estimator} on M = {result.samples} {field} samples, N = {result.dim}: {', '.join(facts)}")
    print("Standard errors are in brackets.\n" if result.shrinkage is None else "")

    names, errors = result.names, result.standard_errors
    rows = ([name, _entry(result.location, errors.location, j)] for j, name in enumerate(names))
    print_table(["Location", ""], rows)
    scatter = "Scatter, at the Gaussian median distance" if result.weight_functions.scale_free else "Scatter"
    for title, matrix, error in (
        (scatter, result.scatter, errors.scatter),
        (f"Shape, with {result.constraint.statement}", result.shape, errors.shape),
    ):
        if result.dim <= PRINTED_DIM:
            rows = (
                [name, *(_entry(matrix, error, (i, j)) for j in range(i + 1))] for i, name in enumerate(names)
            )
            print_table(["", *names], rows, title)
        else:
            rows = ([name, _entry(matrix, error, (j, j))] for j, name in enumerate(names))
            print_table(["", "diagonal (--json has the matrix)"], rows, title)

    checks = diagnostics(result)
    listed = ", ".join(str(row + 1) for row in sorted(checks.outliers[:PRINTED_OUTLIERS]))
    which = ", the farthest being" if len(checks.outliers) > PRINTED_OUTLIERS else ":"
    region = f"{checks.level:.1%} {checks.law.title} tolerance ellipsoid"
    count = f"Outside the {region}: {len(checks.outliers)} of {result.samples} rows"
    print(f"{count}{which} {listed}." if listed else f"{count}.")


def _entry(values: Any, errors: Any, place: int | tuple[int, int]) -> str:
    from ellipsym.numerics.fitting.standard_errors import shown_digits

    value, error = values[place], None if errors is None else errors[place]
    digits = shown_digits(value, error)
    if not value.imag and not (error is not None and error.imag):
        return f"{value.real:.{digits}g}" + ("" if error is None else f" ({_rounded(error.real)})")
    return f"{value:.{digits}g}" + (
        "" if error is None else f" ({_rounded(error.real)}, {_rounded(error.imag)})"
    )


def _rounded(error: float) -> str:
    """To two digits, as 1600 rather than 1.6e+03."""
    return f"{float(f'{error:.2g}'):g}"
