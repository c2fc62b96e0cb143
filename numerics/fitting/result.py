"""The result of a fit."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ellipsym.derive.bounds.constraints import NAMED, Constraint
from ellipsym.derive.models.model import Model
from ellipsym.numerics.data.json_arrays import array_json
from ellipsym.numerics.fitting import standard_errors as errors
from ellipsym.numerics.fitting.standard_errors import SampleConstants, StandardErrors
from ellipsym.numerics.fitting.weights import NumericWeights


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """Location and scatter by equations (2)-(3). Every array has the data's batch axes first.

    Tyler's equations and the R-estimators leave the scale free. Their `scatter` is scaled so that the median
    squared distance is the Gaussian one, and only their `shape` has standard errors.
    """

    estimator: str
    #: 'joint', 'mean', 'zero' or 'known'.
    centre: str
    constraint: Constraint
    names: tuple[str, ...]
    location: np.ndarray
    scatter: np.ndarray
    shape: np.ndarray
    #: Each sample's squared Mahalanobis distance t.
    distances: np.ndarray
    iterations: np.ndarray
    #: The norm of what (2) and (3) miss by, in the coordinates that make the scatter I.
    residual: np.ndarray
    #: The share of the identity in a regularised fit.
    shrinkage: np.ndarray | None
    #: The scores that an R-estimator used.
    scores: np.ndarray | None
    notes: tuple[str, ...]
    data: np.ndarray
    model: Model | None
    weight_functions: NumericWeights
    rank_sigma1: np.ndarray | None

    @property
    def samples(self) -> int:
        return self.data.shape[-2]

    @property
    def dim(self) -> int:
        return self.data.shape[-1]

    @property
    def is_complex(self) -> bool:
        return np.iscomplexobj(self.data)

    @cached_property
    def weights(self) -> np.ndarray:
        """Each sample's weight u₂(t) in equation (3); 0 for one at the centre, if u₂ is infinite there."""
        functions = self.weight_functions
        return np.where((self.distances > 0) | functions.is_bounded, functions.scatter(self.distances), 0)

    @cached_property
    def constants(self) -> SampleConstants:
        """σ₁, σ₂ and α/β² of Theorem IV.1, with the expectations taken over the sample."""
        with np.errstate(all="ignore"):
            found = errors.sample_constants(self.distances, self.weight_functions, self.is_complex)
        absent = np.full_like(found.sigma1, np.nan)
        if self.shrinkage is not None:
            return SampleConstants(absent, absent, absent)
        sigma1 = found.sigma1 if self.rank_sigma1 is None else self.rank_sigma1
        return SampleConstants(
            sigma1, found.sigma2, found.location_variance if self.centre == "joint" else absent
        )

    @cached_property
    def standard_errors(self) -> StandardErrors:
        """Asymptotic, for elliptical data. A regularised fit is biased on purpose, and has none."""
        if self.shrinkage is not None:
            return StandardErrors(None, None, None)
        functions, constants = self.weight_functions, self.constants
        used = (self.distances > 0).sum(axis=-1) if functions.scale_free else self.samples
        sigma1, sigma2 = constants.sigma1 / used, constants.sigma2 / used
        scatter = None
        if functions.rescales:
            scatter = errors.shape_errors(self.scatter, NAMED["trace"], sigma1)
        elif not functions.scale_free:
            scatter = errors.scatter_errors(self.scatter, sigma1, sigma2)
        shape = errors.shape_errors(self.scatter, self.constraint, sigma1)
        return StandardErrors(self._location_errors(), scatter, shape)

    def _location_errors(self) -> np.ndarray | None:
        if self.centre == "mean":
            variances = np.var(self.data, axis=-2, ddof=1)
        elif self.centre == "joint":
            variances = (
                self.constants.location_variance[..., None] * np.einsum("...ii->...i", self.scatter).real
            )
        else:
            return None
        return errors.location_errors(variances / self.samples, self.is_complex)

    def __repr__(self) -> str:
        heading = f"{self.estimator} on M = {self.samples} samples, N = {self.dim}, {self.centre} centre"
        if self.data.ndim > 2:
            return f"{heading}, for a batch of shape {self.data.shape[:-2]}"
        return f"{heading}\n{self._frame().to_string(max_rows=60, max_cols=12)}"

    def _repr_html_(self) -> str | None:
        return None if self.data.ndim > 2 else self._frame().to_html(max_rows=60, max_cols=12)

    def _frame(self) -> Any:
        import pandas as pd

        rows = {}
        for name in ("location", "scatter", "shape"):
            for label, values in (
                ("estimate", getattr(self, name)),
                ("s.e.", getattr(self.standard_errors, name)),
            ):
                if values is not None:
                    rows[name, label] = pd.DataFrame(
                        np.atleast_2d(values), self.names if values.ndim > 1 else [""], self.names
                    )
        return pd.concat(rows)

    def to_json(self) -> dict[str, Any]:
        arrays = (
            "location",
            "scatter",
            "shape",
            "iterations",
            "residual",
            "shrinkage",
            "weights",
            "distances",
        )
        return {
            "estimator": self.estimator,
            "centre": self.centre,
            "constraint": self.constraint.label,
            "columns": list(self.names),
            "samples": self.samples,
            "dim": self.dim,
            "complex": self.is_complex,
            "model": None if self.model is None else self.model.to_json(),
            "scores": None if self.scores is None else np.asarray(self.scores).tolist(),
            "notes": list(self.notes),
            "standard_errors": self.standard_errors.to_json(),
            "constants": self.constants.to_json(),
            **{name: array_json(getattr(self, name)) for name in arrays},
        }
