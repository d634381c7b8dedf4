"""The group method of data handling."""

from collections.abc import Iterator

import numpy as np

from somscape.arrays import Array, Seed
from somscape.kernels.neurons import POLYNOMIAL
from somscape.kernels.pairs import Folds, add_layer, judge_pairs
from somscape.maps.parameters import check_count, check_flags
from somscape.supervised.base import Classifier, ClassWeight, Regressor
from somscape.supervised.inductive import Inductive
from somscape.supervised.network import Layer, grow, ridge_for

MOST_LEADERS = 64  # In the first layer, so many columns are paired with all the others.


class _GMDH(Inductive):
    """Shared parameters; see `GMDHRegressor`."""

    _most_columns = 1000

    def __init__(
        self,
        width: int = 6,
        *,
        max_layers: int = 30,
        patience: int = 3,
        break_through: bool = True,
        folds: int = 3,
        max_rows: int = 20_000,
        n_jobs: int | None = -1,
        random_state: Seed = 0,
    ) -> None:
        self.width = width
        self.max_layers = max_layers
        self.patience = patience
        self.break_through = break_through
        self.folds = folds
        self.max_rows = max_rows
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_flags(self, "break_through")
        check_count("folds", self.folds, 1, 10)

    def _bag_size(self, n_targets: int) -> int:
        return 1

    def _grow(self, signals: Array, y: Array, rng: np.random.Generator) -> list[Layer]:
        return grow(self._layers(signals, y), self.max_layers, self.patience)

    def _layers(self, signals: Array, y: Array) -> Iterator[Layer]:
        folds = _folds(signals, y, self.folds, self.width * self.max_layers)
        kinds = np.full(self.width, POLYNOMIAL)
        weights = np.zeros((self.width, 6))
        first = 0
        leading = _leading_columns(folds, len(signals))
        error = y.var() / 10
        while True:
            inputs = np.empty((self.width, 2), np.int64)
            size = first + len(leading)
            count, error = add_layer(folds, first, leading, ridge_for(error), inputs)
            yield Layer(kinds[:count], inputs[:count], weights[:count], error)
            first = 0 if self.break_through else size
            leading = np.arange(first, size + count) >= size


def _folds(signals: Array, y: Array, count: int, room: int) -> Folds:
    part = len(y) // max(count, 2)
    turns = (np.arange(len(y)) + part * np.arange(count)[:, None]) % len(y)
    copies = np.empty((count, len(signals) + room, len(y)))
    for copy, turn in zip(copies, turns, strict=True):
        copy[: len(signals)] = signals.take(turn, axis=1)
    return Folds(copies, y[turns], len(y) - part, y.min(), y.max())


def _leading_columns(folds: Folds, n_features: int) -> Array:
    """Mark all columns or, of a wide table, the best alone, so that time grows in step with the width."""
    if n_features <= MOST_LEADERS:
        return np.ones(n_features, bool)
    singles = np.repeat(np.arange(n_features)[:, None], 2, axis=1)
    weights = np.empty((n_features, 6))
    errors = np.zeros(n_features)
    for signals, y in zip(folds.signals, folds.y, strict=True):
        judge_pairs(signals[:n_features], y, folds.split, singles, 1.0, weights, errors)
    return errors.argsort(kind="stable").argsort() < MOST_LEADERS


class GMDHRegressor(Regressor, _GMDH):
    """The group method of data handling: a network of quadratics that chooses its own inputs and depth.

    Each layer fits a quadratic to pairs of signals on one part of the rows, ranks those on the other part,
    and freezes the best. Curves end at the training range, so none explodes on new rows; straight lines go on.
    A missing value counts as its column's mean. `formulas` prints the network.

    Parameters
    ----------
    width : int, default=6
        Neurons that survive in each layer.
    max_layers : int, default=30
        The most layers to grow.
    patience : int, default=3
        Layers to grow past the best so far before going back to it.
    break_through : bool, default=True
        Let a neuron take its second input from any earlier layer or from the columns.
    folds : int, default=3
        The rows are cut into so many parts, and each takes its turn at ranking. With 1, one half fits and the other
        ranks.
    max_rows : int, default=20000
        A longer table is sampled.
    n_jobs : int, default=-1
        Threads, each of which grows one network; -1 for all cores. The result does not depend on it.
    random_state : int, Generator or None, default=0
        Seeds the sample and its parts.

    Attributes
    ----------
    networks_ : list of list of Network
        One network for the target, or for each class (of two classes, for the second).
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share of the change in the outputs when its values are shuffled.
    scaler_ : Scaler
        Turns the columns into the standard scores that the model learns from.
    target_ : Scaler
        Does the same for the target.
    trend_ : ndarray of shape (n_features,)
        The slopes, in standard scores, that are followed past the training range; 0 where the relation is no line.

    References
    ----------
    A. G. Ivakhnenko, "Polynomial theory of complex systems", IEEE Transactions on Systems, Man, and Cybernetics 1(4),
    1971.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 5))
    >>> model = GMDHRegressor().fit(X, X[:, 1] * X[:, 3])
    >>> model.networks_[0][0].columns
    array([1, 3])
    """


class GMDHClassifier(Classifier, _GMDH):
    """One GMDH network for each class. See `GMDHRegressor` for how it learns.

    More than 20 classes share 20 networks, and a linear discriminant of their neurons gives the probabilities.

    Parameters
    ----------
    width : int, default=6
        Neurons that survive in each layer.
    max_layers : int, default=30
        The most layers to grow.
    patience : int, default=3
        Layers to grow past the best so far before going back to it.
    break_through : bool, default=True
        Let a neuron take its second input from any earlier layer or from the columns.
    folds : int, default=3
        The rows are cut into so many parts, and each takes its turn at ranking. With 1, one half fits and the other
        ranks.
    max_rows : int, default=20000
        A longer table is sampled.
    n_jobs : int, default=-1
        Threads, each of which grows one network; -1 for all cores. The result does not depend on it.
    class_weight : "balanced" or dict, default=None
        How much a row of each class counts; "balanced" gives every class the same total. The probabilities are
        multiplied by the weights, so a heavier class is predicted more often.
    random_state : int, Generator or None, default=0
        Seeds the sample and its parts.

    Attributes
    ----------
    networks_ : list of list of Network
        One network for the target, or for each class (of two classes, for the second).
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share of the change in the outputs when its values are shuffled.
    readout_ : ndarray of shape (1 + n_signals, n_classes) or None
        For more than 20 classes, the discriminant's constants, and its weights on the columns in use and the neurons.
    classes_ : ndarray of shape (n_classes,)
        The classes, in the order of `predict_proba`.
    class_weight_ : ndarray of shape (n_classes,)
        Their weights.
    scaler_ : Scaler
        Turns the columns into the standard scores that the model learns from.

    References
    ----------
    A. G. Ivakhnenko, "Polynomial theory of complex systems", IEEE Transactions on Systems, Man, and Cybernetics 1(4),
    1971.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> GMDHClassifier().fit(X, y).predict_proba(X).shape
    (178, 3)
    """

    def __init__(
        self,
        width: int = 6,
        *,
        max_layers: int = 30,
        patience: int = 3,
        break_through: bool = True,
        folds: int = 3,
        max_rows: int = 20_000,
        n_jobs: int | None = -1,
        class_weight: ClassWeight = None,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(
            width,
            max_layers=max_layers,
            patience=patience,
            break_through=break_through,
            folds=folds,
            max_rows=max_rows,
            n_jobs=n_jobs,
            random_state=random_state,
        )
        self.class_weight = class_weight
