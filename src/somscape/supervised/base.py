"""What all supervised models share: checking and scaling the input, and turning outputs into answers."""

import warnings
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, Self, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import ThreadpoolController

from somscape.arrays import Array, Seed, unmasked
from somscape.engines.sources import LARGEST_VALUE, ArraySource
from somscape.engines.threads import one_blas_thread
from somscape.fitting import all_or_nothing, generator
from somscape.maps.parameters import check_flags, check_number
from somscape.storage import Stored, check_array
from somscape.supervised.trend import linear_trend
from somscape.tables.scaler import Scaler
from somscape.wording import some

BLOCK_ROWS = 1024
TREND_ROWS = 2000
MOST_CLASSES = 1000
LEAST_SAMPLED = 20  # Rows of each class

ClassWeight: TypeAlias = str | Mapping[Any, float] | None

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
            Numbers on any scales; NaN, or a mask, marks a missing value.
        y : array of shape (n_rows,)
            Each row's class or value.
        """
        check_flags(self, "scale")
        self._check_parameters()
        if np.ma.is_masked(y):
            raise ValueError("The target has missing values: some are masked. Leave those rows out.")
        X, y = validate_data(self, unmasked(X), y, dtype=np.float64, order="C", ensure_all_finite=False)
        _refuse_infinite(X)
        self.scaler_ = Scaler.standard(X) if self.scale else Scaler.identity(X)
        with one_blas_thread(), _openmp().limit(limits=1):
            self._learn(X, self._encode(y))
        return self

    def _learn(self, X: Array, y: Array) -> None:
        """Learn from the checked rows and the encoded target."""
        self._fit(self.scaler_.transform(X), y, generator(self.random_state))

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

    def _in_blocks(self, compute: Callable[[Array], Array], X: Any, scaled: bool = True) -> Array:
        """Apply `compute` to new rows, `scaled` or not, a few at a time so that memory stays small."""
        check_is_fitted(self)
        X = validate_data(
            self, unmasked(X), dtype=np.float64, order="C", ensure_all_finite=False, reset=False
        )
        _refuse_infinite(X)
        parts = (X[rows] for rows in blocks(len(X)))
        with one_blas_thread():
            return np.concatenate(
                [compute(self.scaler_.transform(part) if scaled else part) for part in parts]
            )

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

    class_weight: ClassWeight
    classes_: Array
    class_weight_: Array

    def predict_proba(self, X: Any) -> Array:
        """Each row's probability of each of `classes_`, of shape (n_rows, n_classes).

        With `class_weight`, they are those of a table in which each class's rows count that many times.
        """
        shares = np.clip(self._in_blocks(self._outputs, X), 1e-4, 1) * self.class_weight_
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
        self.class_weight_ = self._class_weights(np.bincount(codes))
        return np.asarray(codes)

    def _class_weights(self, sizes: Array) -> Array:
        if isinstance(self.class_weight, str) and self.class_weight == "balanced":
            return np.asarray(sizes.mean() / sizes)
        if not isinstance(self.class_weight, Mapping | None):
            raise ValueError(
                f'class_weight must be "balanced" or a dict by class, not {self.class_weight!r}.'
            )
        given = self.class_weight or {}
        labels = self.classes_.tolist()
        for label, weight in given.items():
            check_number(f"class_weight[{label!r}]", weight, 1e-12, 1e12)
            # A fold may lack a rare class, so a strange label is a slip only if some class is left with no weight.
            if label not in labels and not given.keys() >= set(labels):
                raise ValueError(f"class_weight names {label!r}, but the classes are {some(labels, 8)}.")
        return np.array([given.get(label, 1) for label in labels], float)

    def _check_loaded(self) -> None:
        super()._check_loaded()
        if self.__sklearn_is_fitted__():
            check_array("class_weight_", self.class_weight_, (self._n_outputs,))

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
    trend_: Array

    def predict(self, X: Any) -> Array:
        """Each row's value, of shape (n_rows,). Past the training range it follows the straight lines in `trend_`."""
        return self._in_blocks(self._values, X, scaled=False)

    def _values(self, X: Array) -> Array:
        target = self.target_
        Z = self.scaler_.transform(X)
        inside = np.clip(target.inverse_transform(self._outputs(Z)), target.low, target.high)[:, 0]
        lines = np.flatnonzero(self.trend_)
        beyond = np.nan_to_num(self.scaler_[lines].scores(X[:, lines]) - Z[:, lines])
        return np.asarray(inside + beyond @ self.trend_[lines] * target.scale)

    def _learn(self, X: Array, y: Array) -> None:
        super()._learn(X, y)
        # Where the training rows had outliers, a new far value is likelier another than the way on.
        clean = (self.scaler_.low <= np.fmin.reduce(X)) & (np.fmax.reduce(X) <= self.scaler_.high)
        self.trend_ = np.where(clean & self.scale, self._slopes(X, y), 0.0)

    def _slopes(self, X: Array, y: Array) -> Array:
        """The slope, in standard scores, of each column along which the target is a straight line."""
        step = -(-len(X) // TREND_ROWS)
        return linear_trend(self.scaler_.fill(self.scaler_.transform(X[::step])), y[::step])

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
            check_array("trend_", self.trend_, (self.n_features_in_,))


def _refuse_infinite(X: Array) -> None:
    if (np.abs(X) > LARGEST_VALUE).any():
        ArraySource(X).refuse_infinite()


def blocks(n_rows: int) -> list[slice]:
    """Slices that cover `n_rows` rows."""
    return list(gen_batches(n_rows, BLOCK_ROWS))


def unconverged_is_fine() -> AbstractContextManager[None]:
    """Silence scikit-learn's optimizers: their number of steps is a budget, and using it up does no harm."""
    return warnings.catch_warnings(action="ignore", category=ConvergenceWarning)
