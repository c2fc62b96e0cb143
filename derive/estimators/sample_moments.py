"""The exact mean squared error of the sample covariance (61), at any number of samples."""

from typing import Any


def sample_scatter_error(kurtosis: Any, samples: Any, is_centred: bool) -> tuple[Any, Any, Any]:
    """(σ₁, σ₂, bias): the error's second moment in the form of Theorem IV.1, and its mean as a multiple of V.

    V is the covariance, the divisor is M, and the kurtosis κ is the theorem's σ₁ less 1. `is_centred` says
    that the sample mean was taken out.
    """
    if not is_centred:
        return (1 + kurtosis) / samples, kurtosis / samples, 0
    shrunk = ((samples - 1) / samples) ** 2
    return (
        shrunk * (1 / (samples - 1) + kurtosis / samples),
        (shrunk * kurtosis + 1 / samples) / samples,
        -1 / samples,
    )
