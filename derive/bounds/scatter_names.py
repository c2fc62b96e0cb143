"""The scatter matrices that have a name in every dimension."""

from typing import Any

from ellipsym.derive.errors import InputError


def named_correlation(source: Any) -> str | None:
    """The RHO of 'toeplitz:RHO' as typed, '0' for 'identity', or None for a file or an array."""
    kind, colon, rho = (
        (part.strip() for part in source.partition(":")) if isinstance(source, str) else ("", "", "")
    )
    if kind.lower() == "identity":
        if colon:
            raise InputError(f"The identity takes no number. For a correlation, write toeplitz:{rho}.")
        return "0"
    return rho if kind.lower() == "toeplitz" else None
