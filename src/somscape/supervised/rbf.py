"""Radial basis function networks."""

from math import isqrt

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from somscape.arrays import Array, Seed
from somscape.maps import SOM
from somscape.maps.parameters import check_choice, check_count, check_number
from somscape.storage import check_array
from somscape.supervised.base import Classifier, Regressor, Supervised, blocks, unconverged_is_fine
from somscape.supervised.lvq_starts import apportion
from somscape.supervised.prototypes import squared_distances
from somscape.supervised.ridge import Ridge, fit_ridge

MOST_UNITS = 5000
USUAL_MOST_UNITS = 500
ROWS_PER_UNIT = 20  # Enough to place the centers, and to choose their width
WIDTHS = (1, 2, 4, 8)
MOST_LOGISTIC_CELLS = 2**25


class Radial(Supervised):
    """Outputs that are weighted sums of bell-shaped units."""

    codebook_: Array
    widths_: Array
    weights_: Array
    basis = "gaussian"
    normalize = False

    def _activations(self, Z: Array) -> Array:
        """Each unit's response to each row, of shape (n_rows, n_units)."""
        ratios = (
            squared_distances(self.scaler_.fill(Z), self.scaler_.scores(self.codebook_)) / self.widths_**2
        )
        if self.basis == "gaussian":
            return np.asarray(
                softmax(-ratios, axis=1) if self.normalize else np.exp(-np.minimum(ratios, 100))
            )
        units = np.sqrt(1 + ratios)
        return np.asarray(units / units.sum(axis=1, keepdims=True) if self.normalize else units)

    def _outputs(self, Z: Array) -> Array:
        return np.asarray(self.weights_[0] + self._activations(Z) @ self.weights_[1:])

    def _ridge(self, Z: Array, y: Array) -> Ridge:
        design = ((self._activations(Z[rows]), self._columns(y[rows])) for rows in blocks(len(Z)))
        return fit_ridge(design, len(self.codebook_))

    def _check_fitted_state(self) -> None:
        check_array("codebook_", self.codebook_, (None, self.n_features_in_))
        check_array("widths_", self.widths_, (len(self.codebook_),))
        check_array("weights_", self.weights_, (1 + len(self.codebook_), self._n_outputs))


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

    def _check_parameters(self) -> None:
        check_count("n_units", self.n_units, 1, MOST_UNITS, optional=True)
        check_choice("centers", self.centers, self._centers)
        check_choice("basis", self.basis, ("gaussian", "multiquadric"))
        check_number("width", self.width, optional=True)
        check_number("least_width", self.least_width, 1e-6)

    def _fit(self, Z: Array, y: Array, rng: np.random.Generator) -> None:
        count = min(self.n_units or min(6 * isqrt(len(Z)), len(Z) // 2 + 1, USUAL_MOST_UNITS), len(Z))
        sample = rng.permutation(len(Z))[: max(ROWS_PER_UNIT * count, 2000)]
        rows = self.scaler_.fill(Z[sample])
        centers = self._place(rows, y[sample], count, rng)
        self.codebook_ = self.scaler_.inverse_transform(centers)
        spacing, least = _spacing(centers, rows), self.least_width * _radius(rows)

        def error(width: float) -> float:
            self.widths_ = np.maximum(width * spacing, least)
            return self._ridge(rows, y[sample]).error

        self.widths_ = np.maximum(
            (min(WIDTHS, key=error) if self.width is None else self.width) * spacing, least
        )
        self.weights_ = self._output_weights(Z, y, rng)

    def _output_weights(self, Z: Array, y: Array, rng: np.random.Generator) -> Array:
        return self._ridge(Z, y).weights

    def _place(self, rows: Array, y: Array, count: int, rng: np.random.Generator) -> Array:
        """Centers for shuffled rows that have no gaps."""
        if self.centers == "random":
            return rows[:count]
        if self.centers == "map":
            return SOM((isqrt(count), count // isqrt(count)), random_state=rng).fit(rows).codebook_
        if self.centers == "kmeans":
            return _k_means(rows, count)
        counts = apportion(count, np.bincount(y), proportional=False)
        return np.vstack([_k_means(rows[y == label], n) for label, n in enumerate(counts) if n])


def _k_means(shuffled: Array, count: int) -> Array:
    """Radius 0 makes a batch map k-means."""
    return (
        SOM(int(count), algorithm="batch", radius=0, epochs=8, start=shuffled[:count]).fit(shuffled).codebook_
    )


def _radius(rows: Array) -> float:
    return float(np.sqrt(rows.var(axis=0).sum())) or 1.0


def _spacing(centers: Array, rows: Array) -> Array:
    """Each center's root mean square distance to the few nearest others."""
    if len(centers) == 1:
        return np.array([_radius(rows)])
    return np.asarray(np.sqrt(np.sort(squared_distances(centers, centers), axis=1)[:, 1:5].mean(axis=1)))


class RBFRegressor(Regressor, _RBF):
    """A layer of radial units, whose output weights are fitted by ridge least squares.

    The penalty is chosen by generalized cross-validation. A missing value counts as its column's mean.

    Parameters
    ----------
    n_units : int, optional
        At most 5,000. By default ``6 * sqrt(n_rows)``, up to 500 and to half the rows.
    centers : {"kmeans", "map", "random"}
        The centers of k-means, the units of a map, or random rows.
    basis : {"gaussian", "multiquadric"}
        ``exp(-d² / s²)`` or ``sqrt(1 + d² / s²)``, at distance `d` from a unit of width `s`.
    width : float, optional
        A unit's width as a multiple of its distance to the four nearest others. By default the best of 1,
        2, 4 and 8.
    least_width : float
        No unit is narrower than this share of the rows' root mean square distance from their mean.
    normalize : bool
        Divide the units' responses by their sum.
    scale : bool
        Measure distances between standard scores. If False, the columns are used as given.
    random_state : int, Generator or None

    Attributes
    ----------
    codebook_ : ndarray of shape (n_units, n_features)
        The centers, in the columns' own units.
    widths_ : ndarray of shape (n_units,)
    weights_ : ndarray of shape (1 + n_units, n_outputs)
        The constant, then each unit's weight.

    Examples
    --------
    >>> X = np.linspace(0, 6, 200)[:, None]
    >>> RBFRegressor(12).fit(X, np.sin(X).ravel()).predict([[np.pi / 6]]).round(2)
    array([0.5])
    """


class RBFClassifier(Classifier, _RBF):
    """A layer of radial units with one output for each class.

    Parameters and attributes are those of `RBFRegressor`, and:

    Parameters
    ----------
    centers : {"kmeans", "class", "map", "random"}
        With "class", k-means runs on each class alone.
    output : {"ridge", "logistic"}
        Least squares, or logistic regression, which is slower and gives better probabilities.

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
        random_state: Seed = 0,
    ) -> None:
        shape = {"basis": basis, "width": width, "least_width": least_width, "normalize": normalize}
        super().__init__(n_units, centers=centers, **shape, scale=scale, random_state=random_state)  # type: ignore[arg-type]
        self.output = output

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice("output", self.output, ("ridge", "logistic"))

    def _output_weights(self, Z: Array, y: Array, rng: np.random.Generator) -> Array:
        ridge = self._ridge(Z, y)
        if self.output == "ridge" or self._n_outputs == 1:
            return ridge.weights
        sample = rng.permutation(len(Z))[: MOST_LOGISTIC_CELLS // len(self.codebook_)]
        rows = np.union1d(sample, np.unique(y, return_index=True)[1])
        return _logistic_weights(self._activations(Z[rows]), y[rows], ridge.penalty)

    def _outputs(self, Z: Array) -> Array:
        outputs = super()._outputs(Z)
        return np.asarray(softmax(outputs, axis=1)) if self.output == "logistic" else outputs


def _logistic_weights(design: Array, y: Array, ridge_penalty: float) -> Array:
    """Logistic regression on the centered design. Log odds vary more than shares, so the penalty is weaker."""
    mean = design.mean(axis=0)
    with unconverged_is_fine():
        fit = LogisticRegression(C=10, max_iter=200).fit((design - mean) / np.sqrt(ridge_penalty), y)
    slopes = fit.coef_.T / np.sqrt(ridge_penalty)
    weights = np.vstack([fit.intercept_ - mean @ slopes, slopes])
    return weights if weights.shape[1] > 1 else np.hstack([0 * weights, weights])
