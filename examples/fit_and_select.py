"""Find the family of some complex clutter, then estimate its shape with that family's own weights."""

import numpy as np

import ellipsym as es

clutter = es.model("k", dim=4, complex=True, values={"nu": 2}, power=1)
data = es.distribution(clutter, scatter="toeplitz:0.6+0.3j").rvs(1500, random_state=0)

selection = es.select(data, ["gaussian", "student", "k"], centre="zero")
for candidate in selection.candidates:
    print(f"{candidate.label:9} ΔBIC {selection.excess(candidate):7.1f}")
    for name, value in candidate.values.items():
        print(f"{'':9} {name} = {value:.2f} ± {candidate.standard_errors[name]:.2f}")

for estimator in ("sample", "tyler", "mle"):
    fit = es.fit(data, estimator, centre="zero", model=selection.best.model)
    error = np.abs(fit.standard_errors.shape[1, 0])
    print(f"{estimator:7} V[2,1] = {fit.shape[1, 0]:.3f} ± {error:.3f}")
