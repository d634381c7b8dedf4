"""Radial basis networks that grow where they err: the supervised form of growing cell structures."""

import numpy as np

from somscape.arrays import Array, Seed
from somscape.kernels import radial_cells
from somscape.kernels.graph import Graph, Rule
from somscape.maps.dynamic import GROWING_SHARE
from somscape.maps.growth import COUNTER_MEMORY, GraphLearner, Growth
from somscape.maps.parameters import check_count, check_flags, check_number
from somscape.supervised.base import Classifier, ClassWeight, Regressor
from somscape.supervised.prototypes import training_order
from somscape.supervised.radial import MOST_UNITS, Radial, radius, usual_units

STEPS_PER_UNIT = 100


class _GrowingRBF(Radial):
    """Shared parameters; see `GrowingRBFRegressor`."""

    def __init__(
        self,
        max_units: int | None = None,
        *,
        dimension: int = 2,
        epochs: int | None = None,
        interval: int | None = None,
        winner_rate: float = 0.06,
        neighbor_rate: float = 0.002,
        output_rate: float = 0.15,
        decay: float | None = None,
        refit: bool = True,
        scale: bool = True,
        random_state: Seed = 0,
    ) -> None:
        self.max_units = max_units
        self.dimension = dimension
        self.epochs = epochs
        self.interval = interval
        self.winner_rate = winner_rate
        self.neighbor_rate = neighbor_rate
        self.output_rate = output_rate
        self.decay = decay
        self.refit = refit
        self.scale = scale
        self.random_state = random_state

    def _check_parameters(self) -> None:
        check_flags(self, "refit")
        check_count("dimension", self.dimension, 1, 20)
        check_count("max_units", self.max_units, self.dimension + 1, MOST_UNITS, optional=True)
        check_count("epochs", self.epochs, optional=True)
        check_count("interval", self.interval, optional=True)
        check_number("decay", self.decay, 0, 0.99, optional=True)
        for name in ("winner_rate", "neighbor_rate", "output_rate"):
            check_number(name, getattr(self, name), 0, 1)

    def _fit(self, Z: Array, y: Array, rng: np.random.Generator) -> None:
        Z = self.scaler_.fill(Z)
        # Units stay in the space that the rows span, which is smaller if there are more columns than rows.
        basis = np.linalg.qr(Z.T)[0] if Z.shape[1] > len(Z) else None
        learner, weights = self._grow(Z if basis is None else Z @ basis, y, rng)
        codebook = learner.codebook if basis is None else learner.codebook @ basis.T
        self.edges_ = learner.growth.edges
        self.codebook_ = self.scaler_.inverse_transform(codebook)
        self.widths_ = np.maximum(_mean_edge_lengths(codebook, self.edges_), 1e-9 * radius(Z))
        self.weights_ = np.vstack([np.zeros(self._n_outputs), weights[: len(codebook)]])
        if self.refit:
            sample = self._placing_sample(y, len(codebook), rng)
            self._widen(self.widths_, 0.1 * radius(Z), Z[sample], y[sample])
            self.weights_ = self._ridge(Z, y).weights

    def _grow(self, Z: Array, y: Array, rng: np.random.Generator) -> tuple[GraphLearner, Array]:
        rule, steps = self._plan(len(Z))
        weights = np.zeros((rule.max_units, self._n_outputs))
        rate = float(self.output_rate)

        def learn(graph: Graph, rows: Array) -> int:
            return radial_cells.learn(graph, Z[rows], self._columns(y[rows]), rule, weights, rate)

        corners = np.resize(rng.permutation(len(Z)), self.dimension + 1)
        learner = GraphLearner(Z[corners], Growth.simplex(len(corners)), rule.max_units, learn)
        for rows in training_order(Z, steps, rule.max_units, rng):
            learner.learn(rows)
        return learner, weights

    def _plan(self, n_rows: int) -> tuple[Rule, int]:
        units = int(self.max_units or max(usual_units(n_rows), self.dimension + 1))
        usual = round(units * max(STEPS_PER_UNIT, (self.interval or 0) / GROWING_SHARE))
        steps = self.epochs * n_rows if self.epochs else usual
        interval = int(self.interval or max(1, GROWING_SHARE * steps // units))
        decay = 1 / (COUNTER_MEMORY * units) if self.decay is None else float(self.decay)
        return Rule(units, interval, float(self.winner_rate), float(self.neighbor_rate), decay, 0.0), steps


def _mean_edge_lengths(codebook: Array, edges: Array) -> Array:
    lengths = np.linalg.norm(codebook[edges[:, 0]] - codebook[edges[:, 1]], axis=1)
    return np.bincount(edges.ravel(), np.repeat(lengths, 2)) / np.bincount(edges.ravel())


class GrowingRBFRegressor(Regressor, _GrowingRBF):
    """Fritzke's supervised growing cell structure: Gaussian units, inserted where the errors are.

    Each step moves the nearest units toward a row and trains the output weights by the delta rule. A unit's
    width is the mean length of its edges. A missing value counts as its column's mean.

    Parameters
    ----------
    max_units : int, default=None
        The number of radial units, at most 5,000. None means ``6 * sqrt(n_rows)``, up to 500 and to half the rows.
    dimension : int, default=2
        That of the cells that join the units: 1 is a chain, 2 triangles, 3 tetrahedra.
    epochs : int, default=None
        Passes over the rows. None means 100 steps for each unit.
    interval : int, default=None
        Steps between two insertions. None spreads the insertions over the first part of training.
    winner_rate : float, default=0.06
        The share of the way by which the nearest unit moves toward a row.
    neighbor_rate : float, default=0.002
        The same for its neighbors.
    output_rate : float, default=0.15
        The delta rule's rate. A step that would overshoot the row's target is shortened.
    decay : float, default=None
        The share of each unit's summed error that is forgotten at each step. None suits it to the number of units.
    refit : bool, default=True
        When growth is over, widen all units by the best of 1, 2, 4 and 8, and fit the output weights afresh by ridge
        least squares. If False, the delta rule's weights are kept, as published.
    scale : bool, default=True
        Measure distances between standard scores. If False, the columns are used as given.
    random_state : int, Generator or None, default=0
        Seeds the start and the order of the rows.

    Attributes
    ----------
    codebook_ : ndarray of shape (n_units, n_features)
        The centers, in the columns' own units.
    widths_ : ndarray of shape (n_units,)
        Each unit's width, in standard scores.
    weights_ : ndarray of shape (1 + n_units, n_outputs)
        The constant, then each unit's weight.
    edges_ : ndarray of shape (n_edges, 2)
        The pairs of neighboring units.
    scaler_ : Scaler
        Turns the columns into the standard scores that the model learns from.
    target_ : Scaler
        Does the same for the target.
    trend_ : ndarray of shape (n_features,)
        The slopes, in standard scores, that are followed past the training range; 0 where the relation is no line.

    References
    ----------
    B. Fritzke, "Growing cell structures: a self-organizing network for unsupervised and supervised learning", Neural
    Networks 7(9), 1994.

    Examples
    --------
    >>> X = np.linspace(0, 6, 200)[:, None]
    >>> GrowingRBFRegressor(12, dimension=1).fit(X, np.sin(X).ravel()).predict([[np.pi / 6]]).round(1)
    array([0.5])
    """


class GrowingRBFClassifier(Classifier, _GrowingRBF):
    """Gaussian units, inserted where rows are misclassified. See `GrowingRBFRegressor` for how it learns.

    Parameters
    ----------
    max_units : int, default=None
        The number of radial units, at most 5,000. None means ``6 * sqrt(n_rows)``, up to 500 and to half the rows.
    dimension : int, default=2
        That of the cells that join the units: 1 is a chain, 2 triangles, 3 tetrahedra.
    epochs : int, default=None
        Passes over the rows. None means 100 steps for each unit.
    interval : int, default=None
        Steps between two insertions. None spreads the insertions over the first part of training.
    winner_rate : float, default=0.06
        The share of the way by which the nearest unit moves toward a row.
    neighbor_rate : float, default=0.002
        The same for its neighbors.
    output_rate : float, default=0.15
        The delta rule's rate. A step that would overshoot the row's target is shortened.
    decay : float, default=None
        The share of each unit's summed error that is forgotten at each step. None suits it to the number of units.
    refit : bool, default=True
        When growth is over, widen all units by the best of 1, 2, 4 and 8, and fit the output weights afresh by ridge
        least squares. If False, the delta rule's weights are kept, as published.
    scale : bool, default=True
        Measure distances between standard scores. If False, the columns are used as given.
    class_weight : "balanced" or dict, default=None
        How much a row of each class counts; "balanced" gives every class the same total. The probabilities are
        multiplied by the weights, so a heavier class is predicted more often.
    random_state : int, Generator or None, default=0
        Seeds the start and the order of the rows.

    Attributes
    ----------
    codebook_ : ndarray of shape (n_units, n_features)
        The centers, in the columns' own units.
    widths_ : ndarray of shape (n_units,)
        Each unit's width, in standard scores.
    weights_ : ndarray of shape (1 + n_units, n_outputs)
        The constant, then each unit's weight.
    edges_ : ndarray of shape (n_edges, 2)
        The pairs of neighboring units.
    classes_ : ndarray of shape (n_classes,)
        The classes, in the order of `predict_proba`.
    class_weight_ : ndarray of shape (n_classes,)
        Their weights.
    scaler_ : Scaler
        Turns the columns into the standard scores that the model learns from.

    References
    ----------
    B. Fritzke, "Growing cell structures: a self-organizing network for unsupervised and supervised learning", Neural
    Networks 7(9), 1994.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> GrowingRBFClassifier(12).fit(X, y).predict(X[[0, 60, 120]])
    array([0, 1, 2])
    """

    def __init__(
        self,
        max_units: int | None = None,
        *,
        dimension: int = 2,
        epochs: int | None = None,
        interval: int | None = None,
        winner_rate: float = 0.06,
        neighbor_rate: float = 0.002,
        output_rate: float = 0.15,
        decay: float | None = None,
        refit: bool = True,
        scale: bool = True,
        class_weight: ClassWeight = None,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(
            max_units,
            dimension=dimension,
            epochs=epochs,
            interval=interval,
            winner_rate=winner_rate,
            neighbor_rate=neighbor_rate,
            output_rate=output_rate,
            decay=decay,
            refit=refit,
            scale=scale,
            random_state=random_state,
        )
        self.class_weight = class_weight
