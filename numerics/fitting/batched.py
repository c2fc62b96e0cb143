"""Many small fits at once: by a compiled kernel where one serves, and by the plain iteration for the rest."""

import numpy as np

from ellipsym.numerics.fitting import iteration
from ellipsym.numerics.fitting.iteration import Solution
from ellipsym.numerics.fitting.weights import NumericWeights
from ellipsym.numerics.fitting.whitened import is_joint, squared_norms, start
from ellipsym.numerics.linalg import cholesky_pair

#: A smaller batch takes less time than loading a kernel does.
KERNEL_BATCH = 256
#: A kernel stops on its residual, which is this much smaller than its error where it converges slowly.
KERNEL_MARGIN = 0.01
#: A kernel inverts the scatter, so it is trusted only where no variance is this small a part of its column's.
WELL_CONDITIONED = 1e-5
#: A sample this near the centre, relative to a typical distance, needs the plain iteration's care.
NEAR_CENTRE = 1e-9


def solve(
    data: np.ndarray, weights: NumericWeights, centre: str | np.ndarray, tolerance: float, max_iterations: int
) -> Solution:
    """As iteration.solve."""
    if (
        len(data) < KERNEL_BATCH
        or np.isfinite(weights.upper)
        or not _has_kernel(weights, np.iscomplexobj(data))
    ):
        return iteration.solve(data, weights, centre, tolerance=tolerance, max_iterations=max_iterations)
    with np.errstate(all="ignore"):
        solution = _by_kernel(data, weights, centre, tolerance)
    rest = np.flatnonzero(~solution.converged | (solution.iterations > max_iterations))
    if rest.size:
        centres = centre if isinstance(centre, str) else centre[rest]
        solution.put(
            rest,
            iteration.solve(data[rest], weights, centres, tolerance=tolerance, max_iterations=max_iterations),
        )
    return solution


def _has_kernel(weights: NumericWeights, is_complex: bool) -> bool:
    from ellipsym.numerics import kernels

    return kernels.serves(weights.symbolic, weights.dim, is_complex)


def _by_kernel(
    data: np.ndarray, weights: NumericWeights, centre: str | np.ndarray, tolerance: float
) -> Solution:
    from ellipsym.numerics import kernels

    state = start(data, weights, centre)
    # The trace that huber-trace keeps is in the data's own units.
    scales = np.ones_like(state.spread) if weights.rescales else np.einsum("bii->bi", state.factor).real
    white = data - state.location[:, None] if weights.rescales else state.white
    kind = "joint" if is_joint(centre) else "zero"
    found = kernels.solve(white, weights.symbolic, kind, tolerance=KERNEL_MARGIN * tolerance)

    root, inverse = cholesky_pair(found.scatter)
    variances = np.einsum("bii->bi", found.scatter).real
    distances = squared_norms(
        (white - found.location[:, None]) @ np.ascontiguousarray(inverse.swapaxes(1, 2))
    )
    trusted = found.converged & (np.einsum("bii->bi", root).real ** 2 > WELL_CONDITIONED * variances).all(
        axis=1
    )
    trusted &= variances.min(axis=1) > WELL_CONDITIONED * variances.max(axis=1)
    trusted &= distances.min(axis=1) > NEAR_CENTRE * np.minimum(
        distances.mean(axis=1), weights.typical_distance
    )
    location = state.location + found.location * scales
    factor = root.swapaxes(1, 2) * scales[:, None]
    return Solution(location, factor, distances, found.iterations, found.residual.copy(), trusted)
