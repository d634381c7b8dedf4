"""Radial basis networks that grow where they err: the supervised form of growing cell structures."""

import numpy as np

from somscape.arrays import Array, Seed
from somscape.kernels import radial_cells
from somscape.kernels.graph import Graph, Rule
from somscape.maps.dynamic import GROWING_SHARE
from somscape.maps.growth import COUNTER_MEMORY, GraphLearner, Growth
from somscape.maps.parameters import check_count, check_flags, check_number
from somscape.supervised.base import Classifier, Regressor
from somscape.supervised.prototypes import lessons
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
        learner, weights = self._grow(Z, y, rng)
        codebook = learner.codebook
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
        for rows in lessons(Z, steps, rule.max_units, rng):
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
    max_units : int, optional
        At most 5,000. By default ``6 * sqrt(n_rows)``, up to 500 and to half the rows.
    dimension, interval, winner_rate, neighbor_rate, decay
        As in `GrowingCellStructures`.
    epochs : int, optional
        By default training takes 100 steps for each unit.
    output_rate : float
        The delta rule's rate. A step that would overshoot the row's target is shortened.
    refit : bool
        When growth is over, widen all units by the best of 1, 2, 4 and 8, and fit the output weights afresh
        by ridge least squares. If False, the delta rule's weights are kept, as published.
    scale : bool
        Measure distances between standard scores. If False, the columns are used as given.
    random_state : int, Generator or None

    Attributes
    ----------
    edges_ : ndarray of shape (n_edges, 2)
    codebook_, widths_, weights_
        As in `RBFRegressor`.

    Examples
    --------
    >>> X = np.linspace(0, 6, 200)[:, None]
    >>> GrowingRBFRegressor(12, dimension=1).fit(X, np.sin(X).ravel()).predict([[np.pi / 6]]).round(1)
    array([0.5])
    """


class GrowingRBFClassifier(Classifier, _GrowingRBF):
    """Gaussian units, inserted where rows are misclassified. See `GrowingRBFRegressor` for the parameters.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> GrowingRBFClassifier(12).fit(X, y).predict(X[[0, 60, 120]])
    array([0, 1, 2])
    """
