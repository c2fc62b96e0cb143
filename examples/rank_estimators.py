"""R-estimators of shape: their efficiency in theory, and one fit with scores picked from the data."""

import numpy as np

import ellipsym as es

model = es.model("gg", dim=4, values={"s": 2, "b": 1})
for name in ("tyler", "rank(student(3))", "rank(vdw)", "rank(auto)"):
    print(f"{name:17} efficiency {float(es.derivation(model, name).estimator['shape_efficiency']):.3f}")

law = es.distribution(model, 0, "toeplitz:0.8")
data = law.rvs(1000, random_state=1)
fit = es.fit(data, "rank(auto)")
print("Scores picked:", fit.scores)
print("Largest error in the shape:", np.abs(fit.shape - law.scatter).max().round(4))
print("Largest standard error:    ", fit.standard_errors.shape.max().round(4))
