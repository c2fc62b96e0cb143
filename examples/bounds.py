"""The real paper's bounds against λ, and what it costs not to know a parameter of the generator."""

import numpy as np

import ellipsym as es

student = es.model("student", dim=8, power=4)
print(es.bound(student, 24, "toeplitz:0.8", sweep={"lambda": [2.1, 3, 5, 10, 20.1]}))

# With η unknown, knowing that the data are Student is worth nothing: the CCRB is the CSCRB.
for unknown in ("lambda", "eta"):
    print(es.bound(student.at({"lambda": 3}), 24, "toeplitz:0.8", unknown=unknown))

# A whole curve at once, from the lambdified closed forms.
degrees = np.geomspace(2.1, 1e4, 200)
curve = es.BoundFunction(student, "toeplitz:0.8")(24, {"lambda": degrees}).indices
print(
    f"CSCRB / CCRB rises from {curve.cscrb[0] / curve.ccrb[0]:.3f} to {curve.cscrb[-1] / curve.ccrb[-1]:.3f}"
)

formulas = es.bound_formulas(es.model("student", dim=2), scatter="toeplitz:rho")
print("CSCRB on the off-diagonal entry:", formulas.cscrb[1, 1])
