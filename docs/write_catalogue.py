"""Write docs/catalogue.md from the engine's own results. CI fails if the page is out of date.

python docs/write_catalogue.py
"""

from pathlib import Path

import ellipsym as es
from ellipsym.derive.models.catalogue import FAMILIES
from ellipsym.derive.printing import latex

HEAD = """# The catalogue

`docs/write_catalogue.py` writes this page from the engine's results. Parameters are positive unless
stated. The formulas are for real data; `ellipsym derive NAME --complex` gives the complex ones. E{Qψ} is
-N/2 for every regular family. Where a row says "integral", `derive` gives a one-dimensional integral and
its value.

`k`, `laplace`, `gh`, `nig`, `slash` and `contaminated` are √τ times a standard Gaussian vector. τ is
Gamma(shape ν, scale θ) for `k`, and Gamma(1, 1) for `laplace`. For `gh` its density is ∝ τ^(p-1)
exp(-(χ/τ + ωτ)/2), and `nig` is p = -1/2. For `slash` it is U^(-2/ν) with U uniform, and for
`contaminated` it is c with probability ε, else 1. The complex `cauchy` has Cauchy marginals: it is the
complex `student` at λ = 1/2, η = 1.
"""


def section(name):
    model, constants = es.model(name), es.derivation(es.model(name)).generator
    domain = [
        rf"{latex(symbol)} \in \mathbb{{R}}" for symbol in model.symbols.values() if not symbol.is_positive
    ]
    domain += [
        *map(latex, model.domain.conditions),
        *([f"t < {model.upper}"] if model.upper.is_finite else []),
    ]
    rows = [("real $g(t)$", f"${latex(model.g)}$", ", ".join(f"${each}$" for each in domain))]
    rows += [("complex $g(t)$", f"${latex(es.model(name, complex=True).g)}$", "")]
    for quantity in map(constants.get, ("normaliser", "E_Q", "E_Qpsi2", "A")):
        formula = "integral" if quantity.form == "integral" else f"${quantity.latex}$"
        conditions = ", ".join(
            f"${latex(each)}$" for each in quantity.conditions if each not in model.existence
        )
        rows.append((f"${quantity.symbol}$", formula, conditions))
    lines = ["", f"## `{name}`: {model.title}", "", "| | | where |", "|---|---|---|"]
    return "\n".join([*lines, *(quoted("| " + " | ".join(row) + " |") for row in rows), ""])


def quoted(line):
    """Backticks keep Markdown's own escapes away from the mathematics."""
    parts = line.split("$")
    return "".join(f"$`{part}`$" if place % 2 else part for place, part in enumerate(parts))


if __name__ == "__main__":
    Path(__file__).with_name("catalogue.md").write_text(
        HEAD + "".join(map(section, FAMILIES)), encoding="utf-8"
    )
