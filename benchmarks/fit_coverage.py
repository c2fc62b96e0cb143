"""How often do 95% intervals from `fit` cover the truth? Usage: python benchmarks/fit_coverage.py [RUNS [M]]

The data are Student (λ = 9, so that even the sample covariance has a variance), N = 3, with a Toeplitz
scatter. Each figure is the share of intervals that cover, over all runs and entries, in per cent.
"""

import sys

import numpy as np

import ellipsym as es

ESTIMATORS = ["tyler", "huber(0.8)", "student(3)", "rank(vdw)"]
CHUNK = 500


def covered(estimate, truth, error):
    if error is None:
        return np.nan
    estimate, truth, error = (
        np.ascontiguousarray(x, estimate.dtype).view(float) for x in (estimate, truth, error)
    )
    return np.mean(np.abs(estimate - truth) < 1.959964 * error, where=error > 0)


def main(runs=4000, samples=2000):
    print(f"{runs} runs of M = {samples}\n{'field':8}{'centre':7}{'estimator':12}location  scatter    shape")
    for is_complex in (False, True):
        model = es.model("student", dim=3, complex=is_complex, values={"lambda": 9, "eta": 1})
        law = es.distribution(model, 0, "toeplitz:0.5+0.3j" if is_complex else "toeplitz:0.6")
        for name in ESTIMATORS:
            has_scale = name.startswith(("huber", "student"))
            sigma = float(es.derivation(model, name).estimator["sigma"]) if has_scale else 1
            for centre in ("joint", "mean", "zero"):
                shares = []
                for seed in range(runs // CHUNK):
                    fit = es.fit(law.rvs((CHUNK, samples), seed), name, centre=centre)
                    truths = {"location": law.location, "scatter": law.scatter / sigma, "shape": law.scatter}
                    errors = fit.standard_errors
                    shares.append(
                        [covered(getattr(fit, k), truth, getattr(errors, k)) for k, truth in truths.items()]
                    )
                cells = "".join(f"{100 * share:8.1f} " for share in np.mean(shares, axis=0)).replace(
                    "nan", "  -"
                )
                print(f"{'complex' if is_complex else 'real':8}{centre:7}{name:12}{cells}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
