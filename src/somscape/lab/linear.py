"""The linear models that every comparison shows, in a form that a model file can hold."""

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression, RidgeCV

from somscape.arrays import Array, Seed
from somscape.storage import check_array
from somscape.supervised.base import (
    Classifier,
    ClassWeight,
    Regressor,
    Supervised,
    blocks,
    unconverged_is_fine,
)
from somscape.supervised.ridge import fit_ridge

PENALTIES = np.logspace(-3, 4, 15)
MOST_EXACT_WORK = 1e8  # Rows times columns squared, which leaving one row out costs for each penalty


class _Linear(Supervised):
    weights_: Array

    def __init__(self, random_state: Seed = 0) -> None:
        self.random_state = random_state

    def _outputs(self, Z: Array) -> Array:
        return np.asarray(self.weights_[0] + self.scaler_.fill(Z) @ self.weights_[1:])

    def _check_fitted_state(self) -> None:
        check_array("weights_", self.weights_, (1 + self.n_features_in_, self._n_outputs))


class LinearClassifier(Classifier, _Linear):
    """scikit-learn's logistic regression on standard scores. A missing value counts as its column's mean.

    Parameters
    ----------
    class_weight : "balanced" or dict, default=None
        How much a row of each class counts; "balanced" gives every class the same total. The probabilities are
        multiplied by the weights, so a heavier class is predicted more often.
    random_state : int, Generator or None, default=0
        Has no effect: the fit draws nothing.

    Attributes
    ----------
    weights_ : ndarray of shape (1 + n_features, n_classes)
        The constants, and then the weights.
    classes_ : ndarray of shape (n_classes,)
        The classes, in the order of `predict_proba`.
    class_weight_ : ndarray of shape (n_classes,)
        Their weights.
    scaler_ : Scaler
        Turns the columns into the standard scores that the model learns from.

    Examples
    --------
    >>> LinearClassifier().fit([[0], [1], [8], [9]], list("aabb")).predict([[2], [7]]).tolist()
    ['a', 'b']
    """

    def __init__(self, random_state: Seed = 0, *, class_weight: ClassWeight = None) -> None:
        super().__init__(random_state)
        self.class_weight = class_weight

    def _fit(self, Z: Array, y: Array, rng: np.random.Generator) -> None:
        self.weights_ = np.zeros((1 + Z.shape[1], self._n_outputs))
        if self._n_outputs > 1:
            with unconverged_is_fine():
                fitted = LogisticRegression(max_iter=200).fit(self.scaler_.fill(Z), y)
            # With two classes there is one column, the log odds of the second.
            self.weights_[:, -len(fitted.coef_) :] = np.vstack([fitted.intercept_, fitted.coef_.T])

    def _outputs(self, Z: Array) -> Array:
        return np.asarray(softmax(super()._outputs(Z), axis=1))


class LinearRegressor(Regressor, _Linear):
    """scikit-learn's ridge regression on standard scores, with the penalty of least leave-one-out error.

    On a large table, generalized cross-validation stands in for that error.

    Parameters
    ----------
    random_state : int, Generator or None, default=0
        Has no effect: the fit draws nothing.

    Attributes
    ----------
    weights_ : ndarray of shape (1 + n_features, 1)
        The constant, and then the weights.
    scaler_ : Scaler
        Turns the columns into the standard scores that the model learns from.
    target_ : Scaler
        Does the same for the target.
    trend_ : ndarray of shape (n_features,)
        The slopes, in standard scores, that are followed past the training range; 0 where the relation is no line.

    References
    ----------
    A. Hoerl and R. Kennard, "Ridge regression: biased estimation for nonorthogonal problems", Technometrics 12(1),
    1970.

    Examples
    --------
    >>> LinearRegressor().fit([[0], [1], [2], [3]], [0, 10, 20, 30]).predict([[1.5]]).round()
    array([15.])
    """

    def _fit(self, Z: Array, y: Array, rng: np.random.Generator) -> None:
        # Inputs in range may add up to a new extreme, but hardly to the first negative amount.
        self.target_.low = np.where(self.target_.low >= 0, 0, -np.inf)
        self.target_.high = np.array([np.inf])
        self.weights_ = np.zeros((1 + Z.shape[1], 1))
        if len(Z) > Z.shape[1] and Z.size * Z.shape[1] > MOST_EXACT_WORK:
            design = ((self.scaler_.fill(Z[rows]), y[rows, None]) for rows in blocks(len(Z)))
            self.weights_ = fit_ridge(design, Z.shape[1]).weights
        elif len(Z) > 1:
            fitted = RidgeCV(PENALTIES).fit(self.scaler_.fill(Z), y)
            self.weights_[:, 0] = [fitted.intercept_, *fitted.coef_]

    def _slopes(self, X: Array, y: Array) -> Array:
        return self.weights_[1:, 0]
