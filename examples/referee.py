"""Judge three formulas for the generalized Gaussian law. One is wrong, and one omits a condition."""

import ellipsym as es

CLAIMS = {
    "generator/E_Q2psi2": r"$N(N+2s)/4$",
    "generator/E_Qpsi2": r"$\frac{s^2\Gamma(\frac{N+4s-2}{2s})}{(2b)^{1/s}\Gamma(N/2s)}$",
    "generator/a2": r"$\frac{N+2s}{2(N+1)}$",
}

for quantity, formula in CLAIMS.items():
    print(es.verify(label=quantity, generator="gg", quantity=quantity, equals=formula).claims[0])
