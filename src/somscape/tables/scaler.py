"""The one scaler: standard scores for maps, for supervised models and for the `scale` step."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from somscape.arrays import Array
from somscape.storage import check_array
from somscape.storage.serialization import Record

FENCE = 3  # An outlier lies this many times the central 98% of its column beyond them.
MARGIN = 0.25  # It is held this share of the other values' range beyond them, so it still stands out.
MOST_DEVIATIONS = 8  # A column's range counts as this many deviations at most.
SAMPLE_ROWS = 50_000  # With the extremes, these tell a longer table's scales.
MAP_DEVIATIONS = 3.0  # Where a map's scores are clipped
LONG_TAIL = 2.0  # The skewness past which a map takes the logarithm
_ARRAYS = ("center", "scale", "log_unit", "low", "high", "mean")


@dataclass
class Scaler(Record):
    """Turns columns into scores, and back. NaN stays NaN.

    The constructors are the rules for choosing the scale: `standard` for supervised models, `for_maps`, and
    `given` for one that the user chose.

    Attributes
    ----------
    center, scale : ndarray of shape (n_features,)
        A score is ``(value - center) / scale``.
    log_unit : ndarray of shape (n_features,)
        Where this is not 0, ``sign(value) * log1p(|value| / log_unit)`` takes the place of the value.
    low, high : ndarray of shape (n_features,)
        Values are first clipped to these, which are in the columns' own units.
    mean : ndarray of shape (n_features,)
        The score that fills a missing value.
    soft : bool
        Past `low` and `high`, let a score grow as a logarithm. Far groups then stay apart without ruling a map.

    Examples
    --------
    >>> Scaler.standard(np.array([[10.0], [30.0]])).transform(np.array([[10.0], [1e9]])).ravel()
    array([-1.,  1.])
    """

    center: Array
    scale: Array
    log_unit: Array
    low: Array
    high: Array
    mean: Array
    soft: bool = False

    @classmethod
    def given(cls, center: Array, scale: Any = 1.0, log_unit: Any = 0.0) -> Self:
        """A scaler that clips nothing. `scale` and `log_unit` may be one number for all columns."""
        zeros = np.zeros(len(center))
        return cls(zeros + center, zeros + scale, zeros + log_unit, zeros - np.inf, zeros + np.inf, zeros)

    @classmethod
    def identity(cls, X: Array) -> Self:
        """Leave values as they are, and learn only what fills a missing one."""
        return replace(cls.given(np.zeros(X.shape[1])), mean=_means(X))

    @classmethod
    def standard(cls, X: Array, fenced: bool = True) -> Self:
        """Scores that no rare category can blow up. They keep to the range of `X`, less its outliers if `fenced`."""
        if len(X) > SAMPLE_ROWS:
            sample = X[np.sort(np.random.default_rng(0).choice(len(X), SAMPLE_ROWS, replace=False))]
            X = np.vstack([sample, np.fmin.reduce(X), np.fmax.reduce(X)])
        columns = X.T.copy()
        columns.sort()  # NaN sorts last.
        counts = np.maximum((columns == columns).sum(axis=1), 1)
        low, high = _bounds(columns, counts, fenced)
        span = np.where(high > low, high - low, 1.0)
        # From 0 to 1, so that no square overflows. A missing value becomes 0, and adds nothing to the sums.
        shares = np.fmax((np.minimum(columns, high[:, None]) - low[:, None]) / span[:, None], 0)
        mean = shares.sum(axis=1) / counts
        deviation = np.sqrt(np.maximum(np.vecdot(shares, shares) / counts - mean**2, MOST_DEVIATIONS**-2))
        return replace(cls.given(low + mean * span, deviation * span), low=low, high=high)

    @classmethod
    def for_maps(cls, X: Array, may_log: Array, whole: Array) -> Self:
        """Z-scores clipped at 3, of a logarithm where a column has a long tail and `may_log` marks it.

        `whole` marks the columns of integers. No column may be empty.
        """
        plain = cls.given(*moments(X))
        scores = plain.scores(X)
        logged = may_log & (_means(scores * scores * scores) > LONG_TAIL)
        plain.log_unit[logged] = np.where(whole[logged], 1.0, _small_values(X[:, logged]))
        scaler = cls.given(*moments(plain.stretched(X)), plain.log_unit)
        low, high = scaler.inverse_transform(np.array([[-MAP_DEVIATIONS], [MAP_DEVIATIONS]]))
        return replace(scaler, low=low, high=high)

    def __getitem__(self, columns: slice | Array) -> Self:
        return replace(self, **{name: getattr(self, name)[columns] for name in _ARRAYS})

    def __setitem__(self, columns: slice | Array | list[int], other: "Scaler") -> None:
        for name in _ARRAYS:
            getattr(self, name)[columns] = getattr(other, name)

    def transform(self, X: Array) -> Array:
        """The clipped scores of the rows `X`, of shape (n_rows, n_features)."""
        return self._clipped(self.scores(X), np.log1p)

    def scores(self, X: Array) -> Array:
        """The scores of `X`, however far out they lie."""
        with np.errstate(over="ignore"):
            return np.asarray((self.stretched(X) - self.center) / self.scale)

    def inverse_transform(self, Z: Array) -> Array:
        """The values whose scores are `Z`."""
        if self.soft:
            Z = self._clipped(Z, lambda excess: np.expm1(excess.clip(0, 50)))
        with np.errstate(over="ignore"):
            values: Array = Z * self.scale + self.center
            logs = values[:, logged := self.log_unit > 0]
            values[:, logged] = np.copysign(np.expm1(abs(logs).clip(0, 700)), logs) * self.log_unit[logged]
        return values

    def stretched(self, X: Array) -> Array:
        """`X` with logarithms in the columns that take them."""
        if not (logged := self.log_unit > 0).any():
            return X
        X = X.copy(order="K")
        X[:, logged] = np.copysign(np.log1p(abs(X[:, logged]) / self.log_unit[logged]), X[:, logged])
        return X

    def fill(self, Z: Array) -> Array:
        """The scores `Z` with each missing one filled by its column's mean."""
        return np.where(np.isnan(Z), self.mean, Z)

    def _clipped(self, Z: Array, soften: Any) -> Array:
        low, high = self.scores(np.array([self.low, self.high]))
        clipped: Array = Z.clip(low, high)
        if self.soft and (far := (low > Z) | (high < Z)).any():
            far = np.nonzero(far.T)[::-1]  # Quicker than a mask, since few are far
            excess = Z[far] - clipped[far]
            clipped[far] += np.copysign(soften(abs(excess)), excess)
        return clipped

    def _check_loaded(self) -> None:
        for name in _ARRAYS:
            check_array(name, getattr(self, name), (len(self.center),))
        if not (self.scale > 0).all():
            raise ValueError("a column's scale is wrong")


def moments(X: Array) -> tuple[Array, Array]:
    """Each column's mean and deviation, which counts as 1 if the column is constant."""
    low = np.fmin.reduce(X)
    high = np.fmax.reduce(X)
    varied = high > low
    size = np.where(varied, np.fmax(-low, high), 1.0)  # Squares of 1e200 overflow.
    shrunk = X / np.where(varied, size, np.inf)
    mean = _means(shrunk)
    deviation = np.sqrt(_means((shrunk - mean) ** 2)) * size
    return np.where(varied, mean * size, low), np.where(deviation > 0, deviation, 1.0)


def _means(X: Array) -> Array:
    present = ~np.isnan(X)
    return np.asarray(np.where(present, X, 0).sum(axis=0) / np.maximum(present.sum(axis=0), 1))


def _small_values(X: Array) -> Array:
    """What counts as small in each column: the first percentile of its positive values."""
    columns = np.sort(np.where(X > 0, X, np.nan).T)
    place = 0.01 * ((columns == columns).sum(axis=1) - 1)
    below, above = columns[np.arange(len(columns)), [np.floor(place).astype(int), np.ceil(place).astype(int)]]
    return np.asarray(np.maximum(below + place % 1 * (above - below), np.fmax.reduce(X) * 1e-15))


def _bounds(columns: Array, counts: Array, fenced: bool) -> tuple[Array, Array]:
    """The range of each sorted column, whose first `counts` values are present."""
    tail = (counts > 10) * (1 + counts // 100)
    ranked = columns[np.arange(len(columns)), [0 * tail, tail, counts - 1 - tail, counts - 1]]
    low, lower, upper, high = np.where(np.isnan(ranked), 0, ranked)
    floor = lower - FENCE * (upper - lower)
    ceiling = upper + FENCE * (upper - lower)
    for k in np.flatnonzero(fenced & (upper > lower) & ((low < floor) | (high > ceiling))):
        inliers = columns[k, (columns[k] >= floor[k]) & (columns[k] <= ceiling[k])]
        margin = MARGIN * (inliers[-1] - inliers[0])
        low[k] = max(low[k], inliers[0] - margin)
        high[k] = min(high[k], inliers[-1] + margin)
    return low, high
