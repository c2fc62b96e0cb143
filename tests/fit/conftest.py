import numpy as np
import pytest


@pytest.fixture
def heavy():
    """Correlated Student data with 3 degrees of freedom, off the origin, drawn without ellipsym."""

    def draw(*shape, is_complex=False, seed=0):
        rng = np.random.default_rng(seed)
        dim = shape[-1]

        def normal(*size):
            return rng.standard_normal(size) + (1j * rng.standard_normal(size) if is_complex else 0)

        spherical = normal(*shape) / np.sqrt(rng.chisquare(3, (*shape[:-1], 1)) / 3)
        return spherical @ (np.eye(dim) + 0.3 * normal(dim, dim)) + 0.3 * normal(dim)

    return draw
