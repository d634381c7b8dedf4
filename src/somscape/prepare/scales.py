"""Putting columns on a scale, and projecting them onto a few components."""

from typing import Any

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin
from sklearn.decomposition import PCA, FastICA
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

from somscape.arrays import Array, Seed
from somscape.maps.parameters import check_choice, check_count, check_number
from somscape.prepare.base import Step, ValueStep, column_means, quietly, whole_seed
from somscape.tables.formats.fcs import FLOW_COFACTOR, MASS_COFACTOR
from somscape.tables.scaler import Scaler


class Rescaler(ValueStep):
    """Shift and scale each column. Missing values stay missing.

    Parameters
    ----------
    method : {"zscore", "minmax", "decimal", "robust", "log", "none"}, default="zscore"
        "decimal" divides by the least power of ten that brings all values under 1 in size. "robust" uses the median
        and the interquartile range. "log" is the z-score of ``sign(x) * log(1 + |x|)``.

    Attributes
    ----------
    scaler_ : Scaler
        Holds each column's `center` and `scale`.

    Examples
    --------
    >>> Rescaler("decimal").fit_transform([[-986.0], [917.0]]).ravel()
    array([-0.986,  0.917])
    """

    scaler_: Scaler

    def __init__(self, method: str = "zscore") -> None:
        self.method = method

    def _fit(self, X: Array, y: Array | None) -> None:
        check_choice(
            "The method for scale", self.method, ("zscore", "minmax", "decimal", "robust", "log", "none")
        )
        unscaled = Scaler.given(np.zeros(X.shape[1]), log_unit=float(self.method == "log"))
        with quietly():
            center, scale = self._measure(np.where(np.isnan(X).all(0), 0.0, unscaled.stretched(X)))
        self.scaler_ = Scaler.given(center, scale, unscaled.log_unit)

    def _measure(self, X: Array) -> tuple[Array, Array]:
        zeros = np.zeros(X.shape[1])
        match self.method:
            case "minmax":
                return (scaler := MinMaxScaler().fit(X)).data_min_, 1 / scaler.scale_
            case "robust":
                return (scaler := RobustScaler().fit(X)).center_, scaler.scale_
            case "decimal":
                return zeros, 10 ** (np.floor(np.log10(MaxAbsScaler().fit(X).scale_)) + 1)
            case "none":
                return zeros, zeros + 1
        return (scaler := StandardScaler().fit(X)).mean_, scaler.scale_

    def _transform(self, X: Array) -> Array:
        return self.scaler_.scores(X)


class Arcsinh(ValueStep):
    """Replace each value by ``arcsinh(x / cofactor)``: linear round 0, and logarithmic beyond the cofactor.

    Cytometry's usual scale. The columns keep it in common, and a map names its segments as CD3+ CD4- by them.

    Parameters
    ----------
    cofactor : float, default=None
        None is 150 if any value is under -10, as in compensated flow data, and otherwise 5, as suits mass data.

    Attributes
    ----------
    cofactor_ : float

    References
    ----------
    S. C. Bendall and others, "Single-cell mass cytometry of differential immune and drug responses across a human
    hematopoietic continuum", Science 332, 2011.

    Examples
    --------
    >>> Arcsinh(5).fit_transform([[0.0], [500.0]]).ravel().round(2)
    array([0. , 5.3])
    """

    cofactor_: float

    def __init__(self, cofactor: float | None = None) -> None:
        self.cofactor = cofactor

    def _fit(self, X: Array, y: Array | None) -> None:
        usual = FLOW_COFACTOR if (X < -10).any() else MASS_COFACTOR
        cofactor = usual if self.cofactor is None else self.cofactor
        check_number("cofactor", cofactor, 1e-6, 1e12)
        self.cofactor_ = float(cofactor)

    def _transform(self, X: Array) -> Array:
        return np.asarray(np.arcsinh(X / self.cofactor_))


class Projection(ClassNamePrefixFeaturesOutMixin, Step):
    """Replace the columns by principal or independent components. A missing value counts as the column's mean.

    Parameters
    ----------
    method : {"pca", "ica"}, default="pca"
        Principal or independent components.
    keep : int or float, default=0.95
        The number of components, or the share of the variance that they must hold.
    random_state : int, Generator or None, default=0
        Seeds the search for independent components.

    Attributes
    ----------
    mean_ : ndarray of shape (n_features,)
        Is subtracted first.
    components_ : ndarray of shape (n_components, n_features)
        Each component's weights.

    References
    ----------
    A. Hyvärinen and E. Oja, "Independent component analysis: algorithms and applications", Neural Networks 13(4-5),
    2000.

    Examples
    --------
    >>> Projection().fit_transform([[0, 0], [1, 2], [2, 4]]).shape
    (3, 1)
    """

    def __init__(self, method: str = "pca", keep: float = 0.95, random_state: Seed = 0) -> None:
        self.method = method
        self.keep = keep
        self.random_state = random_state

    def _fit(self, X: Array, y: Array | None) -> None:
        check_choice("The method for project", self.method, ("pca", "ica"))
        self.mean_ = column_means(X)
        centered = np.nan_to_num(X - self.mean_)
        with quietly():
            principal = PCA(svd_solver="covariance_eigh" if len(X) > X.shape[1] else "full").fit(centered)
            count = self._count(principal.explained_variance_ratio_)
            self.components_: Any = principal.components_[:count]
            if self.method == "ica" and centered.any():
                independent = FastICA(random_state=whole_seed(self.random_state))
                self.components_ = (
                    independent.fit(centered @ self.components_.T).components_ @ self.components_
                )

    def _count(self, shares: Array) -> int:
        rank = max(1, int((shares > 1e-12).sum()))
        if not isinstance(self.keep, float):
            check_count("keep", self.keep)
            return min(self.keep, rank)
        check_number("keep", self.keep, 0, 1)
        return min(int((np.cumsum(shares) < self.keep).sum()) + 1, rank)

    def _transform(self, X: Array) -> Array:
        return np.asarray(np.nan_to_num(X - self.mean_) @ self.components_.T)

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)
