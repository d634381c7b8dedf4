"""What all supervised models share: checking and scaling the input, and turning outputs into answers."""

import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import ThreadpoolController

from somscape.arrays import Array, Seed
from somscape.engines.sources import LARGEST_VALUE, ArraySource
from somscape.engines.threads import one_blas_thread
from somscape.fitting import all_or_nothing, generator
from somscape.maps.parameters import check_flags
from somscape.storage import Stored, check_array
from somscape.tables.scaler import Scaler

BLOCK_ROWS = 1024
MOST_CLASSES = 1000
LEAST_SAMPLED = 20  # Rows of each class

# scikit-learn breaks ties and rounds sums differently on each number of threads.
_openmp = cache(lambda: ThreadpoolController().select(user_api="openmp"))


class Supervised(Stored, BaseEstimator):
    """A model that learns outputs from standard scores. Subclasses give `_fit` and `_outputs`."""

    random_state: Seed
    n_features_in_: int
    feature_names_in_: Array
    scaler_: Scaler
    scale = True  # A parameter of the models that measure distances.

    @all_or_nothing
    def fit(self, X: Any, y: Any) -> Self:
        """Learn from labelled rows.

        Parameters
        ----------
        X : array or data frame of shape (n_rows, n_features)
            Numbers on any scales; NaN marks a missing value.
        y : array of shape (n_rows,)
            Each row's class or value.
        """
        check_flags(self, "scale")
        self._check_parameters()
        X, y = validate_data(self, X, y, dtype=np.float64, order="C", ensure_all_finite=False)
        _refuse_infinite(X)
        self.scaler_ = Scaler.standard(X) if self.scale else Scaler.identity(X)
        with one_blas_thread(), _openmp().limit(limits=1):
            self._fit(self.scaler_.transform(X), self._encode(y), generator(self.random_state))
        return self

    def _check_parameters(self) -> None:
        """Raise `ValueError` for a parameter that makes no sense."""

    def _fit(self, Z: Array, y: Array, rng: np.random.Generator) -> None:
        """Learn from the scores `Z`, which may have missing values, and the encoded target."""
        raise NotImplementedError

    def _outputs(self, Z: Array) -> Array:
        """The estimate of `_columns` for the scores `Z`."""
        raise NotImplementedError

    def _encode(self, y: Array) -> Array:
        """Learn and apply the target's coding: class numbers or standard scores."""
        raise NotImplementedError

    def _columns(self, y: Array) -> Array:
        """The encoded target as the outputs to learn, of shape (n_rows, `_n_outputs`)."""
        raise NotImplementedError

    @property
    def _n_outputs(self) -> int:
        raise NotImplementedError

    def _check_fitted_state(self) -> None:
        """The subclass's part of `_check_loaded`."""
        raise NotImplementedError

    def _sample(self, y: Array, size: int, rng: np.random.Generator) -> Array:
        """The numbers of about `size` rows, in random order."""
        return rng.choice(len(y), min(size, len(y)), replace=False)

    def _in_blocks(self, compute: Callable[[Array], Array], X: Any) -> Array:
        """Apply `compute` to the scores of new rows, a few at a time so that memory stays small."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, order="C", ensure_all_finite=False, reset=False)
        _refuse_infinite(X)
        with one_blas_thread():
            return np.concatenate([compute(self.scaler_.transform(X[rows])) for rows in blocks(len(X))])

    def _check_loaded(self) -> None:
        if hasattr(self, "scaler_"):
            check_array("scaler_", self.scaler_.center, (self.n_features_in_,))
            self._check_parameters()
            self._check_fitted_state()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "scaler_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class Classifier(ClassifierMixin, Supervised):
    """A model whose outputs estimate the share of each class."""

    classes_: Array

    def predict_proba(self, X: Any) -> Array:
        """Each row's probability of each of `classes_`, of shape (n_rows, n_classes)."""
        shares = np.clip(self._in_blocks(self._outputs, X), 1e-4, 1)
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    def predict(self, X: Any) -> Array:
        """Each row's likeliest class, of shape (n_rows,)."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def _encode(self, y: Array) -> Array:
        if y.dtype == object and not all(isinstance(label, str) for label in y):
            raise ValueError(
                "Unknown label type: classes must be all text or all whole numbers, with none missing."
            )
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) > MOST_CLASSES:
            raise ValueError(
                f"The target has {len(self.classes_):,} classes, and the limit is {MOST_CLASSES:,}. "
                "For a number use a regressor, or cut it into bands."
            )
        return np.asarray(codes)

    def _sample(self, y: Array, size: int, rng: np.random.Generator) -> Array:
        """However rare a class is, some of its rows are taken."""
        rows = super()._sample(y, size, rng)
        rare = np.flatnonzero(np.bincount(y[rows], minlength=self._n_outputs) < LEAST_SAMPLED)
        for label in rare if size < len(y) else ():
            members = rng.permutation(np.flatnonzero(y == label))
            rows = rng.permutation(np.union1d(rows, members[:LEAST_SAMPLED]))
        return rows

    def _columns(self, y: Array) -> Array:
        return np.equal.outer(y, np.arange(self._n_outputs)).astype(np.float64)

    @property
    def _n_outputs(self) -> int:
        return len(self.classes_)


class Regressor(RegressorMixin, Supervised):
    """A model whose one output is the target's standard score."""

    target_: Scaler

    def predict(self, X: Any) -> Array:
        """Each row's value, of shape (n_rows,). It never leaves the range of the training targets."""
        outputs = self._in_blocks(self._outputs, X)
        target = self.target_
        return np.clip(target.inverse_transform(outputs), target.low, target.high).ravel()

    def _encode(self, y: Array) -> Array:
        column = np.asarray(y, dtype=np.float64)[:, None]
        if not np.isfinite(column).all():
            raise ValueError("The target has missing or infinite values.")
        self.target_ = Scaler.standard(column, fenced=False)
        return self.target_.transform(column).ravel()

    def _columns(self, y: Array) -> Array:
        return y[:, None]

    @property
    def _n_outputs(self) -> int:
        return 1

    def _check_loaded(self) -> None:
        super()._check_loaded()
        if self.__sklearn_is_fitted__():
            check_array("target_", self.target_.center, (1,))


def _refuse_infinite(X: Array) -> None:
    if (np.abs(X) > LARGEST_VALUE).any():
        ArraySource(X).refuse_infinite()


def blocks(n_rows: int) -> list[slice]:
    """Slices that cover `n_rows` rows."""
    return list(gen_batches(n_rows, BLOCK_ROWS))


def unconverged_is_fine() -> AbstractContextManager[None]:
    """Silence scikit-learn's optimizers: their number of steps is a budget, and using it up does no harm."""
    return warnings.catch_warnings(action="ignore", category=ConvergenceWarning)
