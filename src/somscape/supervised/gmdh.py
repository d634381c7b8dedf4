"""The group method of data handling."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from somscape.arrays import Array, Seed
from somscape.kernels.neurons import POLYNOMIAL, fire
from somscape.kernels.pairs import judge_pairs
from somscape.maps.parameters import check_count
from somscape.supervised.base import Classifier, Regressor
from somscape.supervised.inductive import Inductive
from somscape.supervised.network import Layer, grow, ridge_for

MOST_LEADERS = 64  # In the first layer, so many columns are paired with all the others.


class _Fold:
    """The growing network's signals when it is fitted without one part of the rows, which lies last."""

    def __init__(self, signals: Array, y: Array, held_out: int, shift: int, room: int) -> None:
        self.size, self.split = len(signals), max(len(y) - held_out, 1)
        self.y = np.roll(y, shift)
        self.signals = np.empty((self.size + room, len(y)))
        self.signals[: self.size] = np.roll(signals, shift, axis=1)

    def judge(self, pairs: Array, ridge: float) -> Array:
        """Fit a neuron to each pair, and return its squared error on the held-out rows."""
        self.weights = np.empty((len(pairs), 6))
        return judge_pairs(self.signals[: self.size], self.y, self.split, pairs, ridge, self.weights)

    def freeze(self, kinds: Array, pairs: Array, chosen: Array) -> None:
        """Add the chosen neurons to the signals."""
        low, high = self.y.min(), self.y.max()
        fire(self.signals, kinds, pairs[chosen], self.weights[chosen], low, high, self.signals[self.size :])
        self.size += len(chosen)


class _GMDH(Inductive):
    """Shared parameters; see `GMDHRegressor`."""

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
        check_count("folds", self.folds)

    def _bag_size(self, n_targets: int) -> int:
        return 1

    def _grow(self, signals: Array, y: Array, rng: np.random.Generator) -> list[Layer]:
        return grow(self._layers(signals, y), self.max_layers, self.patience)

    def _layers(self, signals: Array, y: Array) -> Iterator[Layer]:
        part, room = max(len(y) // max(self.folds, 2), 1), self.width * self.max_layers
        folds = [_Fold(signals, y, part, i * part, room) for i in range(self.folds)]
        error, leaders = y.var() / 10, _leading_columns(folds, len(signals))
        for depth in count():
            size = folds[0].size
            pairs = _pairs(leaders, np.arange(size) if self.break_through or depth == 0 else leaders)
            errors = np.mean([fold.judge(pairs, ridge_for(error)) for fold in folds], axis=0) / part
            chosen = np.argsort(errors, kind="stable")[: self.width]
            kinds, inputs, error = np.full(len(chosen), POLYNOMIAL), pairs[chosen], errors[chosen[0]]
            inputs[inputs[:, 0] == inputs[:, 1], 1] = -1
            yield Layer(kinds, inputs, np.zeros((len(chosen), 6)), error)
            for fold in folds:
                fold.freeze(kinds, pairs, chosen)
            leaders = size + np.arange(len(chosen))


def _leading_columns(folds: list[_Fold], n_features: int) -> Array:
    """All the columns or, of a wide table, those that do best alone: time then grows only with the width."""
    columns = np.arange(n_features)
    if n_features <= MOST_LEADERS:
        return columns
    errors = np.sum([fold.judge(np.column_stack([columns, columns]), 1.0) for fold in folds], axis=0)
    return np.argsort(errors, kind="stable")[:MOST_LEADERS]


def _pairs(leaders: Array, partners: Array) -> Array:
    """Each leader with each partner, no pair twice. A signal paired with itself makes a neuron of one input."""
    first, second = np.nonzero((partners <= leaders[:, None]) | ~np.isin(partners, leaders))
    return np.column_stack([leaders[first], partners[second]])


class GMDHRegressor(Regressor, _GMDH):
    """A network of quadratic neurons that chooses its own inputs and depth, and prints as formulas.

    Each layer fits a quadratic to pairs of signals on one part of the rows, ranks those on the other part,
    and freezes the best. Inputs and responses are held to the ranges seen in training, so nothing explodes
    on new rows. A missing value counts as its column's mean.

    Parameters
    ----------
    width : int
        Neurons that survive in each layer.
    max_layers : int
    patience : int
        Layers to grow past the best so far before going back to it.
    break_through : bool
        Let a neuron take its second input from any earlier layer or from the columns.
    folds : int
        The rows are cut into so many parts, and each takes its turn at ranking. With 1, one half fits and
        the other ranks.
    max_rows : int
        A longer table is sampled.
    n_jobs : int
        Threads, each of which grows one class's network; -1 for all cores.
    random_state : int, Generator or None

    Attributes
    ----------
    networks_ : list of list of Network
        One network for the target, or for each class (of two classes, for the second).
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share of the change in the outputs when its values are shuffled.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 5))
    >>> model = GMDHRegressor().fit(X, X[:, 1] * X[:, 3])
    >>> model.networks_[0][0].columns
    array([1, 3])
    """


class GMDHClassifier(Classifier, _GMDH):
    """One GMDH network for each class. Parameters and attributes are those of `GMDHRegressor`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> GMDHClassifier().fit(X, y).predict_proba(X).shape
    (178, 3)
    """
