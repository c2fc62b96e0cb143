"""`ellipsym derive`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ellipsym.commands import options
from ellipsym.commands.output import console, print_json, print_table

if TYPE_CHECKING:
    from ellipsym.derive.derivation import Derivation
    from ellipsym.derive.quantity import Quantity


def derive(
    generator: options.Generator,
    dim: options.Dim = None,
    complex: options.Complex = False,
    support: options.Support = None,
    settings: options.Set = None,
    assume: options.Assume = None,
    power: options.Power = None,
    estimator: Annotated[
        str | None,
        Option(
            metavar="E", help="sample, tyler, huber(q), student(nu), mle, rank(vdw) or a weight in t and N."
        ),
    ] = None,
    location_weight: options.LocationWeight = None,
    expectation: Annotated[
        list[str] | None, Option(metavar="FORMULA", help="Also derive E{FORMULA}, in Q and psi; repeats.")
    ] = None,
    digits: Annotated[int, Option(help="The digits of each value.")] = 15,
    steps: Annotated[bool, Option("--steps", help="Show how each result was reached and checked.")] = False,
    json: options.Json = False,
) -> None:
    """Derive a generator's score, moments and information, and an estimator's constants.

    \b
    Examples:
      ellipsym derive student
      ellipsym derive "(1-t)**k" --support 1 --dim 3 --set k=4.5
      ellipsym derive gg --complex --expectation "log(Q)"
      ellipsym derive student --estimator "huber(0.9)"
    """
    import ellipsym

    if location_weight is not None and estimator is None:
        raise ellipsym.InputError("--location-weight needs an --estimator.")
    values = options.single_values(settings)
    model = ellipsym.model(generator, dim=dim, complex=complex, support=support, assume=assume, power=power)
    chosen = [] if estimator is None else [ellipsym.estimator(estimator, location_weight)]
    model, chosen = options.with_values(model, chosen, values)
    result = ellipsym.derivation(model, *chosen, expectations=expectation or (), digits=digits)
    if json:
        print_json(result.to_json())
    else:
        print_derivation(result, steps)


def print_derivation(result: "Derivation", steps: bool = False) -> None:
    from ellipsym.derive.algebra.domain import describe
    from ellipsym.derive.printing import text

    model = result.model
    # Derive all before printing any, so that a failure leaves no half of a table.
    groups = {"Generator": list(result.generator.values()), "Expectations": list(result.expectations)}
    if result.estimator is not None:
        groups[f"Estimator {result.estimator.estimator.name}"] = list(result.estimator.values())
    support = f" for t < {text(model.upper)}" if model.upper.is_finite else ""
    console().print(f"Model: {model}\nRead as g(t) = {text(model.generator.g)}{support}")
    if model.existence:
        console().print(f"The mass is finite if {' and '.join(map(text, model.existence))}.")
    if point := model.negative_at:
        console().print(f"The formulas need g ≥ 0, which fails for some values, such as {describe(point)}.")
    if result.irregularity:
        console().print(f"The model is not regular, so it has no Cramér-Rao bound: {result.irregularity}.")
    print()
    for title, quantities in groups.items():
        _print_quantities(title, quantities, set(model.existence), steps)
    for requirement in result.estimator.requirements if result.estimator is not None else ():
        if not requirement.holds:
            verdict = "fails" if requirement.holds is False else "is open"
            console().print(f"A sufficient condition of the theory {verdict}: {requirement.statement}.")


def _print_quantities(title: str, quantities: list["Quantity"], stated: set[object], steps: bool) -> None:
    from ellipsym.derive.printing import text

    def listed(parts: Iterable[object], joint: str) -> str:
        return joint.join(map(text, parts))

    rows = []
    for quantity in quantities:
        conditions = listed((each for each in quantity.conditions if each not in stated), " and ")
        formula = quantity.text + (f",  if {conditions}" if conditions else "")
        value = "diverges" if "inf" in quantity.value_text else quantity.value_text
        rows.append((quantity.name, value, formula if quantity.is_finite else quantity.check))
    if rows:
        columns = (0, 1, 2) if any(value not in ("", formula) for _, value, formula in rows) else (0, 2)
        print_table(
            [("name", "value", "formula")[i] for i in columns],
            ([row[i] for i in columns] for row in rows),
            title,
        )
    definitions = dict.fromkeys(each for quantity in quantities for each in quantity.definitions)
    for definition in definitions:
        console().print(f"where {listed(definition.args, ' = ')}")
    for quantity in quantities if steps else ():
        console().print(f"\n{quantity.name}", style="bold")
        for step in quantity.steps:
            console().print(f"  {step.text} {listed(step.math, ' = ')}".rstrip())
        console().print(f"  Check: {quantity.check}")
    if definitions or (steps and quantities):
        print()
