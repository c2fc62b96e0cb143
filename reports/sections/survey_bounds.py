"""The section on a generator's bounds: their formulas, a table, and figures with any simulation laid over."""

import re
from collections.abc import Iterator, Sequence

from ellipsym.derive.bounds.scatter_names import named_correlation
from ellipsym.derive.derivation import Derivation
from ellipsym.derive.models.removable import is_exclusion
from ellipsym.numerics.survey.sweep import Survey
from ellipsym.reports.document import (
    Block,
    Code,
    Figure,
    Math,
    Paragraph,
    Ref,
    Section,
    Series,
    Style,
    Table,
    Text,
    listed,
    paragraph,
    prose,
)
from ellipsym.reports.sections.bound_theory import bound_theory, constraint_words
from ellipsym.reports.sections.further_bounds import intrinsic_theory
from ellipsym.reports.sections.generator import example_words
from ellipsym.reports.sections.phrases import axis_label
from ellipsym.reports.sections.quantities import short, unclashed_blocks
from ellipsym.reports.sentences import typeset_sentence

BLACK = 6
_LOCATION = Math(r"\mathrm{CRB}_{\mu}")
_CURVES: dict[str, list[tuple[str, Text, Style]]] = {
    "shape": [("cscrb", "CSCRB", "line"), ("ccrb", "CCRB", "dashed")],
    "location": [("location", _LOCATION, "line")],
}


def is_wide(values: Sequence[float | None], ratio: float = 20) -> bool:
    """Whether the values call for a logarithmic axis."""
    finite = [value for value in values if value is not None and abs(value) < float("inf")]
    return bool(finite) and 0 < ratio * min(finite) < max(finite)


def bounds_section(general: Derivation, survey: Survey) -> Section:
    model, figures = general.model, list(_figures(survey))
    if reason := general.irregularity:
        verdict = paragraph(
            "The model is not regular, so it has no Cramér–Rao bound: {why}.",
            why=typeset_sentence(reason, model.symbols),
        )
        return Section("Cramér–Rao bounds", [verdict, *figures], "bounds")
    blocks: list[Block] = [
        _validity(general),
        *unclashed_blocks(bound_theory(model.is_complex, survey.constraint), model),
    ]
    intrinsic = unclashed_blocks(intrinsic_theory(model.is_complex), model)
    if survey.table:
        blocks += [_pointer(survey, figures), _table(survey)]
    else:
        blocks.append(paragraph("There is no bound at {values}.", values=example_words(survey.example)))
    return Section("Cramér–Rao bounds", [*blocks, *figures, *intrinsic], "bounds")


def _validity(general: Derivation) -> Paragraph:
    shape, location = general.generator["E_Q2psi2"], general.generator["E_Qpsi2"]
    needs, more = (
        [c for c in own if c not in (*earlier, *general.model.existence) and not is_exclusion(c)]
        for own, earlier in ((shape.conditions, ()), (location.conditions, shape.conditions))
    )
    words: list[Text] = [
        prose(r"The bounds hold where $g$ is continuous and $\mathrm{E}\{Q^2\psi(Q)^2\}$ is finite"),
        [", which needs ", listed(needs)] if needs else "",
        ". ",
    ]
    if not location.is_finite:
        words.append(prose(r"As $\mathrm{E}\{Q\psi(Q)^2\}$ is infinite, the location has no bound."))
    elif more:
        words.append(["The location's also needs ", listed(more), "."])
    return Paragraph(words)


def _conditions(survey: Survey) -> Text:
    """What stays fixed along the sweep."""
    samples = [Math(f"M = {survey.samples}")] if survey.sweep.name else []
    more = [*samples, _scatter(survey.scatter_name), constraint_words(survey.constraint)]
    return example_words(survey.example, survey.sweep.name, more)


def _scatter(name: str | None) -> Text:
    if name is None:
        return prose(r"the given $\boldsymbol{\Sigma}$")
    if (rho := named_correlation(name) or "0") == "0":
        return Math(r"\boldsymbol{\Sigma} = \mathbf{I}")
    if re.fullmatch(r"[0-9.]+", rho):
        return Math(rf"[\boldsymbol{{\Sigma}}]_{{ij}} = {rho}^{{|i-j|}}")
    return prose(r"a Toeplitz $\boldsymbol{\Sigma}$ of correlation {rho}", rho=rho)


def _pointer(survey: Survey, figures: Sequence[Figure]) -> Paragraph:
    missing = [Math(short(x)) for x in survey.sweep.marks if x not in survey.table]
    places = [Ref("bounds"), *(Ref(figure.label) for figure in figures)]
    return paragraph(
        "{places} give{s} the indices against {axis}.{missing}",
        places=listed(places),
        s="" if figures else "s",
        axis=axis_label(survey.sweep.name),
        missing=[" There is no bound where it is ", listed(missing, " or "), "."] if missing else "",
    )


def _table(survey: Survey) -> Table:
    rows = [[Math(short(x)), each.location, each.ccrb, each.cscrb] for x, each in survey.table.items()]
    header = [axis_label(survey.sweep.name), _LOCATION, "CCRB", "CSCRB"]
    return Table(["Indices of the bounds, for ", _conditions(survey), "."], header, rows, "bounds")


def _figures(survey: Survey) -> Iterator[Figure]:
    for part, curves in _CURVES.items():
        series = [
            Series(
                label, list(survey.curve), heights, style=style, colour=BLACK if survey.simulation else None
            )
            for name, label, style in curves
            if any(heights := [getattr(indices, name) for indices in survey.curve.values()])
        ]
        simulated = list(_simulated(survey, part))
        if (len(survey.curve) < 2 and not simulated) or not (series := series + simulated):
            continue
        runs = survey.simulation and survey.simulation.study.runs
        overlay = f" Points are from {runs} runs each, with bars of one standard error." if simulated else ""
        yield Figure(
            [f"The {part} index, for ", _conditions(survey), ".", overlay],
            axis_label(survey.sweep.name),
            f"{part} index",
            series,
            log_x=survey.sweep.name is None or is_wide(survey.sweep.values),
            log_y=survey.sweep.name is None or is_wide([y for each in series for y in each.y], 3),
            label=f"bounds-{part}",
        )


def _simulated(survey: Survey, part: str) -> Iterator[Series]:
    if simulation := survey.simulation:
        from ellipsym.reports.sections.study import error_series  # it loads Numba

        for colour, name in enumerate(simulation.study.estimators):
            series = error_series(simulation.points, survey.sweep.name, name, part, Code(name), colour)
            if any(series.y):
                yield Series(series.label, series.x, series.y, series.error, "points", colour)
