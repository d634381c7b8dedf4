"""Radial basis function networks."""

from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from somscape.arrays import Array, Seed
from somscape.maps import SOM
from somscape.maps.parameters import check_choice, check_count, check_flags, check_number
from somscape.supervised.base import Classifier, ClassWeight, Regressor, unconverged_is_fine
from somscape.supervised.lvq_starts import apportion
from somscape.supervised.prototypes import map_units, squared_distances
from somscape.supervised.radial import MOST_UNITS, Radial, radius, usual_units

MOST_LOGISTIC_CELLS = 2**25


class _RBF(Radial):
    """Shared parameters; see `RBFRegressor`."""

    _centers: tuple[str, ...] = ("kmeans", "map", "random")

    def __init__(
        self,
        n_units: int | None = None,
        *,
        centers: str = "kmeans",
        basis: str = "gaussian",
        width: float | None = None,
        least_width: float = 0.1,
        normalize: bool = False,
        scale: bool = True,
        random_state: Seed = 0,
    ) -> None:
        self.n_units = n_units
        self.centers = centers
        self.basis = basis
        self.width = width
        self.least_width = least_width
        self.normalize = normalize
        self.scale = scale
        self.random_state = random_state

    def set_params(self, **params: Any) -> Self:
        """Set parameters. A new `basis`, `normalize` or `output` undoes the fit, whose weights suit only the old."""
        before = self.get_params()
        super().set_params(**params)
        if any(
            not np.array_equal(params[name], before[name])
            for name in params.keys() & {"basis", "normalize", "output"}
        ):
            self.__dict__ = self.get_params()
        return self

    def _check_parameters(self) -> None:
        check_count("n_units", self.n_units, 1, MOST_UNITS, optional=True)
        check_choice("centers", self.centers, self._centers)
        check_choice("basis", self.basis, ("gaussian", "multiquadric"))
        check_flags(self, "normalize")
        check_number("width", self.width, optional=True)
        check_number("least_width", self.least_width, 1e-6)

    def _fit(self, Z: Array, y: Array, rng: np.random.Generator) -> None:
        count = min(self.n_units or usual_units(len(Z)), len(Z))
        sample = self._placing_sample(y, count, rng)
        rows = self.scaler_.fill(Z[sample])
        centers = self._place(rows, y[sample], count, rng)
        self.codebook_ = self.scaler_.inverse_transform(centers)
        spacing = _spacing(centers, rows)
        least = self.least_width * radius(rows)
        if self.width is None:
            self._widen(spacing, least, rows, y[sample])
        else:
            self.widths_ = np.maximum(self.width * spacing, least)
        self.weights_ = self._output_weights(Z, y, rng)

    def _output_weights(self, Z: Array, y: Array, rng: np.random.Generator) -> Array:
        return self._ridge(Z, y).weights

    def _place(self, rows: Array, y: Array, count: int, rng: np.random.Generator) -> Array:
        """Centers for shuffled rows that have no missing values."""
        if self.centers == "random":
            return rows[:count]
        if self.centers == "map":
            som, units = map_units(rows, count, rng)
            return np.asarray(som.filled_codebook_[units])
        if self.centers == "kmeans":
            return _k_means(rows, count)
        counts = apportion(count, np.bincount(y), proportional=False)
        return np.vstack([_k_means(rows[y == label], n) for label, n in enumerate(counts) if n])


def _k_means(shuffled: Array, count: int) -> Array:
    """Radius 0 makes a batch map k-means."""
    return (
        SOM(int(count), algorithm="batch", radius=0, epochs=8, start=shuffled[:count])
        .fit(shuffled)
        .filled_codebook_
    )


def _spacing(centers: Array, rows: Array) -> Array:
    """Each center's root mean square distance to the few nearest others."""
    if len(centers) == 1:
        return np.array([radius(rows)])
    return np.asarray(np.sqrt(np.sort(squared_distances(centers, centers), axis=1)[:, 1:5].mean(axis=1)))


class RBFRegressor(Regressor, _RBF):
    """A radial basis function network: bell-shaped units, whose output weights are fitted by ridge regression.

    The penalty is chosen by generalized cross-validation. A missing value counts as its column's mean.

    Parameters
    ----------
    n_units : int, default=None
        The number of radial units, at most 5,000. None means ``6 * sqrt(n_rows)``, up to 500 and to half the rows.
    centers : {"kmeans", "map", "random"}, default="kmeans"
        Where the units lie: at the centers of k-means, the units of a map, or random rows.
    basis : {"gaussian", "multiquadric"}, default="gaussian"
        A unit's response: ``exp(-d² / s²)`` or ``sqrt(1 + d² / s²)``, at distance `d` from a unit of width `s`.
    width : float, default=None
        A unit's width as a multiple of its distance to the four nearest others. None takes the best of 1, 2, 4 and 8.
    least_width : float, default=0.1
        No unit is narrower than this share of the rows' root mean square distance from their mean.
    normalize : bool, default=False
        Divide the units' responses by their sum.
    scale : bool, default=True
        Measure distances between standard scores. If False, the columns are used as given.
    random_state : int, Generator or None, default=0
        Seeds the choice of the centers.

    Attributes
    ----------
    codebook_ : ndarray of shape (n_units, n_features)
        The centers, in the columns' own units.
    widths_ : ndarray of shape (n_units,)
        Each unit's width, in standard scores.
    weights_ : ndarray of shape (1 + n_units, n_outputs)
        The constant, then each unit's weight.
    scaler_ : Scaler
        Turns the columns into the standard scores that the model learns from.
    target_ : Scaler
        Does the same for the target.
    trend_ : ndarray of shape (n_features,)
        The slopes, in standard scores, that are followed past the training range; 0 where the relation is no line.

    References
    ----------
    J. Moody and C. Darken, "Fast learning in networks of locally-tuned processing units", Neural Computation 1(2),
    1989.

    Examples
    --------
    >>> X = np.linspace(0, 6, 200)[:, None]
    >>> RBFRegressor(12).fit(X, np.sin(X).ravel()).predict([[np.pi / 6]]).round(2)
    array([0.5])
    """


class RBFClassifier(Classifier, _RBF):
    """A radial basis function network with one output for each class. See `RBFRegressor` for how it learns.

    Parameters
    ----------
    n_units : int, default=None
        The number of radial units, at most 5,000. None means ``6 * sqrt(n_rows)``, up to 500 and to half the rows.
    centers : {"kmeans", "class", "map", "random"}, default="kmeans"
        Where the units lie: at the centers of k-means, of k-means on each class alone, the units of a map, or random
        rows.
    basis : {"gaussian", "multiquadric"}, default="gaussian"
        A unit's response: ``exp(-d² / s²)`` or ``sqrt(1 + d² / s²)``, at distance `d` from a unit of width `s`.
    width : float, default=None
        A unit's width as a multiple of its distance to the four nearest others. None takes the best of 1, 2, 4 and 8.
    least_width : float, default=0.1
        No unit is narrower than this share of the rows' root mean square distance from their mean.
    normalize : bool, default=False
        Divide the units' responses by their sum.
    output : {"ridge", "logistic"}, default="ridge"
        Least squares, or logistic regression, which is slower and gives better probabilities.
    scale : bool, default=True
        Measure distances between standard scores. If False, the columns are used as given.
    class_weight : "balanced" or dict, default=None
        How much a row of each class counts; "balanced" gives every class the same total. The probabilities are
        multiplied by the weights, so a heavier class is predicted more often.
    random_state : int, Generator or None, default=0
        Seeds the choice of the centers.

    Attributes
    ----------
    codebook_ : ndarray of shape (n_units, n_features)
        The centers, in the columns' own units.
    widths_ : ndarray of shape (n_units,)
        Each unit's width, in standard scores.
    weights_ : ndarray of shape (1 + n_units, n_outputs)
        The constant, then each unit's weight.
    classes_ : ndarray of shape (n_classes,)
        The classes, in the order of `predict_proba`.
    class_weight_ : ndarray of shape (n_classes,)
        Their weights.
    scaler_ : Scaler
        Turns the columns into the standard scores that the model learns from.

    References
    ----------
    J. Moody and C. Darken, "Fast learning in networks of locally-tuned processing units", Neural Computation 1(2),
    1989.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> RBFClassifier(9, centers="class", output="logistic").fit(X, y).predict(X[[0, 60, 120]])
    array([0, 1, 2])
    """

    _centers = ("kmeans", "class", "map", "random")

    def __init__(
        self,
        n_units: int | None = None,
        *,
        centers: str = "kmeans",
        basis: str = "gaussian",
        width: float | None = None,
        least_width: float = 0.1,
        normalize: bool = False,
        output: str = "ridge",
        scale: bool = True,
        class_weight: ClassWeight = None,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(
            n_units,
            centers=centers,
            basis=basis,
            width=width,
            least_width=least_width,
            normalize=normalize,
            scale=scale,
            random_state=random_state,
        )
        self.output = output
        self.class_weight = class_weight

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice("output", self.output, ("ridge", "logistic"))

    def _output_weights(self, Z: Array, y: Array, rng: np.random.Generator) -> Array:
        ridge = self._ridge(Z, y)
        if self.output == "ridge" or self._n_outputs == 1:
            return ridge.weights
        rows = self._sample(y, MOST_LOGISTIC_CELLS // len(self.codebook_), rng)
        return _logistic_weights(self._activations(Z[rows]), y[rows], ridge.penalty)

    def _outputs(self, Z: Array) -> Array:
        outputs = super()._outputs(Z)
        return np.asarray(softmax(outputs, axis=1)) if self.output == "logistic" else outputs


def _logistic_weights(design: Array, y: Array, ridge_penalty: float) -> Array:
    """Log odds vary more than shares do, so the penalty is weaker than the ridge's."""
    mean = design.mean(axis=0)
    scale = np.sqrt(ridge_penalty / 3)
    with unconverged_is_fine():
        fit = LogisticRegression(max_iter=200).fit((design - mean) / scale, y)
    slopes = fit.coef_.T / scale
    weights = np.vstack([fit.intercept_ - mean @ slopes, slopes])
    return weights if weights.shape[1] > 1 else np.hstack([0 * weights, weights])
