"""Choosing the rows to train on: samples, complete rows, and rows that are not outliers."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.utils import resample

from somscape.arrays import Array, Seed
from somscape.maps import SOM
from somscape.maps.parameters import check_choice, check_count, check_number
from somscape.prepare.base import RowStep, is_classes, quietly, required, standard_scores, whole_seed
from somscape.prepare.bins import find_cuts

STRATA = 10
CLUSTERS = 20
ROWS_A_UNIT = 25  # On a finer map an outlier would have a unit to itself.


class RowSampler(RowStep):
    """Train on a sample of the rows.

    Parameters
    ----------
    method : {"random", "stratified", "cluster"}, default="random"
        "stratified" keeps the shares of the classes in `y`, or of its deciles. "cluster" takes whole groups of rows
        with the same `y` until there are enough; with no `y`, the groups are 20 k-means clusters.
    size : int or float, default=0.5
        A number of rows, or a share of them.
    replace : bool, default=False
        Whether a row or a cluster may be drawn again.
    random_state : int, Generator or None, default=0
        Seeds the draws.

    Attributes
    ----------
    rows_ : ndarray of shape (n_kept,)
        The chosen rows.

    Examples
    --------
    >>> X, y = RowSampler("stratified", 0.5).fit_resample(np.eye(6), list("aaaabb"))
    >>> y.tolist()
    ['a', 'a', 'b']
    """

    def __init__(
        self, method: str = "random", size: float = 0.5, replace: bool = False, random_state: Seed = 0
    ) -> None:
        self.method = method
        self.size = size
        self.replace = replace
        self.random_state = random_state

    def _fit(self, X: Array, y: Array | None) -> None:
        check_choice("The method for sample", self.method, ("random", "stratified", "cluster"))
        count = self._count(len(X))
        seed = whole_seed(self.random_state)
        if self.method == "cluster":
            self.rows_ = np.sort(self._whole_groups(_clusters(X, seed) if y is None else y, count, seed))
            return
        strata = _strata(required(y, "A stratified sample")) if self.method == "stratified" else None
        options = {"replace": self.replace, "stratify": strata, "random_state": seed}
        self.rows_ = np.sort(resample(np.arange(len(X)), n_samples=count, **options))

    def _count(self, n_rows: int) -> int:
        if isinstance(self.size, float):
            check_number("A share as the size of a sample", self.size, 0, 1)
            return max(1, round(self.size * n_rows))
        check_count("The size of a sample", self.size, 1, 100 * n_rows if self.replace else np.inf)
        return self.size if self.replace else min(self.size, n_rows)

    def _whole_groups(self, groups: Array, count: int, seed: int) -> Array:
        _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        drawn = np.random.default_rng(seed).choice(
            len(sizes), count if self.replace else len(sizes), self.replace
        )
        drawn = drawn[: np.searchsorted(np.cumsum(sizes[drawn]), count) + 1]
        return np.repeat(np.arange(len(groups)), np.bincount(drawn, minlength=len(sizes))[codes])


def _strata(y: Array) -> Array:
    return y if is_classes(y) else np.digitize(y, find_cuts(y, "depth", STRATA))


def _clusters(X: Array, seed: int) -> Array:
    with quietly():
        return np.asarray(KMeans(min(CLUSTERS, len(X)), random_state=seed).fit_predict(standard_scores(X)))


class CompleteRows(RowStep):
    """Train only on the rows that have no missing value.

    Attributes
    ----------
    rows_ : ndarray of shape (n_kept,)
        The chosen rows.

    Examples
    --------
    >>> CompleteRows().fit([[1.0], [np.nan], [3.0]]).rows_
    array([0, 2])
    """

    def _fit(self, X: Array, y: Array | None) -> None:
        self.rows_ = np.flatnonzero(~np.isnan(X).any(1))
        if not len(self.rows_):
            raise ValueError(
                "Every row has a missing value, so dropping such rows leaves none. Fill them instead."
            )


class OutlierFilter(RowStep):
    """Train without the rows that lie far from a small, stiff map of the z-scores.

    Parameters
    ----------
    share : float, default=None
        Drop this share of the rows. None drops those whose distance is more than three interquartile ranges above the
        third quartile.
    random_state : int, Generator or None, default=0
        Seeds the map.

    Attributes
    ----------
    rows_ : ndarray of shape (n_kept,)
        The chosen rows.
    distances_ : ndarray of shape (n_rows,)
        From each training row to its best-matching unit.

    Examples
    --------
    >>> X = np.vstack([np.random.default_rng(0).uniform(size=(99, 2)), [[9, 9]]])
    >>> 99 in OutlierFilter(0.01).fit(X).rows_
    False
    """

    _unsaved = ("rows_", "distances_")

    def __init__(self, share: float | None = None, random_state: Seed = 0) -> None:
        self.share = share
        self.random_state = random_state

    def _fit(self, X: Array, y: Array | None) -> None:
        check_number("The share of outliers", self.share, 0, 0.5, optional=True)
        scores = standard_scores(X)
        side = int(np.clip((len(X) / ROWS_A_UNIT) ** 0.5, 2, 10))
        som = SOM((side, side), radius=(None, 1.0), random_state=self.random_state).fit(scores)
        self.distances_ = som.scan(scores, distances=True).distances
        self.rows_ = np.flatnonzero(self.distances_ <= self._limit(self.distances_))

    def _limit(self, distances: Array) -> float:
        if self.share is not None:
            return float(np.quantile(distances, 1 - self.share))
        lower, upper = np.quantile(distances, [0.25, 0.75])
        return float(upper + 3 * (upper - lower))
