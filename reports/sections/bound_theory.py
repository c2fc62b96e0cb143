"""The scores, information matrices and bounds of any regular generator, in terms of its constants."""

from ellipsym.derive.bounds.constraints import Constraint
from ellipsym.reports.document import Block, Code, Equation, Math, Paragraph, Text, equation, paragraph, prose

_PRECISION = r"\boldsymbol{\Sigma}^{-1}"
_GRADIENTS = {
    "trace": (r"\operatorname{tr}(\mathbf{V}) = N", r"\mathbf{I}/N"),
    "determinant": (r"\det(\mathbf{V}) = 1", r"\mathbf{V}^{-1}/N"),
    "first": (r"V_{11} = 1", r"\operatorname{diag}(1, 0, \dots, 0)"),
}


def vec(matrix: str) -> str:
    return rf"\operatorname{{vec}}({matrix})"


def adjoint(is_complex: bool) -> str:
    return r"^{\mathsf{H}}" if is_complex else r"^{\mathsf{T}}"


def kronecker(matrix: str, is_complex: bool) -> str:
    """The covariance of vec, up to σ₁, before any constraint."""
    if is_complex:
        return rf"({matrix}^{{\mathsf{{T}}}} \otimes {matrix})"
    return rf"(\mathbf{{I}} + \mathbf{{K}})({matrix} \otimes {matrix})"


def constrained(is_complex: bool) -> str:
    """The covariance of vec V, up to σ₁."""
    return r"\mathbf{P}" + kronecker(r"\mathbf{V}", is_complex) + r"\mathbf{P}" + adjoint(is_complex)


def constraint_words(constraint: Constraint) -> Text:
    return (
        Math(_GRADIENTS[constraint.label][0])
        if constraint.label in _GRADIENTS
        else Code(constraint.statement)
    )


def projector(is_complex: bool, constraint: Constraint) -> Paragraph:
    gradient = _GRADIENTS.get(constraint.label)
    return paragraph(
        r"The shape is $\mathbf{V} = \boldsymbol{\Sigma}/S(\boldsymbol{\Sigma})$, where the scale $S$ is "
        r"homogeneous of degree 1 and such that {constraint}. Let $\mathbf{G}$ be the gradient of $S$ at "
        r"$\mathbf{V}${gradient}, and {projector}.{commutation}",
        constraint=constraint_words(constraint),
        gradient=[", here ", Math(gradient[1])] if gradient else "",
        projector=Math(
            r"\mathbf{P} = \mathbf{I} - " + vec(r"\mathbf{V}") + vec(r"\mathbf{G}") + adjoint(is_complex)
        ),
        commutation="" if is_complex else prose(r" $\mathbf{K}$ is the commutation matrix."),
    )


def bound_theory(is_complex: bool, constraint: Constraint) -> list[Block]:
    """The real paper's (34), (37), (53), (56), (59), (68)-(69) and (72)-(74), or their complex forms."""
    return [*_information(is_complex), *_bounds(is_complex, constraint)]


def _information(is_complex: bool) -> list[Block]:
    mark = adjoint(is_complex)
    outer, rank_one = (rf"\mathbf{{{letter}}}\mathbf{{{letter}}}{mark}" for letter in "yv")
    if is_complex:
        two, half, product = "", "", rf"\boldsymbol{{\Sigma}}^{{-\mathsf{{T}}}} \otimes {_PRECISION}"
        entries, left, right = vec(r"\boldsymbol{\Sigma}"), "", ""
        convention: Text = ", as derivatives in the conjugates,"
    else:
        two, half, product = "2", r"\tfrac{1}{2}", rf"{_PRECISION} \otimes {_PRECISION}"
        entries, left, right = (
            r"\operatorname{vecs}(\boldsymbol{\Sigma})",
            r"\mathbf{D}^{\mathsf{T}}",
            r"\mathbf{D}",
        )
        convention = prose(r", with $\mathbf{D}$ the duplication matrix,")
    return [
        paragraph(
            r"Let $\mathbf{y} = \boldsymbol{\Sigma}^{-1}(\mathbf{x} - \boldsymbol{\mu})$. The scores of "
            r"$\boldsymbol{\mu}$ and of {entries}{convention} are",
            entries=Math(entries),
            convention=convention,
        ),
        equation(r"\mathbf{s}_{\mu}", rf"-{two}\psi(Q)\mathbf{{y}}", end=","),
        equation(r"\mathbf{s}_{\Sigma}", "-" + left + vec(rf"{half}{_PRECISION} + \psi(Q){outer}"), end="."),
        paragraph(
            "If $g$ is unknown, a score loses its mean given $Q$. The location's is unchanged, and the "
            "scatter's becomes the efficient score"
        ),
        equation(
            r"\bar{\mathbf{s}}_{\Sigma}", rf"-\psi(Q){left}" + vec(rf"{outer} - Q{_PRECISION}/N"), end="."
        ),
        paragraph(
            r"One sample's information on $\boldsymbol{\mu}$ is $I_{\mu}\boldsymbol{\Sigma}^{-1}$. With "
            "{v}, that on the scatter, for a known and for an unknown generator, is",
            v=Math(r"\mathbf{v} = " + vec(_PRECISION)),
        ),
        equation(r"\mathbf{F}", _between(left, rf"a_{{1}}{rank_one} + a_{{2}}{product}", right), end=","),
        equation(r"\bar{\mathbf{F}}", rf"a_{{2}}{left}({product} - {rank_one}/N){right}", end="."),
    ]


def _between(left: str, middle: str, right: str) -> str:
    return f"{left}({middle}){right}" if left else middle


def _bounds(is_complex: bool, constraint: Constraint) -> list[Block]:
    scale = "(a_{2} + N a_{1})"
    return [
        projector(is_complex, constraint),
        paragraph(
            r"From $M$ independent samples, the bound on the covariance of the location, and the constrained "
            r"semiparametric bound on that of $\operatorname{vec}(\mathbf{V})$, are"
        ),
        equation(
            r"\mathrm{CRB}_{\mu}", r"\frac{\boldsymbol{\Sigma}}{M I_{\mu}}", end=",", label="crb-location"
        ),
        equation(r"\mathrm{CSCRB}", r"\frac{1}{M A}" + constrained(is_complex), end=".", label="cscrb"),
        Paragraph("Knowing the generator lowers the second to the constrained bound"),
        Equation(
            r"\mathrm{CCRB} = \mathrm{CSCRB} - "
            rf"\frac{{N {scale}\,\mathbf{{w}}\mathbf{{w}}{adjoint(is_complex)}}}"
            rf"{{M a_{{2}} [a_{{2}} + (N\varrho - 1){scale}]}},",
            label="ccrb",
        ),
        paragraph(
            r"where $\varrho = \operatorname{tr}(\mathbf{G}\mathbf{V}\mathbf{G}\mathbf{V})$ and "
            r"$\mathbf{w} = \operatorname{vec}(\mathbf{V}\mathbf{G}\mathbf{V} - \varrho\mathbf{V})$.{same} "
            "A bound's index is its Frobenius norm{entries}.",
            same=prose(r" Under this constraint $\mathbf{w} = \mathbf{0}$, and the two are equal.")
            if constraint.label == "determinant"
            else "",
            entries=""
            if is_complex
            else prose(r", for the shape over the entries of $\operatorname{vecs}(\mathbf{V})$"),
        ),
    ]
