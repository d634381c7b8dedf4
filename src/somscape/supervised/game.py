"""GAME: the group of adaptive models evolution."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np

from somscape.arrays import Array, Seed
from somscape.maps.parameters import check_choice, check_count
from somscape.supervised.base import Classifier, ClassWeight, Regressor
from somscape.supervised.evolution import Evolution
from somscape.supervised.inductive import USUAL_NETWORKS, Inductive
from somscape.supervised.network import KINDS, Layer, grow


class _GAME(Inductive):
    """Shared parameters; see `GAMERegressor`."""

    _most_columns = 128

    def __init__(
        self,
        n_models: int | None = None,
        *,
        kinds: Sequence[str] = KINDS,
        width: int = 3,
        population: int = 12,
        generations: int = 2,
        max_layers: int = 20,
        patience: int = 3,
        max_rows: int = 5000,
        n_jobs: int | None = -1,
        random_state: Seed = 0,
    ) -> None:
        self.n_models = n_models
        self.kinds = kinds
        self.width = width
        self.population = population
        self.generations = generations
        self.max_layers = max_layers
        self.patience = patience
        self.max_rows = max_rows
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_count("n_models", self.n_models, optional=True)
        check_count("population", self.population, 2)
        check_count("generations", self.generations, 0)
        if isinstance(self.kinds, str) or not np.iterable(self.kinds) or not len(self.kinds):
            raise ValueError(f"kinds must be a list of some of {', '.join(KINDS)}; not {self.kinds!r}.")
        for kind in self.kinds:
            check_choice("Each of kinds", kind, KINDS)

    def _bag_size(self, n_targets: int) -> int:
        return self.n_models or max(USUAL_NETWORKS // n_targets, 2)

    def _n_shared(self) -> int:
        return self.n_models or USUAL_NETWORKS

    def _grow(self, signals: Array, y: Array, rng: np.random.Generator) -> list[Layer]:
        kinds = np.array([KINDS.index(kind) for kind in self.kinds])
        evolution = Evolution(signals, y, kinds, self.width * self.max_layers, rng)
        layers = (evolution.next_layer(self.width, self.population, self.generations) for _ in count())
        return grow(layers, self.max_layers, self.patience)


class GAMERegressor(Regressor, _GAME):
    """Bagged networks whose neurons are bred, layer by layer, by a genetic algorithm.

    A neuron's genes are its kind and its inputs, which come from any earlier layer and are at most as many
    as its layer's number. Each network fits its neurons on its own two thirds of the rows and ranks them on
    the rest. Curves end at the training range, so none explodes on new rows; straight lines go on.
    A missing value counts as its column's mean.

    Parameters
    ----------
    n_models : int, default=None
        Networks in the bag; a classifier has a bag for each class. None means about twenty in all, and at least two
        in a bag.
    kinds : sequence of str, default=all
        The kinds of neuron to breed: "linear", "polynomial", "sigmoid", "gaussian" and "perceptron".
    width : int, default=3
        Neurons that survive in each layer.
    population : int, default=12
        Neurons that compete in each layer's genetic search.
    generations : int, default=2
        The length of that search.
    max_layers : int, default=20
        The most layers to grow.
    patience : int, default=3
        Layers to grow past the best so far before going back to it.
    max_rows : int, default=5000
        From a longer table each network draws its own sample.
    n_jobs : int, default=-1
        Threads, each of which grows one network; -1 for all cores. The result does not depend on it.
    random_state : int, Generator or None, default=0
        Seeds the samples and the breeding.

    Attributes
    ----------
    networks_ : list of list of Network
        One bag for the target, or for each class (of two classes, for the second).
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
    P. Kordík, Fully Automated Knowledge Extraction using Group of Adaptive Models Evolution, PhD thesis, Czech
    Technical University in Prague, 2006.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 5))
    >>> model = GAMERegressor().fit(X, np.tanh(X[:, 2]))
    >>> int(model.feature_importances_.argmax()), model.spread(X).shape
    (2, (200,))
    """

    def spread(self, X: Any) -> Array:
        """The deviation of the networks' answers, in the target's units, of shape (n_rows,).

        It is large where the training rows do not settle the answer.
        """
        return self._in_blocks(lambda Z: self._responses(Z).std(axis=2)[:, 0] * self.target_.scale, X)


class GAMEClassifier(Classifier, _GAME):
    """One bag of GAME networks for each class. See `GAMERegressor` for how it learns.

    More than 20 classes share one bag, and a linear discriminant of its neurons gives the probabilities.

    Parameters
    ----------
    n_models : int, default=None
        Networks in the bag; a classifier has a bag for each class. None means about twenty in all, and at least two
        in a bag.
    kinds : sequence of str, default=all
        The kinds of neuron to breed: "linear", "polynomial", "sigmoid", "gaussian" and "perceptron".
    width : int, default=3
        Neurons that survive in each layer.
    population : int, default=12
        Neurons that compete in each layer's genetic search.
    generations : int, default=2
        The length of that search.
    max_layers : int, default=20
        The most layers to grow.
    patience : int, default=3
        Layers to grow past the best so far before going back to it.
    max_rows : int, default=5000
        From a longer table each network draws its own sample.
    n_jobs : int, default=-1
        Threads, each of which grows one network; -1 for all cores. The result does not depend on it.
    class_weight : "balanced" or dict, default=None
        How much a row of each class counts; "balanced" gives every class the same total. The probabilities are
        multiplied by the weights, so a heavier class is predicted more often.
    random_state : int, Generator or None, default=0
        Seeds the samples and the breeding.

    Attributes
    ----------
    networks_ : list of list of Network
        One bag for the target, or for each class (of two classes, for the second).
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
    P. Kordík, Fully Automated Knowledge Extraction using Group of Adaptive Models Evolution, PhD thesis, Czech
    Technical University in Prague, 2006.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> GAMEClassifier().fit(X, y).predict_proba(X).shape
    (178, 3)
    """

    def __init__(
        self,
        n_models: int | None = None,
        *,
        kinds: Sequence[str] = KINDS,
        width: int = 3,
        population: int = 12,
        generations: int = 2,
        max_layers: int = 20,
        patience: int = 3,
        max_rows: int = 5000,
        n_jobs: int | None = -1,
        class_weight: ClassWeight = None,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(
            n_models,
            kinds=kinds,
            width=width,
            population=population,
            generations=generations,
            max_layers=max_layers,
            patience=patience,
            max_rows=max_rows,
            n_jobs=n_jobs,
            random_state=random_state,
        )
        self.class_weight = class_weight

    def spread(self, X: Any) -> Array:
        """The deviation of the networks' shares, for the class where it is largest, of shape (n_rows,).

        Networks that many classes share give no shares of their own. It is then that of a vote by the probabilities.
        """
        if getattr(self, "readout_", None) is not None:
            return np.asarray(np.sqrt((shares := self.predict_proba(X)) * (1 - shares)).max(axis=1))
        return self._in_blocks(lambda Z: self._responses(Z).std(axis=2).max(axis=1), X)
