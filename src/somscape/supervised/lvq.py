"""Learning vector quantization."""

from collections.abc import Mapping
from math import isqrt
from os import PathLike
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.utils.validation import check_is_fitted

from somscape.arrays import Array, Seed
from somscape.maps.parameters import check_choice, check_count, check_number
from somscape.storage import check_array, check_indices, som_pak
from somscape.supervised.base import BLOCK_ROWS, Classifier, ClassWeight
from somscape.supervised.fields import class_fields
from somscape.supervised.lvq_rules import Training
from somscape.supervised.lvq_starts import apportion, typical_rows
from somscape.supervised.prototypes import map_units, squared_distances
from somscape.tables.scaler import Scaler

RATES = {"lvq1": 0.1, "olvq1": 0.1, "lvq2.1": 0.03, "lvq3": 0.03, "glvq": 0.1, "gmlvq": 0.1}
STARTS = ("proportional", "even", "map")
MOST_PROTOTYPES = 2000  # By default
USUAL_SHARPNESS = 10.0
TOLERATED_LOSS = 0.03  # Of accuracy, from the start to the end of training


class LVQClassifier(Classifier):
    """Learning vector quantization: prototypes that each stand for a class. A row takes the class of the nearest.

    A missing value takes no part in the search or the update. GMLVQ, whose metric mixes the columns, takes
    it as the column's mean.

    Parameters
    ----------
    rule : {"olvq1", "lvq1", "lvq2.1", "lvq3", "glvq", "gmlvq"}, default="olvq1"
        How a row moves the prototypes. LVQ2.1 and LVQ3 only refine borders, so they follow a short run of OLVQ1, as
        Kohonen advises. GMLVQ also learns the metric, and is usually the most accurate.
    n_prototypes : int or dict, default=None
        A total, which is cut to the number of rows, or a number for each class. None means ``n_classes * sqrt(n_rows)
        / 3``, up to 2,000.
    start : {"proportional", "even", "map"}, default="proportional"
        The first prototypes: rows that their nearest neighbors classify correctly, in proportion to the classes or
        evenly; or the units of a map trained without labels, each named by the commonest class among its rows.
    rate : float, default=None
        The first learning rate, which falls linearly to 0; OLVQ1 adapts it for each prototype. None chooses it for
        the rule, and lowers it if the prototypes run away from the rows.
    epochs : int, default=None
        Passes over the rows. None means 10, but at least 100 steps for each prototype, and no further epoch past a
        million steps.
    steps : int, default=None
        The number of rows to present, in place of `epochs`.
    window : float, default=0.3
        The relative width of the border in which LVQ2.1 and LVQ3 act.
    epsilon : float, default=0.3
        LVQ3's share of the rate when both nearest prototypes are right.
    scale : bool, default=True
        Measure distances between standard scores. If False, the columns are used as given.
    class_weight : "balanced" or dict, default=None
        How much a row of each class counts; "balanced" gives every class the same total. The probabilities are
        multiplied by the weights, so a heavier class is predicted more often.
    random_state : int, Generator or None, default=0
        Seeds the start and the order of the rows.

    Attributes
    ----------
    codebook_ : ndarray of shape (n_prototypes, n_features)
        The prototypes, in the columns' own units.
    prototype_classes_ : ndarray of shape (n_prototypes,)
        Their classes, as ascending indices into `classes_`.
    omega_ : ndarray of shape (rank, n_features) or None
        GMLVQ measures distances between ``omega_ @ score``. The rank is at most 64.
    feature_importances_ : ndarray of shape (n_features,)
        For GMLVQ, the diagonal of the learned metric, which sums to 1.
    sharpness_ : float
        How fast a class's probability falls as its nearest prototype gets farther than the winner.
    classes_ : ndarray of shape (n_classes,)
        The classes, in the order of `predict_proba`.
    class_weight_ : ndarray of shape (n_classes,)
        Their weights.
    scaler_ : Scaler
        Turns the columns into the standard scores that the model learns from.

    References
    ----------
    T. Kohonen, Self-Organizing Maps, 3rd edition, Springer, 2001.

    A. Sato and K. Yamada, "Generalized learning vector quantization", NIPS 8, 1996.

    P. Schneider, M. Biehl and B. Hammer, "Adaptive relevance matrices in learning vector quantization", Neural
    Computation 21(12), 2009.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> lvq = LVQClassifier("gmlvq", n_prototypes={0: 1, 1: 2, 2: 2}).fit(X, y)
    >>> lvq.codebook_.shape, lvq.predict(X[[0, 60, 120]])
    ((5, 4), array([0, 1, 2]))
    """

    codebook_: Array
    prototype_classes_: Array
    omega_: Array | None
    sharpness_: float

    def __init__(
        self,
        rule: str = "olvq1",
        n_prototypes: int | Mapping[Any, int] | None = None,
        *,
        start: str = "proportional",
        rate: float | None = None,
        epochs: int | None = None,
        steps: int | None = None,
        window: float = 0.3,
        epsilon: float = 0.3,
        scale: bool = True,
        class_weight: ClassWeight = None,
        random_state: Seed = 0,
    ) -> None:
        self.rule = rule
        self.n_prototypes = n_prototypes
        self.start = start
        self.rate = rate
        self.epochs = epochs
        self.steps = steps
        self.window = window
        self.epsilon = epsilon
        self.scale = scale
        self.class_weight = class_weight
        self.random_state = random_state

    @classmethod
    def from_som_pak(cls, path: str | PathLike[str]) -> Self:
        """Open an LVQ_PAK codebook, or a SOM_PAK map whose units are labelled, as a fitted classifier.

        A vector's class is its first label, and a vector with none is left out. The file holds no rows to
        calibrate on, so `predict_proba` ranks the classes but is only a rough probability.

        Examples
        --------
        >>> lvq = LVQClassifier.from_som_pak("speech.cod")  # doctest: +SKIP
        """
        file = som_pak.read(path)
        named = sorted((words[0], unit) for unit, words in enumerate(file.labels or ()) if words)
        codebook = file.values[[unit for _, unit in named]]
        if not named or not np.isfinite(codebook).all():
            raise ValueError(f"{path} is no LVQ codebook: it needs labelled vectors with no missing values.")
        lvq = cls(n_prototypes=len(codebook), scale=False)
        lvq.n_features_in_ = codebook.shape[1]
        lvq.scaler_ = Scaler.identity(codebook)
        lvq.prototype_classes_ = lvq._encode(np.array([label for label, _ in named]))
        lvq.codebook_ = codebook
        lvq.omega_ = None
        lvq.sharpness_ = USUAL_SHARPNESS
        return lvq

    def to_som_pak(self, path: str | PathLike[str]) -> None:
        """Write the prototypes as an LVQ_PAK codebook.

        The format knows only plain Euclidean distance, so the model must have ``scale=False`` and a rule other
        than GMLVQ. `save` keeps any model.
        """
        check_is_fitted(self)
        if self.omega_ is not None or (self.scaler_.scale != 1).any():
            raise ValueError(
                "A .cod file cannot hold scales or a metric; fit with scale=False, and not GMLVQ."
            )
        labels = [[str(label)] for label in self.classes_[self.prototype_classes_]]
        names = getattr(self, "feature_names_in_", None)
        som_pak.write(path, som_pak.File(self.codebook_, labels, names, kind="lvq"))

    @property
    def feature_importances_(self) -> Array:
        if self.omega_ is None:
            raise AttributeError('Only rule="gmlvq" ranks the columns.')
        return np.asarray((self.omega_**2).sum(axis=0))

    def _check_parameters(self) -> None:
        check_choice("rule", self.rule, RATES)
        check_choice("start", self.start, STARTS)
        check_number("rate", self.rate, 0, 0.99, optional=True)
        for name in ("epochs", "steps"):
            check_count(name, getattr(self, name), optional=True)
        for name in ("window", "epsilon"):
            check_number(name, getattr(self, name), 0, 1)
        if isinstance(self.n_prototypes, Mapping) and self.start == "map":
            raise ValueError('With start="map" the map decides the classes, so n_prototypes must be a total.')

    def _fit(self, Z: Array, y: Array, rng: np.random.Generator) -> None:
        codebook, self.prototype_classes_ = self._start(Z, y, rng)
        Z = self.scaler_.fill(Z) if self.rule == "gmlvq" else Z
        training = Training(Z, y, self.prototype_classes_, rng)
        sample = self._sample(y, BLOCK_ROWS, rng)
        if self.rate is None:
            self._train_safely(training, codebook, Z[sample], y[sample])
        else:
            self._keep(*self._train(training, codebook, self.rate))
        self.sharpness_ = _likeliest_sharpness(self._lags(Z[sample]), self._columns(y[sample]))

    def _train_safely(self, training: Training, codebook: Array, Z: Array, y: Array) -> None:
        """Lower the rate until the rows `Z` are classified about as well as at the start.

        Where a prototype wins more wrong rows than right ones, Kohonen's rules drive it ever farther away.
        """
        distances = squared_distances(Z, codebook)
        by_heart = distances.argmin(axis=0)[distances.min(axis=0) == 0]  # The rows that became prototypes
        fair = ~np.isin(np.arange(len(Z)), by_heart)
        first_hits = np.sum(fair & (self.prototype_classes_[distances.argmin(axis=1)] == y))
        for rate in RATES[self.rule] / 4 ** np.arange(6):
            self._keep(*self._train(training, codebook, rate))
            if np.sum(fair & (self._lags(Z).argmin(axis=1) == y)) >= first_hits - TOLERATED_LOSS * len(y):
                return

    def _start(self, Z: Array, y: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        if self.start != "map":
            rows = typical_rows(self.scaler_.fill(Z), y, self._counts(y), rng)
            return self.scaler_.fill(Z[rows]), y[rows]
        som, units = map_units(Z, self._total(len(Z)), rng)
        labels = class_fields(som, y).argmax(axis=1)
        units = units[np.argsort(labels[units], kind="stable")]
        return som.filled_codebook_[units], labels[units]

    def _counts(self, y: Array) -> Array:
        if not isinstance(self.n_prototypes, Mapping):
            return apportion(self._total(len(y)), np.bincount(y), self.start == "proportional")
        for label in self.classes_.tolist():
            check_count(f"n_prototypes[{label!r}]", self.n_prototypes.get(label), 1, len(y))
        return np.array([self.n_prototypes[label] for label in self.classes_.tolist()])

    def _total(self, n_rows: int) -> int:
        total: Any = self.n_prototypes
        if total is None:
            total = max(min(self._n_outputs * isqrt(n_rows) // 3, MOST_PROTOTYPES), self._n_outputs)
        check_count("n_prototypes", total, self._n_outputs)
        return int(min(total, n_rows))

    def _train(self, training: Training, codebook: Array, rate: float) -> tuple[Array, Array | None]:
        n_rows = len(training.Z)
        usual = max(min(10 * n_rows, 1_000_000), n_rows, 100 * len(codebook))
        steps = self.steps or (self.epochs or 0) * n_rows or usual
        if self.rule == "gmlvq":
            return training.gmlvq(codebook, rate, steps)
        if self.rule in ("lvq2.1", "lvq3"):
            codebook = training.olvq1(codebook, min(3 * rate, 0.3), 40 * len(codebook))
            epsilon = self.epsilon if self.rule == "lvq3" else 0
            return training.lvq3(codebook, rate, steps, self.window, epsilon), None
        return getattr(training, self.rule)(codebook, rate, steps), None

    def _keep(self, codebook: Array, omega: Array | None) -> None:
        self.codebook_ = self.scaler_.inverse_transform(codebook)
        self.omega_ = omega

    def _lags(self, Z: Array) -> Array:
        """How far each class's nearest prototype is behind the winner, from 0 to 1; (n_rows, n_classes)."""
        codebook = self.scaler_.scores(self.codebook_)
        if self.omega_ is not None:
            Z = self.scaler_.fill(Z) @ self.omega_.T
            codebook = codebook @ self.omega_.T
        classes, firsts = np.unique(self.prototype_classes_, return_index=True)
        nearest = np.minimum.reduceat(squared_distances(Z, codebook), firsts, axis=1)
        winner = nearest.min(axis=1, keepdims=True)
        lags = np.full((len(Z), self._n_outputs), 2.0)  # A class with no prototype is behind all others.
        lags[:, classes] = (nearest - winner) / (nearest + winner + np.finfo(float).tiny)
        return lags

    def _outputs(self, Z: Array) -> Array:
        shares = softmax(-self.sharpness_ * self._lags(Z), axis=1)
        shares[np.isnan(Z).all(axis=1)] = self._columns(self.prototype_classes_).mean(axis=0)
        return np.asarray(shares)

    def _check_fitted_state(self) -> None:
        check_array("codebook_", self.codebook_, (None, self.n_features_in_))
        check_indices("prototype_classes_", self.prototype_classes_, (len(self.codebook_),), self._n_outputs)
        if self.omega_ is not None:
            check_array("omega_", self.omega_, (None, self.n_features_in_))


def _likeliest_sharpness(lags: Array, truth: Array) -> float:
    """Platt's calibration. The truth is softened by one row, so that a perfect fit is no certainty."""
    softened = (truth * len(truth) + 1 / truth.shape[1]) / (len(truth) + 1)

    def loss(log_sharpness: float) -> float:
        return float(-(softened * log_softmax(-np.exp(log_sharpness) * lags, axis=1)).sum())

    return float(np.exp(minimize_scalar(loss, bounds=(-1, 6), options={"xatol": 0.05}).x))
