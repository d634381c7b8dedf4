"""Output fields: any map, trained without the target, as a classifier or a regressor."""

import numpy as np
from scipy import sparse
from sklearn.base import clone

from somscape.arrays import Array, Seed, unmasked
from somscape.maps import SOM
from somscape.maps.base import Map
from somscape.maps.parameters import check_flags
from somscape.storage import check_array
from somscape.supervised.base import Classifier, ClassWeight, Regressor, Supervised

RINGS = 3
FADINGS = (0, 0.03, 0.1, 0.2, 0.35, 0.6, 1)  # How much a row counts for each step that it lies from a unit


def output_fields(fitted: Map, values: Array) -> Array:
    """Summarize for each unit some columns that took no part in training.

    Parameters
    ----------
    fitted : Map
    values : ndarray of shape (n_rows, n_fields)
        A row for each training row. Columns of 0 and 1 give class shares. NaN is missing.

    Returns
    -------
    ndarray of shape (n_units, n_fields)
        The mean over each unit's rows. A unit that has none borrows from its nearest neighbors on the map
        that do, or else takes the mean of all rows.

    Examples
    --------
    >>> som = SOM(3, radius=0, start=[[0.0], [5.0], [10.0]]).fit([[0.0], [10.0]])
    >>> output_fields(som, np.array([[20.0], [40.0]])).ravel()
    array([20., 30., 40.])
    """
    values = np.asarray(unmasked(values), np.float64)
    if values.ndim != 2 or len(values) != len(fitted.labels_):
        raise ValueError(f"values must have shape ({len(fitted.labels_)}, fields), not {values.shape}.")
    wins = _wins(fitted)
    return _means(fitted, wins @ np.nan_to_num(values), wins @ np.where(np.isnan(values), 0.0, 1.0))


def class_fields(fitted: Map, y: Array) -> Array:
    """`output_fields` for the class numbers `y`, with no table of rows by classes."""
    sums = _class_counts(fitted, y)
    return _means(fitted, sums, sums.sum(axis=1, keepdims=True) + np.zeros_like(sums))


def _class_counts(fitted: Map, y: Array) -> Array:
    return np.asarray((_wins(fitted) @ sparse.csr_array((np.ones(len(y)), (np.arange(len(y)), y)))).toarray())


def _smoothed(fitted: Map, sums: Array, counts: Array, squares: Array) -> tuple[Array, Array]:
    """Each unit's sums and count with those of nearby units, weighted as leaving one row out prefers.

    `squares` are the sums of the rows' squared outputs.
    """
    step = fitted.geometry_.adjacency()
    reached = sparse.eye_array(len(sums), format="csr")
    rings = [np.column_stack([sums, counts])]
    for _ in range(RINGS):
        inner = reached
        reached = (inner + inner @ step).sign()
        rings.append((reached - inner) @ rings[0])
    overall = rings[0].sum(axis=0) / counts.sum()

    def error(totals: Array) -> float:
        padded = totals + 1e-3 * overall  # A row that is alone is guessed from all rows.
        near = padded[:, :-1]
        size = padded[:, -1]
        misses = size**2 * squares - 2 * size * np.vecdot(near, sums) + counts * np.vecdot(near, near)
        return float((misses / np.maximum(size - 1, 1e-3) ** 2).sum())

    best = min((np.tensordot(fading ** np.arange(RINGS + 1), rings, 1) for fading in FADINGS), key=error)
    return best[:, :-1], best[:, -1]


def _wins(fitted: Map) -> sparse.csr_array:
    """A 1 where a unit wins a training row."""
    rows = np.flatnonzero(fitted.labels_ >= 0)
    shape = (len(fitted.codebook_), len(fitted.labels_))
    return sparse.csr_array((np.ones(len(rows)), (fitted.labels_[rows], rows)), shape)


def _means(fitted: Map, sums: Array, counts: Array) -> Array:
    """Empty units are filled ring by ring from their neighbors."""
    neighbors = fitted.geometry_.adjacency()
    overall = sums.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
    while (reached := (counts == 0) & ((lent := neighbors @ counts) > 0)).any():
        sums[reached] = (neighbors @ sums)[reached] / lent[reached]
        counts[reached] = 1
    return np.where(counts > 0, sums / np.maximum(counts, 1), overall)


class _MapModel(Supervised):
    """Shared parameters; see `MapClassifier`."""

    map_: Map
    outputs_: Array
    prior_: Array

    def __init__(
        self, map: Map | None = None, *, smooth: bool = False, scale: bool = True, random_state: Seed = 0
    ) -> None:
        self.map = map
        self.smooth = smooth
        self.scale = scale
        self.random_state = random_state

    def _check_parameters(self) -> None:
        if not isinstance(self.map, Map | None):
            raise ValueError(f"map must be one of somscape's maps, such as SOM(), not {self.map!r}.")
        check_flags(self, "smooth")

    def _fit(self, Z: Array, y: Array, rng: np.random.Generator) -> None:
        self.map_ = (SOM(random_state=self.random_state) if self.map is None else clone(self.map)).fit(Z)
        wins = _wins(self.map_)
        counts = wins.sum(axis=1)
        if isinstance(self, Classifier):
            self.prior_ = np.bincount(y) / len(y)
            sums = _class_counts(self.map_, y)
            squares = counts
        else:
            self.prior_ = y.mean(keepdims=True)
            sums = wins @ y[:, None]
            squares = wins @ y**2
        if self.smooth and counts.any():
            sums, counts = _smoothed(self.map_, sums, counts, squares)
        self.outputs_ = _means(self.map_, sums, counts[:, None] + np.zeros_like(sums))

    def _outputs(self, Z: Array) -> Array:
        winners = self.map_.predict(Z)
        return np.where(winners[:, None] < 0, self.prior_, self.outputs_[winners])

    def _check_fitted_state(self) -> None:
        check_array("outputs_", self.outputs_, (len(self.map_.codebook_), self._n_outputs))
        check_array("prior_", self.prior_, (self._n_outputs,))


class MapClassifier(Classifier, _MapModel):
    """A map trained without the classes, whose units then answer with the class shares of their rows.

    Parameters
    ----------
    map : Map, default=None
        Any unfitted map; None means ``SOM()``.
    smooth : bool, default=True
        Let the rows of nearby units count too, as much as predicts a left-out row best. A unit's few rows are noisy.
    scale : bool, default=True
        Measure distances between standard scores. If False, the columns are used as given.
    class_weight : "balanced" or dict, default=None
        How much a row of each class counts; "balanced" gives every class the same total. The probabilities are
        multiplied by the weights, so a heavier class is predicted more often.
    random_state : int, Generator or None, default=0
        Seeds the default map. A given map has its own seed.

    Attributes
    ----------
    map_ : Map
        Fitted on ``scaler_.transform(X)``.
    outputs_ : ndarray of shape (n_units, n_classes)
        Class shares. Empty units borrow from their neighbors.
    prior_ : ndarray of shape (n_classes,)
        The answer for a row with no values.
    classes_ : ndarray of shape (n_classes,)
        The classes, in the order of `predict_proba`.
    class_weight_ : ndarray of shape (n_classes,)
        Their weights.
    scaler_ : Scaler
        Turns the columns into the standard scores that the model learns from.

    References
    ----------
    T. Kohonen, Self-Organizing Maps, 3rd edition, Springer, 2001.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> MapClassifier(SOM((6, 4))).fit(X, y).outputs_.shape
    (24, 3)
    """

    def __init__(
        self,
        map: Map | None = None,
        *,
        smooth: bool = True,
        scale: bool = True,
        class_weight: ClassWeight = None,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(map, smooth=smooth, scale=scale, random_state=random_state)
        self.class_weight = class_weight


class MapRegressor(Regressor, _MapModel):
    """A map trained without the target, whose units then answer with its mean over their rows.

    Parameters
    ----------
    map : Map, default=None
        Any unfitted map; None means ``SOM()``.
    smooth : bool, default=False
        Let the rows of nearby units count too, as much as predicts a left-out row best. It fits the training rows
        less closely, and new ones better. `train` and `compare` turn it on.
    scale : bool, default=True
        Measure distances between standard scores. If False, the columns are used as given.
    random_state : int, Generator or None, default=0
        Seeds the default map. A given map has its own seed.

    Attributes
    ----------
    map_ : Map
        Fitted on ``scaler_.transform(X)``.
    outputs_ : ndarray of shape (n_units, 1)
        Standard scores; ``target_.inverse_transform(outputs_)`` gives the units' means.
    prior_ : ndarray of shape (1,)
        The answer for a row with no values.
    scaler_ : Scaler
        Turns the columns into the standard scores that the model learns from.
    target_ : Scaler
        Does the same for the target.
    trend_ : ndarray of shape (n_features,)
        The slopes, in standard scores, that are followed past the training range; 0 where the relation is no line.

    References
    ----------
    T. Kohonen, Self-Organizing Maps, 3rd edition, Springer, 2001.

    Examples
    --------
    >>> X = np.linspace(0, 1, 200)[:, None]
    >>> MapRegressor(SOM(20)).fit(X, 10 * X.ravel()).predict([[0.5]]).round()
    array([5.])
    """
