import numpy as np
import pytest


@pytest.fixture
def student_data():
    """Student data sets [sets, M, N] with a Toeplitz scatter, drawn without the package."""

    def draw(sets, samples, dim, is_complex=False, freedom=3, seed=0):
        rng = np.random.default_rng(seed)
        normal = rng.standard_normal((sets, samples, dim))
        if is_complex:
            normal = (normal + 1j * rng.standard_normal(normal.shape)) / np.sqrt(2)
        root = np.linalg.cholesky(0.8 ** abs(np.subtract.outer(np.arange(dim), np.arange(dim))))
        return normal @ root.T / np.sqrt(rng.chisquare(freedom, (sets, samples, 1)) / freedom)

    return draw
