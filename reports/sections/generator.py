"""The sections on a generator itself: the model, its moments, their derivation and their checks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import sympy as sp

from ellipsym.derive import theorem
from ellipsym.derive.derivation import Derivation
from ellipsym.derive.models.constants import MOMENTS
from ellipsym.derive.models.model import Model
from ellipsym.derive.printing import latex, latex_name
from ellipsym.derive.quantity import Quantity
from ellipsym.reports.document import (
    Block,
    Equation,
    Items,
    Math,
    Paragraph,
    Ref,
    Section,
    Table,
    Text,
    equation,
    listed,
    paragraph,
    prose,
)
from ellipsym.reports.sections.quantities import (
    setting,
    short,
    special_functions,
    statement,
    statements,
    steps,
    symbol_of,
    theorem_formula,
    unclashed,
    value_of,
)
from ellipsym.reports.sentences import typeset_sentence

INFORMATION = ("location_information", "A", "a1", "a2")
_MOMENT_NAMES = {getattr(theorem, name): MOMENTS[name][0] for name in ("E_Qpsi", "E_Qpsi2", "E_Q2psi2")}


def model_section(model: Model) -> Section:
    field, adjoint, root = ("C", "H", "-1") if model.is_complex else ("R", "T", "-1/2")
    centred = r"(\mathbf{x} - \boldsymbol{\mu})"
    support = rf", \qquad t < {latex(model.upper)}" if model.upper != sp.oo else ""
    blocks: list[Block] = [
        paragraph(
            r"Let {x} follow a {field} elliptical distribution with location $\boldsymbol{\mu}$ and scatter "
            r"matrix $\boldsymbol{\Sigma}$. Its density is",
            x=Math(rf"\mathbf{{x}} \in \mathbb{{{field}}}^{{N}}"),
            field="circular complex" if model.is_complex else "real",
        ),
        Equation(
            rf"p(\mathbf{{x}}) = c_{{N}} \det(\boldsymbol{{\Sigma}})^{{{root}}} g(Q), \qquad "
            rf"Q = {centred}^{{\mathsf{{{adjoint}}}}} \boldsymbol{{\Sigma}}^{{-1}} {centred},"
        ),
        paragraph("with the {name}density generator", name=f"{model.title} " if model.name else ""),
        equation("g(t)", model.g, end=support + "."),
        *special_functions([model.g]),
        Paragraph(
            [
                prose("Beyond that, $g$ is 0. ") if support else "",
                _domain(model),
                prose(
                    r"The distance $Q$ is independent of the direction of $\mathbf{x} - \boldsymbol{\mu}$ in "
                    r"the metric of $\boldsymbol{\Sigma}$, so all that follows rests on the law of $Q$."
                ),
            ]
        ),
    ]
    return Section("Model", blocks, "model")


def _domain(model: Model) -> Text:
    stated = model.assumed.conditions
    ranges = [
        Math(latex_name(name) + (" > 0" if symbol.is_positive else r" \in \mathbb{R}"))
        for name, symbol in model.parameters.items()
        if symbol.is_positive or not any(condition.has(symbol) for condition in stated)
    ]
    assumed = prose("Throughout, {ranges}. ", ranges=listed([*ranges, *stated])) if ranges or stated else ""
    needed = prose("The density exists if {needs}. ", needs=listed(model.existence))
    return [assumed, needed if model.existence else ""]


def results_section(
    general: Derivation, special: Derivation, values: Sequence[Quantity], example: Model
) -> Section:
    """`special` is for the model as it was given, and `values` are those at `example`."""
    model, constants = general.model, general.generator
    moments = [*(constants[name] for name in MOMENTS), *general.expectations]
    blocks: list[Block] = [
        paragraph(r"The normaliser, the score $\psi = g'/g$ and the density of $Q$ are"),
        *statements((constants[name] for name in ("normaliser", "psi", "density")), model),
        Paragraph("The moments, each with any condition that it needs, are"),
        *statements(moments, model),
        *special_functions(each.expr for each in (*constants.values(), *general.expectations)),
        *([] if general.irregularity else _information_constants(general)),
        *_special_case(general, special),
    ]
    if values:
        rows = [[Math(symbol_of(each, model)), value_of(each)] for each in values]
        blocks += [
            paragraph("{table} gives the values for one example.", table=Ref("values")),
            Table(["Values at ", example_words(example), "."], ["Quantity", "Value"], rows, "values"),
        ]
    return Section("Moments and information", blocks, "results")


def example_words(example: Model, without: str | None = None, more: Sequence[Text] = ()) -> Text:
    """The values that are set, but for the one that varies, and `more`."""
    power = [Math(rf"\mathrm{{E}}\{{Q\}}/N = {short(float(example.power))}")] if example.power else []
    rescaled = prose(", with $g$ rescaled so that {power}", power=power) if power else ()
    return [*listed([*setting(example, without), *more]), *rescaled]


def _information_constants(general: Derivation) -> Iterator[Block]:
    """Each definition, and then the closed form if there is one. An integral is not repeated."""
    model = general.model
    yield Paragraph("The information on the location and on the scatter rests on the constants")
    for name, end in zip(INFORMATION, ",,,.", strict=True):
        quantity = general.generator[name]
        definition = theorem_formula(theorem.GENERATOR[name], model.is_complex, _MOMENT_NAMES)
        if quantity.form == "integral":
            yield equation(symbol_of(quantity, model), definition, end=end)
        else:
            yield statement(quantity, model, definition, end=end)


def _special_case(general: Derivation, special: Derivation) -> list[Block]:
    """What closes, or diverges, only at the values that were given."""
    names = [
        name for name in ("normaliser", *MOMENTS, *INFORMATION) if general.generator[name].form == "integral"
    ]
    closed = [special.generator[name] for name in names if special.generator[name].form == "closed"]
    if not closed:
        return []
    return [
        paragraph("At {values}, no integral is left in", values=example_words(special.model)),
        *statements(closed, special.model),
    ]


def derivation_section(general: Derivation, estimators: Sequence[tuple[Text, Sequence[Quantity]]]) -> Section:
    model, constants = general.model, general.generator
    kernel = unclashed(r"t^{h - 1} g(t) \,\mathrm{d}t", model)
    half = unclashed("h = N" if model.is_complex else "h = N/2", model)
    blocks: list[Block] = [
        paragraph(
            "With {h}, an expectation is a ratio of two integrals over the support of $g$,", h=Math(half)
        ),
        equation(r"\mathrm{E}\{f(Q)\}", rf"\frac{{\int f(t) {kernel}}}{{\int {kernel}}}", end=","),
        Paragraph(
            "whose denominator is the mass. Each integrand is brought to a normal form, and its convergence "
            "is decided from its behaviour at both ends and at any pole, before a rule is applied."
        ),
        *steps(constants["normaliser"], model, "The normaliser"),
        *_each([*(constants[name] for name in MOMENTS), *general.expectations], model),
    ]
    for name, quantities in estimators:
        integrals = [replace(q, steps=tuple(s for s in q.steps if len(s.math) > 1)) for q in quantities]
        if subsection := list(_each(integrals, model)):
            opening = Paragraph(
                "Each integral below, divided by the mass, is the expectation in one constant."
            )
            blocks.append(Section(name, [opening, *subsection]))
    return Section("Derivation", blocks, "derivation")


def _each(quantities: Sequence[Quantity], model: Model) -> Iterator[Block]:
    for quantity in quantities:
        yield from steps(quantity, model, Math(symbol_of(quantity, model)))


def checks_section(
    general: Derivation, estimators: Sequence[tuple[Text, Sequence[Quantity]]], floats_only: bool
) -> Section:
    model = general.model
    groups = [("", [*general.generator.values(), *general.expectations]), *estimators]
    items = []
    for name, quantities in groups:
        alike = defaultdict(list)
        for quantity in quantities:
            alike[_form(quantity), quantity.check].append(Math(symbol_of(quantity, model)))
        owner = [" of ", name] if name else ""
        items += [
            [listed(symbols), owner, f" ({form}). ", typeset_sentence(check, model.symbols)]
            for (form, check), symbols in alike.items()
        ]
    numbers = (
        "The numbers are by floating-point quadrature alone, as mpmath is too slow for this generator."
        if floats_only
        else "The example's values are from mpmath. Along a sweep, floating-point quadrature is used if it "
        "agrees with mpmath at one point to 8 digits."
    )
    introduction = Paragraph(
        f"A closed form is kept only if it agrees with quadrature of its definition. {numbers} Each result "
        "follows, with its form and its check."
    )
    return Section("Checks", [introduction, Items(items)], "checks")


def _form(quantity: Quantity) -> str:
    if quantity.is_finite:
        return quantity.form
    return "undefined" if quantity.expr is sp.nan else "diverges"
