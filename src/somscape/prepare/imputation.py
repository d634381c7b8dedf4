"""Filling missing values, and smoothing a column by what the others predict for it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

from somscape.arrays import Array, Seed
from somscape.maps.parameters import check_choice, check_number
from somscape.prepare.base import ValueStep, column_means, is_classes, quietly, required, some_rows
from somscape.storage.serialization import Record

STATISTICS = {"mean": "mean", "median": "median", "commonest": "most_frequent"}
ROUNDS = 3


@dataclass
class Regressions(Record):
    """A linear model of each column on all the others, held to the range that the column had."""

    slopes: Array
    intercepts: Array
    means: Array
    low: Array
    high: Array

    @classmethod
    def fit(cls, X: Array) -> Self:
        """Learn from `X`, missing values included, and keep the last round of scikit-learn's `IterativeImputer`."""
        means = column_means(X)
        filled = np.where(np.isnan(X), means, X)
        spreads = StandardScaler().fit(filled).scale_
        rounds = ROUNDS if np.isnan(X).any() else 1
        with quietly():
            # scikit-learn 1.9, the last for Python 3.11, needs the first import; later ones warn that they do not.
            from sklearn.experimental import enable_iterative_imputer  # noqa: F401
            from sklearn.impute import IterativeImputer

            imputer = IterativeImputer(Ridge(), max_iter=rounds, keep_empty_features=True)
            imputer.fit((X - means) / spreads)
        slopes = np.zeros((len(means), len(means)))
        intercepts = means.copy()
        for column, others, model in getattr(imputer, "imputation_sequence_", ()):
            if hasattr(model, "coef_"):
                slopes[others, column] = model.coef_ * spreads[column] / spreads[others]
                intercepts[column] = means[column] + model.intercept_ * spreads[column]
        return cls(slopes, intercepts, means, filled.min(0), filled.max(0))

    def predict(self, X: Array) -> Array:
        """What the other columns say of each cell of `X`, which has none missing."""
        return np.asarray(np.clip((X - self.means) @ self.slopes + self.intercepts, self.low, self.high))

    def fill(self, X: Array) -> Array:
        """`X` with its missing values predicted."""
        missing = np.isnan(X)
        filled = np.where(missing, self.means, X)
        for _ in range(ROUNDS):
            filled = np.where(missing, self.predict(filled), X)
        return filled


class Imputer(ValueStep):
    """Fill missing values.

    Parameters
    ----------
    method : {"mean", "median", "commonest", "constant", "class", "predict"}, default="mean"
        "class" gives a training row the mean of its class, in `fit_transform` only: a new row has no class, and gets
        the column's mean. "predict" regresses each column on the others.
    value : float, default=0.0
        The constant.
    random_state : int, Generator or None, default=0
        Seeds the sample of at most 5,000 rows from which "predict" learns.

    Attributes
    ----------
    statistics_ : ndarray of shape (n_features,)
        The value that fills each column.
    regressions_ : Regressions
        Each column's regression on the others, for "predict".

    Examples
    --------
    >>> Imputer("class").fit_transform([[1.0], [np.nan], [9.0]], ["a", "a", "b"]).ravel()
    array([1., 1., 9.])
    """

    def __init__(self, method: str = "mean", value: float = 0.0, random_state: Seed = 0) -> None:
        self.method = method
        self.value = value
        self.random_state = random_state

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        """Fit, and fill the missing values of the training rows `X`, whose classes are `y`."""
        if self.method != "class":
            return self.fit(X, y).transform(X)
        rows = self.fit(X, y)._checked(X, reset=False).copy()
        classes = np.asarray(y)
        for members in (classes == name for name in np.unique(classes)):
            missing = np.isnan(rows[members])
            rows[members] = np.where(missing & ~missing.all(0), column_means(rows[members]), rows[members])
        return self._transform(rows)

    def _fit(self, X: Array, y: Array | None) -> None:
        check_choice(
            "The method for missing values", self.method, [*STATISTICS, "constant", "class", "predict"]
        )
        check_number("value", self.value, -np.inf)
        if self.method == "class" and not is_classes(required(y, "Filling by class")):
            raise ValueError("Filling by class needs classes, but the target is a number. Cut it into bands.")
        self.statistics_ = column_means(X, STATISTICS.get(self.method, "mean"))
        if self.method == "constant":
            self.statistics_ = np.full(X.shape[1], float(self.value))
        if self.method == "predict":
            self.regressions_ = Regressions.fit(X[some_rows(len(X), self.random_state)])

    def _transform(self, X: Array) -> Array:
        if self.method == "predict":
            return self.regressions_.fill(X)
        return np.where(np.isnan(X), self.statistics_, X)


class RegressionSmoother(ValueStep):
    """Move each value toward what a linear regression on the other columns predicts for it.

    Parameters
    ----------
    strength : float, default=0.5
        The share of the way, from 0 to 1.
    random_state : int, Generator or None, default=0
        Seeds the sample of at most 5,000 rows from which the regressions learn.

    Attributes
    ----------
    regressions_ : Regressions
        Each column's regression on the others.

    Examples
    --------
    >>> X = np.column_stack([np.arange(100.0), np.arange(100.0)])
    >>> RegressionSmoother().fit(X).transform([[40.0, 60.0]]).round()
    array([[50., 50.]])
    """

    def __init__(self, strength: float = 0.5, random_state: Seed = 0) -> None:
        self.strength = strength
        self.random_state = random_state

    def _fit(self, X: Array, y: Array | None) -> None:
        check_number("strength", self.strength, 0, 1)
        self.regressions_ = Regressions.fit(X[some_rows(len(X), self.random_state)])

    def _transform(self, X: Array) -> Array:
        predicted = self.regressions_.predict(self.regressions_.fill(X))
        return np.asarray(X + self.strength * (predicted - X))
