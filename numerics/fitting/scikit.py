"""An M-estimator of location and scatter for scikit-learn, which is an optional dependency."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ellipsym.derive.models.model import Model
from ellipsym.numerics.fitting.fit import fit

try:
    from sklearn.covariance import EmpiricalCovariance
    from sklearn.utils.validation import validate_data
except ImportError as error:
    raise ImportError("MEstimator needs scikit-learn. Install the extra: ellipsym[sklearn].") from error


class MEstimator(EmpiricalCovariance):
    """A covariance estimator for real data, with the arguments of `fit`.

    `covariance_` is the fitted scatter, and `fit_` the whole result, with its standard errors.
    """

    def __init__(
        self,
        weight: str = "student(4)",
        *,
        centre: str | ArrayLike = "joint",
        constraint: str = "trace",
        model: Model | None = None,
        shrinkage: float | str | None = None,
        store_precision: bool = True,
    ) -> None:
        self.weight = weight
        self.centre = centre
        self.constraint = constraint
        self.model = model
        self.shrinkage = shrinkage
        self.store_precision = store_precision

    def fit(self, X: ArrayLike, y: Any = None) -> "MEstimator":
        data = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        self.fit_ = fit(
            data,
            self.weight,
            centre=self.centre,
            constraint=self.constraint,
            model=self.model,
            shrinkage=self.shrinkage,
        )
        self.location_, self.covariance_, self.shape_ = self.fit_.location, self.fit_.scatter, self.fit_.shape
        self.dist_, self.n_iter_ = self.fit_.distances, int(self.fit_.iterations)
        self.precision_ = np.linalg.inv(self.covariance_) if self.store_precision else None
        return self
