"""The bound on the correlation ρ of a Toeplitz scatter: as a formula, and over a sweep."""

import sympy as sp

import ellipsym as es

rho = sp.Symbol("rho")
scatter = sp.Matrix(8, 8, lambda i, k: rho ** abs(i - k))
structured = es.structured_model(es.model("student", values={"eta": 1}), [rho], scatter)

formulas = es.structured_formulas(structured)
print("g known:  ", formulas.crb[0])
print("g unknown:", formulas.scrb[0])
print(es.structured_bound(structured, 24, sweep={"lambda": [3, 30], "rho": [0, 0.5, 0.9]}))
