"""Settings that users give as one value or as several."""

from collections.abc import Mapping
from typing import Any


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def fixed_and_swept(values: Mapping[str, list[Any]]) -> tuple[dict[str, Any], dict[str, list[Any]]]:
    """The names that have one value, and the others."""
    fixed = {name: listed[0] for name, listed in values.items() if len(listed) == 1}
    return fixed, {name: listed for name, listed in values.items() if name not in fixed}
