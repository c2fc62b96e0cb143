"""How often do 95% intervals from `select` cover a generator's parameter? Arguments: [RUNS [M]]."""

import sys

import numpy as np

import ellipsym as es

CASES = [
    ("student", "lambda", 4, False),
    ("student", "lambda", 4, True),
    ("gg", "s", 0.6, False),
    ("k", "nu", 2, True),
]


def main(runs=400, samples=1000):
    noise = 100 * (0.05 * 0.95 / runs) ** 0.5
    print(f"{runs} runs of M = {samples}, N = 3; the Monte Carlo error is {noise:.1f} points")
    for generator, name, truth, is_complex in CASES:
        law = es.distribution(es.model(generator, dim=3, complex=is_complex, values={name: truth}, power=1))
        fits = [es.select(law.rvs(samples, seed), generator).best for seed in range(runs)]
        values, errors = np.array([(fit.values[name], fit.standard_errors[name]) for fit in fits]).T
        print(
            f"{'complex' if is_complex else 'real':8}{generator:8}{name} = {truth}: "
            f"mean {values.mean():.3f}, spread {values.std():.3f}, standard error {errors.mean():.3f}, "
            f"coverage {np.mean(np.abs(values - truth) < 1.96 * errors):.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
