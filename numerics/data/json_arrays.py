"""Arrays as strict JSON data."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def array_json(values: ArrayLike | None) -> Any:
    """Nested lists, with null for what is not finite. A complex array is {"real": ..., "imag": ...}."""
    if values is None:
        return None
    array = np.asarray(values)
    if np.iscomplexobj(array):
        return {"real": array_json(array.real), "imag": array_json(array.imag)}
    finite = np.isfinite(array)
    return (array if finite.all() else np.where(finite, array.astype(object), np.array(None))).tolist()
