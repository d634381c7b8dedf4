"""Choosing columns: dropping the useless ones, and keeping those that predict a target."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.feature_selection import SelectFromModel, SequentialFeatureSelector
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.utils import Tags

from somscape.arrays import Array, Seed
from somscape.maps.parameters import check_choice, check_count, check_number
from somscape.prepare.base import ColumnStep, is_classes, required, some_rows, standard_scores, whole_seed

FAULTS = ("constant", "empty", "redundant")
LEAST_GAIN = 0.002  # The share of the target's variance that a column must explain to be worth keeping
FOLDS = 3


class ColumnFilter(ColumnStep):
    """Drop constant, nearly empty and redundant columns.

    Parameters
    ----------
    method : str or sequence of str, default=all
        The reasons to drop a column: "constant", "empty" and "redundant".
    max_missing : float, default=0.9
        A column with a larger share of missing values is nearly empty.
    max_correlation : float, default=0.95
        A column is redundant if it correlates more, either way, with an earlier one that is kept.

    Attributes
    ----------
    support_ : ndarray of shape (n_features,)
        True for the columns that are kept.

    Examples
    --------
    >>> ColumnFilter().fit([[1, 5, 2], [2, 5, 4], [4, 5, 8]]).get_support()
    array([ True, False, False])
    """

    def __init__(
        self, method: str | Sequence[str] = FAULTS, max_missing: float = 0.9, max_correlation: float = 0.95
    ) -> None:
        self.method = method
        self.max_missing = max_missing
        self.max_correlation = max_correlation

    def _fit(self, X: Array, y: Array | None) -> None:
        faults = [self.method] if isinstance(self.method, str) else self.method
        for fault in faults:
            check_choice("A reason to drop a column", fault, FAULTS)
        check_number("max_missing", self.max_missing, 0, 1)
        check_number("max_correlation", self.max_correlation, 0, 1)
        self.support_ = np.ones(X.shape[1], bool)
        if "constant" in faults:
            self.support_ &= np.fmax.reduce(X) > np.fmin.reduce(X)
        if "empty" in faults:
            self.support_ &= np.isnan(X).mean(0) <= self.max_missing
        if "redundant" in faults:
            scores = standard_scores(X)
            for column, alike in enumerate(abs(scores.T @ scores) / len(X) > self.max_correlation):
                self.support_[column] &= not (alike & self.support_)[:column].any()


class ColumnSelector(ColumnStep):
    """Keep the columns that predict the target.

    Parameters
    ----------
    method : {"tree", "forward", "backward", "stepwise"}, default="tree"
        "tree" ranks columns by a forest of extremely randomized trees. The others add or remove one at a time, as
        judged by a cross-validated ridge regression on the target or its classes; "stepwise" does both.
    keep : int, default=None
        How many columns; for "stepwise", at most how many. None keeps those above the mean importance, or those that
        each explain 0.2% of the target's variance.
    random_state : int, Generator or None, default=0
        Seeds the sample of at most 5,000 rows on which the choice is made.

    Attributes
    ----------
    support_ : ndarray of shape (n_features,)
        True for the columns that are kept.

    References
    ----------
    P. Geurts, D. Ernst and L. Wehenkel, "Extremely randomized trees", Machine Learning 63, 2006.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(100, 3))
    >>> ColumnSelector("stepwise").fit(X, 2 * X[:, 1]).get_support()
    array([False,  True, False])
    """

    def __init__(self, method: str = "tree", keep: int | None = None, random_state: Seed = 0) -> None:
        self.method = method
        self.keep = keep
        self.random_state = random_state

    def _fit(self, X: Array, y: Array | None) -> None:
        check_choice("The method for select", self.method, ("tree", "forward", "backward", "stepwise"))
        check_count("keep", self.keep, optional=True)
        rows = some_rows(len(X), self.random_state)
        X = standard_scores(X[rows])
        y = required(y, "Selecting columns")[rows]
        if X.shape[1] <= (self.keep or 1):
            self.support_ = np.ones(X.shape[1], bool)
            return
        with config_context(assume_finite=True, skip_parameter_validation=True):
            self.support_ = self._by_trees(X, y) if self.method == "tree" else self._in_turn(X, _outputs(y))

    def _by_trees(self, X: Array, y: Array) -> Array:
        kind, y = (ExtraTreesClassifier, y.astype(str)) if is_classes(y) else (ExtraTreesRegressor, y)
        forest = kind(50, min_samples_leaf=5, random_state=whole_seed(self.random_state))
        threshold = None if self.keep is None else -np.inf
        selector = SelectFromModel(forest, threshold=threshold, max_features=self.keep)
        return np.asarray(selector.fit(X, y).get_support())

    def _in_turn(self, X: Array, y: Array) -> Array:
        judging = {"scoring": _explained, "cv": FOLDS}
        if self.method == "stepwise":
            return _stepwise(X, y, self.keep or X.shape[1], judging)
        selector = SequentialFeatureSelector(
            Ridge(),
            n_features_to_select=self.keep or "auto",
            tol=LEAST_GAIN if self.method == "forward" else -LEAST_GAIN,
            direction=self.method,
            **judging,
        )
        return np.asarray(selector.fit(X, y).get_support())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def _outputs(y: Array) -> Array:
    """The target as centered columns whose variances add up to 1."""
    columns = np.equal.outer(y, np.unique(y)) if is_classes(y) else y[:, None]
    centered = columns - columns.mean(0)
    return np.asarray(centered / (np.sqrt(centered.var(0).sum()) or 1))


def _explained(model: Ridge, X: Array, y: Array) -> float:
    return 1 - float(((model.predict(X).reshape(y.shape) - y) ** 2).sum() / len(y))


def _stepwise(X: Array, y: Array, most: int, judging: dict[str, Any]) -> Array:
    """Add or remove the column that helps most, each costing `LEAST_GAIN`, until no change helps."""
    kept = np.zeros(X.shape[1], bool)
    best = -np.inf
    while True:
        changes = [mask for mask in kept ^ np.eye(len(kept), dtype=bool) if 0 < mask.sum() <= most]
        merits = [
            cross_val_score(Ridge(), X[:, mask], y, **judging).mean() - LEAST_GAIN * mask.sum()
            for mask in changes
        ]
        if max(merits, default=-np.inf) <= best:
            return kept
        kept = changes[np.argmax(merits)]
        best = max(merits)
