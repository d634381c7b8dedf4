"""Putting columns on one scale, so that the models work on measurements as they come."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from somscape.arrays import Array
from somscape.storage import check_array
from somscape.storage.encoding import Record

FENCE = 3  # A value is wild when it lies this many times the central 98% of its column beyond them.
MOST_DEVIATIONS = 8  # A column's range counts as this many deviations at most.


@dataclass
class Scaler(Record):
    """Standard scores that neither a wild value nor a rare category can blow up. NaN stays NaN.

    Attributes
    ----------
    center, scale : ndarray of shape (n_features,)
        A score is ``(value - center) / scale``.
    low, high : ndarray of shape (n_features,)
        Values are first held between these.
    mean : ndarray of shape (n_features,)
        The score that fills a gap.

    Examples
    --------
    >>> Scaler.standard(np.array([[10.0], [30.0]])).transform(np.array([[10.0], [1e9]])).ravel()
    array([-1.,  1.])
    """

    center: Array
    scale: Array
    low: Array
    high: Array
    mean: Array

    @classmethod
    def standard(cls, X: Array, fenced: bool = True) -> Self:
        """Learn from `X`. Values are held to its range, which leaves out wild ones if `fenced`."""
        low, high = _bounds(X, fenced)
        span = np.where(high > low, high - low, 1.0)
        shares = (np.clip(X, low, high) - low) / span  # From 0 to 1, so that no square overflows.
        mean = _mean(shares)
        deviation = np.maximum(np.sqrt(_mean((shares - mean) ** 2)), 1 / MOST_DEVIATIONS)
        return cls(low + mean * span, deviation * span, low, high, np.zeros_like(mean))

    @classmethod
    def identity(cls, X: Array) -> Self:
        """Leave values as they are, and learn only what fills a gap."""
        ones = np.ones(X.shape[1])
        return cls(0 * ones, ones, -np.inf * ones, np.inf * ones, _mean(X))

    def transform(self, X: Array) -> Array:
        """Scores of the rows `X`, of shape (n_rows, n_features), after holding them in range."""
        return self.scores(np.clip(X, self.low, self.high))

    def scores(self, X: Array) -> Array:
        """Scores of `X`, in range or not."""
        return np.ascontiguousarray((X - self.center) / self.scale)

    def inverse_transform(self, Z: Array) -> Array:
        """The values whose scores are `Z`."""
        return np.asarray(Z * self.scale + self.center)

    def fill(self, Z: Array) -> Array:
        """The scores `Z` with each gap filled by its column's mean."""
        return np.where(np.isnan(Z), self.mean, Z)

    def _check_loaded(self) -> None:
        for name in ("center", "scale", "low", "high", "mean"):
            check_array(name, getattr(self, name), (len(self.center),))


def _mean(X: Array) -> Array:
    return np.asarray(np.nansum(X, axis=0) / np.maximum((~np.isnan(X)).sum(axis=0), 1))


def _bounds(X: Array, fenced: bool) -> tuple[Array, Array]:
    ordered = np.sort(X, axis=0)  # NaN sorts last.
    last = np.maximum((~np.isnan(X)).sum(axis=0) - 1, 0)
    tail = np.where(last >= 10, 1 + last // 100, 0)
    ranks = np.stack([0 * last, tail, last - tail, last])
    least, lower, upper, most = np.nan_to_num(np.take_along_axis(ordered, ranks, axis=0))
    reach = np.where(fenced & (upper > lower), FENCE * (upper - lower), np.inf)
    return np.maximum(least, lower - reach), np.minimum(most, upper + reach)
