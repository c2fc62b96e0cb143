"""The generator's constants, the intrinsic bound, and parameters of the generator that are not known."""

import sympy as sp

from ellipsym.derive import theorem
from ellipsym.derive.models.constants import MOMENTS
from ellipsym.derive.models.model import Model
from ellipsym.derive.printing import latex_name
from ellipsym.reports.document import Block, Equation, Math, equation, listed, paragraph
from ellipsym.reports.sections.quantities import theorem_formula

_CONSTANTS = {"A": "A", "a1": "a_{1}", "a2": "a_{2}", "location_information": r"I_{\mu}"}
_MOMENTS = {sp.Symbol(name, real=True): tex for name, (tex, _) in MOMENTS.items()}


def constants_theory(is_complex: bool) -> list[Block]:
    return [
        paragraph(r"With $\psi = g'/g$, the generator enters only through the constants"),
        *(
            equation(tex, theorem_formula(theorem.GENERATOR[name], is_complex, _MOMENTS), end=end)
            for (name, tex), end in zip(_CONSTANTS.items(), ",,,.", strict=True)
        ),
    ]


def intrinsic_theory(is_complex: bool) -> list[Block]:
    count = r"\frac{N^{2} - 1}{M A}" if is_complex else r"\frac{(N - 1)(N + 2)}{M A}"
    return [
        paragraph(
            r"Between shapes of determinant 1, the Riemannian distance $d$ is the Frobenius norm of "
            r"$\ln(\mathbf{V}^{-1/2}\hat{\mathbf{V}}\mathbf{V}^{-1/2})$. To first order in $1/M$, whether or "
            r"not $g$ is known, and for every $\boldsymbol{\Sigma}$,",
            heading="The intrinsic bound",
        ),
        Equation(rf"\mathrm{{E}}\{{d^{{2}}\}} \ge {count}."),
    ]


def unknown_theory(model: Model, names: tuple[str, ...]) -> list[Block]:
    return [
        paragraph(
            r"The generator is known only up to {names}. The score of such a parameter is a function of $Q$ "
            r"alone, so it is correlated with no part of the scatter's score but that of its scale, "
            r"$-Q\psi(Q)$ less its mean. Let $\mathbf{J}$ be the covariance of these parameters' scores, and "
            r"$\mathbf{j}$ their covariance with that of the scale. The cross information with "
            r"$\operatorname{vec}(\boldsymbol{\Sigma})$ is then $\operatorname{vec}(\boldsymbol{\Sigma}^{-1})"
            r"\mathbf{j}^{\mathsf{T}}/N$, and estimating the parameters too replaces $a_{1}$ by",
            heading="Unknown parameters",
            names=listed([Math(latex_name(name)) for name in names]),
        ),
        Equation(r"a_{1} - \mathbf{j}^{\mathsf{T}}\mathbf{J}^{-1}\mathbf{j}/N^{2}."),
        paragraph(
            "The bound with $g$ known rises towards that with $g$ unknown, and reaches it if the parameters "
            "can rescale $t$.{power}",
            power=" The power sets the true values, and is not itself taken as known." if model.power else "",
        ),
    ]
