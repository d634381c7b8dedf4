"""Putting columns on one scale, so that the models work on measurements as they come."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from somscape.arrays import Array
from somscape.storage import check_array
from somscape.storage.serialization import Record

FENCE = 3  # A value is wild when it lies this many times the central 98% of its column beyond them.
MARGIN = 0.25  # It is then held this share of the other values' range beyond them, so it still stands out.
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
        """Learn from `X`. Values are held to its range, and wild ones drawn in if `fenced`."""
        columns = X.T.copy()
        columns.sort()  # NaN sorts last.
        counts = np.maximum((columns == columns).sum(axis=1), 1)
        low, high = _bounds(columns, counts, fenced)
        span = np.where(high > low, high - low, 1.0)
        # From 0 to 1, so that no square overflows. A gap becomes 0, and adds nothing to the sums.
        shares = np.fmax((np.minimum(columns, high[:, None]) - low[:, None]) / span[:, None], 0)
        mean = shares.sum(axis=1) / counts
        deviation = np.sqrt(np.maximum(np.vecdot(shares, shares) / counts - mean**2, MOST_DEVIATIONS**-2))
        return cls(low + mean * span, deviation * span, low, high, np.zeros_like(mean))

    @classmethod
    def identity(cls, X: Array) -> Self:
        """Leave values as they are, and learn only what fills a gap."""
        ones = np.ones(X.shape[1])
        mean = np.nansum(X, axis=0) / np.maximum((~np.isnan(X)).sum(axis=0), 1)
        return cls(0 * ones, ones, -np.inf * ones, np.inf * ones, mean)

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


def _bounds(columns: Array, counts: Array, fenced: bool) -> tuple[Array, Array]:
    """The range of each sorted column, whose first `counts` values are present."""
    tail = (counts > 10) * (1 + counts // 100)
    ranked = columns[np.arange(len(columns)), [0 * tail, tail, counts - 1 - tail, counts - 1]]
    low, lower, upper, high = np.where(np.isnan(ranked), 0, ranked)
    floor = lower - FENCE * (upper - lower)
    ceiling = upper + FENCE * (upper - lower)
    for k in np.flatnonzero(fenced & (upper > lower) & ((low < floor) | (high > ceiling))):
        tame = columns[k, (columns[k] >= floor[k]) & (columns[k] <= ceiling[k])]
        margin = MARGIN * (tame[-1] - tame[0])
        low[k] = max(low[k], tame[0] - margin)
        high[k] = min(high[k], tame[-1] + margin)
    return low, high
