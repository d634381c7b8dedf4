"""What the steps share: scikit-learn's protocol, with nothing but plain arrays kept after fitting."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self
from warnings import catch_warnings

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from somscape.arrays import Array, Seed, unmasked
from somscape.fitting import all_or_nothing, generator
from somscape.maps.parameters import check_count
from somscape.storage import Stored

MAX_FEATURES = 1_000_000
SAMPLE_ROWS = 5000  # What the steps that fit many small models look at


class Step(Stored, TransformerMixin, BaseEstimator):
    """A transformer of numeric rows in which NaN is missing. Subclasses give `_fit` and `_transform`."""

    n_features_in_: int
    feature_names_in_: Array

    @all_or_nothing
    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from the rows `X`, of shape (n_rows, n_features), and their target `y` if the step uses one."""
        self._fit(self._checked(X, reset=True), None if y is None else checked_target(y))
        return self

    def transform(self, X: Any) -> Array:
        """Apply what was learned to the rows `X`, of shape (n_rows, n_features)."""
        check_is_fitted(self)
        return self._transform(self._checked(X, reset=False))

    def _fit(self, X: Array, y: Array | None) -> None:
        raise NotImplementedError

    def _transform(self, X: Array) -> Array:
        raise NotImplementedError

    def _checked(self, X: Any, reset: bool) -> Array:
        return np.asarray(
            validate_data(self, unmasked(X), reset=reset, dtype=np.float64, ensure_all_finite="allow-nan")
        )

    def _check_loaded(self) -> None:
        """No kernel sees a step's arrays, so it is enough that they fit together."""
        if hasattr(self, "n_features_in_"):
            check_count("n_features_in_", self.n_features_in_, 1, MAX_FEATURES)
            self._transform(np.zeros((1, self.n_features_in_)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class ValueStep(OneToOneFeatureMixin, Step):
    """A step that changes values, and keeps every row and column."""


class ColumnStep(Step, SelectorMixin):
    """A step that keeps the columns marked in `support_`, of shape (n_features,)."""

    support_: Array

    def _transform(self, X: Array) -> Array:
        return X[:, self.support_]

    def _get_support_mask(self) -> Array:
        return self.support_


class RowStep(ValueStep):
    """A step that chooses the rows to train on. `transform` keeps all, since a new row always gets an answer.

    Attributes
    ----------
    rows_ : ndarray of shape (n_kept,)
        The chosen rows. A model file leaves them out.
    """

    rows_: Array
    _unsaved: ClassVar[tuple[str, ...]] = ("rows_",)

    def fit_resample(self, X: Any, y: Any = None) -> tuple[Array, Array | None]:
        """Fit, and return the chosen rows of `X` and `y`, as imbalanced-learn's pipelines expect."""
        rows = self.fit(X, y).rows_
        return self.transform(X)[rows], None if y is None else np.asarray(y)[rows]

    def _transform(self, X: Array) -> Array:
        return X


def checked_target(y: Any) -> Array:
    """The target as an array. A masked one would pass its fill value for a real one."""
    if np.ma.is_masked(y):
        raise ValueError("The target has missing values: some are masked. Leave those rows out.")
    return np.asarray(y)


def required(y: Array | None, step: str) -> Array:
    """The target, for a step that cannot do without one."""
    if y is None:
        raise ValueError(f"{step} needs a target: it requires y to be passed, but the target y is None.")
    return y


def is_classes(y: Array) -> bool:
    """Whether a target holds classes. Floats are quantities, unless they take only two values."""
    return y.dtype.kind != "f" or len(np.unique(y)) <= 2


def column_means(X: Array, strategy: str = "mean") -> Array:
    """Each column's mean, or another of `SimpleImputer`'s statistics; 0 for an empty column."""
    return np.asarray(SimpleImputer(strategy=strategy, keep_empty_features=True).fit(X).statistics_)


def standard_scores(X: Array) -> Array:
    """`X` as z-scores, with 0 where a value is missing."""
    return np.asarray(
        make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler()).fit_transform(X)
    )


def some_rows(n_rows: int, seed: Seed) -> Array:
    """At most `SAMPLE_ROWS` row numbers, in random order."""
    return generator(seed).choice(n_rows, min(n_rows, SAMPLE_ROWS), replace=False)


def whole_seed(seed: Seed) -> int:
    """A seed that scikit-learn takes."""
    return int(generator(seed).integers(2**31))


@contextmanager
def quietly() -> Iterator[None]:
    """Silence scikit-learn's remarks on empty columns, merged bins and early stops, all of which are legal here."""
    with catch_warnings(action="ignore"):
        yield
