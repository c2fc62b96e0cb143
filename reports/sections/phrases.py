"""Words and labels that several sections share."""

from ellipsym.derive.printing import latex_name
from ellipsym.reports.document import Math

CENTRES = {
    "joint": "The location is estimated jointly with the scatter.",
    "mean": "The location is the sample mean.",
    "zero": "The location is known to be 0.",
    "known": "The location is known.",
}


def axis_label(name: str | None) -> Math:
    """A swept parameter's symbol. None stands for the number of samples."""
    return Math(latex_name(name or "M"))
