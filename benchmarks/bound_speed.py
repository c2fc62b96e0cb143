"""The bound indices at N = 1000, against a Cholesky factorisation and an eigendecomposition of Σ."""

import time
import tracemalloc

import numpy as np
from scipy.linalg import toeplitz
from threadpoolctl import threadpool_limits

import ellipsym as es

DIM = 1000


def seconds(call, repeats=3):
    def once():
        start = time.process_time()
        call()
        return time.process_time() - start

    return min(once() for _ in range(repeats))


def measure(is_complex):
    model = es.model("student", dim=DIM, complex=is_complex, values={"lambda": 3, "eta": 1})
    scatter = toeplitz((0.6 + 0.5j if is_complex else 0.8) ** np.arange(DIM))
    cholesky, eigh = (seconds(lambda f=f: f(scatter)) for f in (np.linalg.cholesky, np.linalg.eigh))
    for constraint in ("trace", "determinant", "first"):

        def indices(constraint=constraint):
            return es.bound(model, 3 * DIM, scatter, constraint).points[0].bounds

        tracemalloc.start()
        indices()
        megabytes = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        ours = seconds(indices, 2)
        print(
            f"{'complex' if is_complex else 'real':8}{constraint:12}{ours:7.2f} s {ours / eigh:5.1f} eigh "
            f"{ours / cholesky:5.0f} Cholesky {megabytes:5.0f} MB"
        )


if __name__ == "__main__":
    print(f"Student, N = {DIM}: processor time on one core, and the peak memory of arrays")
    with threadpool_limits(1):
        measure(is_complex=False)
        measure(is_complex=True)
