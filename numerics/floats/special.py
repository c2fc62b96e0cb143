"""Logarithms of special functions, right where the functions themselves leave a float's range."""

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import ArrayLike
from scipy import special

#: Debye's polynomials u_k(p)/p^k in powers of p², and their denominators (DLMF 10.41.10).
DEBYE = (
    ((1,), 1),
    ((3, -5), 24),
    ((81, -462, 385), 1152),
    ((30375, -369603, 765765, -425425), 414720),
    ((4465125, -94121676, 349922430, -446185740, 185910725), 39813120),
)
DEBYE_ORDER = 50
STIRLING_ARGUMENT = 100
FRACTION_DEPTH = 100
SMALLEST = 1e-280


def _floats(*values: ArrayLike) -> tuple[np.ndarray, ...]:
    return np.broadcast_arrays(*(np.asarray(value, float) for value in values))


def log_kve(order: ArrayLike, x: ArrayLike) -> np.ndarray:
    """log(e^x K_order(x)), at any order and argument."""
    order, x = _floats(np.abs(order), x)
    result = np.array(np.log(special.kve(order, x)))
    lost = ~np.isfinite(result)
    if lost.any():
        result[lost] = _asymptotic_log_kve(order[lost], x[lost])
    return result


def _asymptotic_log_kve(order: np.ndarray, x: np.ndarray) -> np.ndarray:
    radius = np.hypot(order, x)
    series = sum(
        polyval((order / radius) ** 2, coefficients) / denominator / (-radius) ** k
        for k, (coefficients, denominator) in enumerate(DEBYE)
    )
    exponent = order * np.arcsinh(order / x) - order**2 / (radius + x)
    uniform = exponent + np.log(np.pi / 2 / radius) / 2 + np.log(series)
    near_zero = special.gammaln(order) + order * np.log(2 / x) - np.log(2) + x
    near_zero -= x**2 / (4 * np.maximum(order - 1, 1))
    return np.where((order < DEBYE_ORDER) & (x < 1), near_zero, uniform)


def log_gamma_ratio(a: ArrayLike, shift: ArrayLike) -> np.ndarray:
    """log|Γ(a + shift)/Γ(a)|, with all its digits at large a."""
    a, shift = _floats(a, shift)
    b = a + shift
    stirling = (a - 0.5) * np.log1p(shift / a) + shift * (np.log(b) - 1)
    stirling += (1 / b - 1 / a) / 12 - (b**-3 - a**-3) / 360 + (b**-5 - a**-5) / 1260
    return np.where(np.minimum(a, b) > STIRLING_ARGUMENT, stirling, special.gammaln(b) - special.gammaln(a))


def log_lower_gamma(a: ArrayLike, x: ArrayLike) -> np.ndarray:
    """log γ(a, x), for a > 0."""
    a, x = _floats(a, x)
    share = special.gammainc(a, x)
    result = np.array(np.log(share) + special.gammaln(a))
    lost = share < SMALLEST
    a, x = a[lost], x[lost]
    result[lost] = a * np.log(x) - x - np.log(a) + np.log(special.hyp1f1(1, a + 1, x))
    return result


def log_upper_gamma(a: ArrayLike, x: ArrayLike) -> np.ndarray:
    """log Γ(a, x), for any real a."""
    a, x = _floats(a, x)
    share = special.gammaincc(a, x)
    result = np.array(np.log(share) + special.gammaln(a))
    lost = ~(share > SMALLEST)
    a, x = a[lost], x[lost]
    # Γ(a, x) = x^a e^-x U(1, 1 + a, x). U is Legendre's continued fraction, and tends to -1/a at small x.
    fraction = np.zeros_like(x)
    for k in range(FRACTION_DEPTH if x.size else 0, 0, -1):
        fraction = k * (k - a) / (x + 2 * k + 1 - a - fraction)
    tricomi, near = 1 / (x + 1 - a - fraction), x < 1
    series = np.where(
        a[near] == 0, np.exp(x[near]) * special.exp1(x[near]), special.hyperu(1, 1 + a[near], x[near])
    )
    tricomi[near] = np.where(np.isfinite(series) & (series > 0), series, -1 / a[near])
    result[lost] = a * np.log(x) - x + np.log(tricomi)
    return result
