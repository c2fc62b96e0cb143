"""The R-estimators: their distance from the CSCRB, and a step's cost. Usage: rank_estimators.py [RUNS]"""

import sys
import time
import timeit

import numpy as np
from threadpoolctl import threadpool_limits

import ellipsym as es
from ellipsym.numerics.fitting.ranks import RankStep

ESTIMATORS = ["tyler", "rank(vdw)", "rank(auto)"]
CASES = [("student", "lambda", [3, 10]), ("gg", "s", [0.5, 2])]


def efficiency(runs):
    print(f"Shape index / CSCRB: N = 4, toeplitz:0.8, joint centre, {runs} runs")
    print(f"{'':34}" + "".join(f"{name:>16}" for name in ESTIMATORS))
    for is_complex in (False, True):
        for generator, name, values in CASES:
            model = es.model(generator, dim=4, complex=is_complex, power=1)
            study = es.simulate(
                model, [12, 1000], ESTIMATORS, sweep={name: values}, scatter="toeplitz:0.8", runs=runs, seed=1
            )
            for point in study.points:
                errors, bound = [point.estimators[each].shape for each in ESTIMATORS], point.bounds.cscrb
                field = "complex" if is_complex else "real"
                label = f"{field} {name} = {point.values[name]:g}, M = {point.samples}"
                cells = "".join(f"{each.index / bound:8.3f} ± {each.se / bound:.3f}" for each in errors)
                print(f"{label:34}{cells}", flush=True)


def cost(dim, samples, batch=1):
    data = np.random.default_rng(0).normal(size=(batch, samples, dim))
    pilot = es.fit(data, "tyler", centre="zero").scatter
    step = RankStep(es.estimator("rank(auto)"), dim, samples, False)
    seconds = (
        min(timeit.repeat(lambda: step(data, pilot), number=1, repeat=5, timer=time.process_time)) / batch
    )
    print(
        f"N = {dim:3}, M = {samples:9,}: {1e6 * seconds:9.0f} µs, {1e9 * seconds / samples:6.0f} ns a sample"
    )


if __name__ == "__main__":
    efficiency(int(sys.argv[1]) if sys.argv[1:] else 10_000)
    with threadpool_limits(1):
        cost(8, 24, batch=1024)
        for size in (10_000, 100_000, 1_000_000):
            cost(8, size)
        cost(200, 10_000)
