"""The step that turns one column's values into features, and features back into values."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from somscape.arrays import Array
from somscape.storage import check_array, check_indices
from somscape.storage.serialization import Record
from somscape.tables.columns import UNSEEN, Column

_CLIP = 3.0
_LONG_TAIL = 2.0
_MAX_LEVEL_FEATURES = 100
_FARTHEST = 1e12  # Its square must still be a float32.
_MASKED = -2
_RARE = -1


@dataclass
class Coder(Record, ABC):
    """One column's features, which have `variance` before they are multiplied by `gain`."""

    name: str
    feature_names: list[str]
    variance: float
    gain: float

    @property
    def width(self) -> int:
        """The number of features."""
        return len(self.feature_names)

    @abstractmethod
    def encode(self, values: Array, out: Array, clip: bool) -> None:
        """Write the features of `values` into `out`, which has shape (n_rows, width) and holds zeros."""

    @abstractmethod
    def decode(self, features: Array) -> Array:
        """Values for features of shape (n_units, width)."""


@dataclass
class Scale(Coder):
    """A number, date or ordered level as a z-score.

    With `log_unit`, the score is that of ``log1p(value / log_unit)``. Past 3 it is cut off if `clipping` is
    "hard". If that is "soft" it grows as a logarithm, so that far groups stay apart without ruling the map.
    """

    mean: float
    deviation: float
    log_unit: float | None
    clipping: str

    def encode(self, values: Array, out: Array, clip: bool) -> None:
        with np.errstate(over="ignore"):
            scores = (_stretched(_as_float(values), self.log_unit) - self.mean) / self.deviation
        if clip and self.clipping == "soft":
            far = np.flatnonzero(np.abs(scores) > _CLIP)
            scores[far] = np.copysign(_CLIP + np.log1p(np.abs(scores[far]) - _CLIP), scores[far])
        reach = _CLIP if clip and self.clipping == "hard" else _FARTHEST
        out[:, 0] = scores.clip(-reach, reach, out=scores) * self.gain

    def decode(self, features: Array) -> Array:
        scores = features[:, 0] / (self.gain or 1)
        if self.clipping == "soft":
            scores = scores.clip(-_CLIP, _CLIP) + np.sign(scores) * np.expm1(
                (np.abs(scores) - _CLIP).clip(0, 50)
            )
        values: Array = scores * self.deviation + self.mean
        return (
            values
            if self.log_unit is None
            else np.copysign(np.expm1(np.abs(values).clip(0, 700)), values) * self.log_unit
        )

    def _check_loaded(self) -> None:
        if self.width != 1 or not self.deviation > 0:
            raise ValueError("a number's scale is wrong")


@dataclass
class OneHot(Coder):
    """A category as one feature for each of its commonest levels.

    `features` gives the feature of each code, from `UNSEEN` up: -2 if it is masked, -1 if it has none.
    """

    features: Array

    def encode(self, values: Array, out: Array, clip: bool) -> None:
        features = self.features.take(values - UNSEEN)
        if features.min(initial=0) >= 0:
            out[np.arange(len(out)), features] = self.gain
            return
        rows = np.flatnonzero(features >= 0)
        out[rows, features[rows]] = self.gain
        out[features == _MASKED] = np.nan

    def decode(self, features: Array) -> Array:
        missing = self.features[1:2]
        places = np.r_[self.features[2:], missing[missing >= 0]]
        return np.where(places >= 0, (features / (self.gain or 1)).clip(0, 1)[:, places.clip(0)], 0.0)

    def _check_loaded(self) -> None:
        check_array("features", self.features, (None,), np.integer)
        check_indices("features", self.features, (None,), self.width, start=_MASKED)


def coder_for(column: Column, sample: Array, mixed: bool) -> Coder:
    """The coder for a column, given a sample of its values and whether the table has categories."""
    return _one_hot(column) if column.kind == "category" else _scale(column, _as_float(sample), mixed)


def given_scale(column: Column, sample: Array, log: bool, center: float, spread: float) -> Scale:
    """A coder with the user's own center and spread, and no clipping."""
    log_unit = 1.0 if log else None
    values = _stretched(_as_float(sample), log_unit)
    deviation = _moments(values[~np.isnan(values)])[1] if not np.isnan(values).all() else 0.0
    spread = spread or 1.0
    return Scale(column.name, [column.name], (deviation / spread) ** 2, 1.0, center, spread, log_unit, "none")


def _one_hot(column: Column) -> OneHot:
    counts = np.array([*column.counts, column.missing])
    kept = np.sort(np.argsort(-counts[:-1], kind="stable")[:_MAX_LEVEL_FEATURES])
    features = np.r_[_MASKED, len(kept) if column.missing else _MASKED, np.full(len(column.levels), _RARE)]
    features[kept - UNSEEN] = np.arange(len(kept))
    levels = [column.levels[code] for code in kept] + ["(missing)"] * bool(column.missing)
    shares = counts[np.r_[kept, -1]] / counts.sum()
    return OneHot(
        column.name, [f"{column.name}={x}" for x in levels], float(shares @ (1 - shares)), 1.0, features
    )


def _scale(column: Column, sample: Array, mixed: bool) -> Scale:
    values = sample[~np.isnan(sample)]
    if not len(values) or values.min() == values.max():  # The sample may have missed a rare value.
        values = (
            np.r_[values, column.low or 0.0, column.high or 0.0]
            if column.kind != "ordered"
            else np.r_[values, 0]
        )
    log_unit = _log_unit(column, values)
    mean, deviation = _moments(_stretched(values, log_unit))
    gain = 0.5**0.5 if mixed else 1.0
    return Scale(
        column.name,
        [column.name],
        float(deviation > 0),
        gain,
        mean,
        deviation or 1.0,
        log_unit,
        "hard" if mixed else "soft",
    )


def _log_unit(column: Column, values: Array) -> float | None:
    """What counts as small in a non-negative number with a long tail; None for other columns."""
    mean, deviation = _moments(values)
    if column.kind != "number" or (column.low or 0) < 0 or deviation == 0:
        return None
    scores = (values - mean) / deviation
    if np.mean(scores * scores * scores) <= _LONG_TAIL:
        return None
    return (
        1.0
        if column.whole
        else max(float(np.quantile(values[values > 0], 0.01)), float(values.max()) * 1e-15)
    )


def _moments(values: Array) -> tuple[float, float]:
    low = float(values.min())
    high = float(values.max())
    if low == high:
        return low, 0.0
    size = max(-low, high)  # Squares of 1e200 overflow.
    return float(np.mean(values / size)) * size, float(np.std(values / size)) * size


def _as_float(values: Array) -> Array:
    return np.where(values < 0, np.nan, values) if values.dtype == np.int32 else values


def _stretched(values: Array, log_unit: float | None) -> Array:
    return values if log_unit is None else np.copysign(np.log1p(np.abs(values) / log_unit), values)
