"""`ellipsym bound`."""

from typing import TYPE_CHECKING

from ellipsym.commands import bound_parts as parts
from ellipsym.commands import options
from ellipsym.commands.output import console, print_json, write_report
from ellipsym.derive.settings import fixed_and_swept

if TYPE_CHECKING:
    from ellipsym.derive.bounds.formulas import BoundFormulas
    from ellipsym.numerics.bounds.sweep import Bounds


def bound(
    generator: options.Generator,
    samples: options.Samples = None,
    dim: options.Dim = None,
    complex: options.Complex = False,
    support: options.Support = None,
    settings: options.Set = None,
    assume: options.Assume = None,
    power: options.Power = None,
    scatter: options.Scatter = None,
    constraint: options.Constraint = "trace",
    unknown: options.Unknown = None,
    matrices: parts.Matrices = False,
    symbolic: parts.Symbolic = False,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Cramér-Rao bounds on the location and shape, with the generator known (CCRB) and unknown (CSCRB).

    \b
    Examples:
      ellipsym bound student --dim 8 --set lambda=3,5,10 --power 4 --scatter toeplitz:0.8 --samples 24
      ellipsym bound gg --dim 4 --complex --set s=0.5 --set b=1 --samples 40 --unknown s
      ellipsym bound student --dim 2 --constraint first --symbolic
    """
    import ellipsym

    values, sweep = fixed_and_swept(options.swept_values(settings))
    if symbolic:
        values = options.single_values(settings)
    model = ellipsym.model(
        generator, dim=dim, complex=complex, support=support, values=values, assume=assume or (), power=power
    )
    if symbolic:
        count = parts.symbolic_samples(samples)
        formulas = ellipsym.bound_formulas(model, count, scatter, constraint, unknown or ())
        write_report(formulas, out)
        return print_json(formulas.to_json()) if json else _print_formulas(formulas)
    bounds = ellipsym.bound(model, options.sample_counts(samples), scatter, constraint, unknown or (), sweep)
    write_report(bounds, out)
    return print_json(bounds.to_json(matrices=matrices)) if json else _print_numbers(bounds, matrices)


def _print_model(result: "Bounds | BoundFormulas") -> None:
    console().print(f"Model: {result.model}\nRead as g(t) = {result.model.to_json()['generator']}")
    console().print(f"Constraint: {result.constraint.statement}\n")


def _print_formulas(formulas: "BoundFormulas") -> None:
    _print_model(formulas)
    console().print("In the scores, y is Σ⁻¹(x - μ).\n")
    parts.print_formulas(formulas.generator, formulas.matrices)


def _print_numbers(bounds: "Bounds", matrices: bool) -> None:
    # Work out all before printing any, so that a failure leaves no half of an answer.
    table = bounds.table()
    named = [(point, point.named_matrices()) for point in bounds.points if matrices]
    _print_model(bounds)
    parts.print_numbers(*table, "Frobenius norms of the bounds, and the intrinsic bound")
    if any(point.bounds.location is None for point in bounds.points):
        console().print("Where E{Qψ²} is infinite, the location has no Cramér-Rao bound.")
    for point, found in named:
        parts.print_matrices(point, found)
