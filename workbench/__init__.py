"""A derivation workbench for real and complex elliptical distributions.

Names load on first use, so that a derivation does not pay for Numba or Matplotlib.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__.remove("MEstimator")  # It needs scikit-learn, which is optional.
