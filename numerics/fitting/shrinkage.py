"""The shrinkage of regularised Tyler, chosen from the data."""

import numpy as np

from ellipsym.numerics.fitting.whitened import frobenius, squared_norms
from ellipsym.numerics.linalg import adjoint


def chosen_shrinkage(centred: np.ndarray, is_centre_estimated: bool) -> np.ndarray:
    """The ρ of least mean squared error in (1 - ρ) S + ρ I, for each data set of centred[B, M, N].

    This is the oracle rule of Chen, Wiesel and Hero (2011), in which S is Tyler's sum at the true shape V.
    Its tr(V²) is estimated from the inner products of distinct samples' signs, which have no bias at M < N.
    """
    dim = centred.shape[2]
    centred = centred / np.abs(centred).max(axis=(1, 2), keepdims=True)
    lengths = np.sqrt(squared_norms(centred))
    signs = centred / np.where(lengths > 0, lengths, 1)[..., None]
    count = (lengths > 0).sum(axis=1)
    # Signs about an estimated centre sum to about 0, which costs one degree of freedom.
    free = np.maximum(count - is_centre_estimated, 1)
    squares = frobenius(adjoint(signs) @ signs) ** 2 / count**2
    trace_square = np.clip(dim**2 * (free * squares - 1) / np.maximum(free - 1, 1), dim, dim**2)
    pairings = 1 if np.iscomplexobj(centred) else 2
    variance = (dim * (dim**2 + pairings * trace_square) / (dim + pairings) - trace_square) / free
    return np.where(trace_square > dim, variance / np.maximum(variance + trace_square - dim, 1e-300), 1)
