"""The multilayer self-organizing map."""

from collections.abc import Collection, Sequence
from math import prod
from typing import Any, Self

import numpy as np

from somscape.arrays import Array, Seed
from somscape.engines import ArraySource, Block, Source
from somscape.maps.dynamic import DynamicMap, Layout
from somscape.maps.geometry import Geometry
from somscape.maps.lattice import Lattice
from somscape.maps.online import OnlineLearner
from somscape.maps.parameters import check_choice, check_count, first_and_last
from somscape.maps.schedules import SCHEDULES, Schedule
from somscape.maps.som import SOM
from somscape.maps.starts import SampleStatistics
from somscape.storage import check_array

TOP_UNITS = 9
RATE = (0.5, 0.01)
LAST_RADIUS = 0.7
LAST_UPPER_RADIUS = 0.3


class PyramidLearner:
    """Layers in training. None hears from those above, so each can take a whole slice of rows in its turn."""

    def __init__(self, lattices: list[Lattice], layers: list[OnlineLearner]) -> None:
        self.lattices = lattices
        self.layers = layers
        self.error = np.nan

    @property
    def codebook(self) -> Array:
        return self.layers[0].codebook

    @property
    def ids(self) -> Array:
        return np.arange(self.lattices[0].n_units)

    def geometry(self, layout: Layout, rows: Source) -> Geometry:
        geometry = self.lattices[0].geometry()
        if geometry.kind == "free":
            geometry.positions = layout(self.codebook)
        return geometry

    def learn(self, rows: Array) -> None:
        errors = []
        for layer in self.layers:
            handed = np.full(rows.shape, np.nan)
            errors.append(layer.learn(Block(rows), handed))
            rows = handed
        self.error = self.error if np.isnan(errors[0]) else errors[0]


class MultilayerSOM(DynamicMap[PyramidLearner]):
    """A pyramid of ever smaller maps, in which each layer learns from the best-matching units below it.

    As a map (`codebook_`, `predict`, the views) it is its first layer. The top layer's units are its clusters.

    Parameters
    ----------
    shapes : sequence of shapes, default=None
        Each layer's (rows, columns), from the largest up. With None the first is sized like a `SOM`, and the
        sides are halved until a layer has at most 9 units.
    max_units : int, default=None
        The size of the first layer if `shapes` is not given. None is about ``5 * sqrt(rows)``, at most 900.
    lattice : {"hex", "rect"}, default="hex"
        Hexagonal cells have six neighbors, and rectangular ones four.
    epochs : int, default=None
        The length of training, in passes over the rows.
    steps : int, default=None
        The length of training in rows, instead of `epochs`. With neither, it is 100 for each unit of the first layer.
    rates : sequence, default=None
        For each layer its first learning rate, or (first, last). None is (0.5, 0.01) for all.
    radii : sequence, default=None
        For each layer its first radius, or (first, last). With None it falls from a third of the longer side,
        to 0.7 in the first layer and to 0.3 in the others.
    schedule : str, default="exponential"
        How rates and radii fall, as in `SOM`.
    n_jobs : int, default=-1
        The number of threads for `predict` and the measures; -1 is every core. Learning is sequential.
    random_state : int, Generator or None, default=0
        Seeds the order and the samples of the rows. The same seed gives the same map.

    Attributes
    ----------
    codebook_ : ndarray of shape (units, features)
        Each unit's vector.
    labels_ : ndarray of shape (rows,)
        The best-matching unit of each training row; -1 for a row with no values.
    hits_ : ndarray of shape (units,)
        The number, or the weight, of the training rows in each unit.
    positions_ : ndarray of shape (units, 2)
        Each unit's place in the plane.
    edges_ : ndarray of shape (edges, 2)
        The pairs of units that are neighbors.
    layers_ : list of SOM
        Every layer as a fitted map, the first included. A layer's `labels_` and `hits_` count the training rows
        that reach its units through the layers below.
    step_ : int
        The rows learned so far.

    See Also
    --------
    Map : The measures and the views that every map has.

    References
    ----------
    J. Koh, M. Suk and S. M. Bhandarkar, "A multilayer self-organizing feature map for range image segmentation",
    Neural Networks 8, 1995.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X = load_iris().data
    >>> pyramid = MultilayerSOM([(8, 8), (4, 4), (3, 1)]).fit(X)
    >>> pyramid.predict_layers(X).shape, pyramid.layers_[-1].codebook_.shape
    ((150, 3), (3, 4))
    """

    layers_: list[SOM]
    step_: int
    _steps_per_unit = 100

    def __init__(
        self,
        shapes: Sequence[Any] | None = None,
        *,
        max_units: int | None = None,
        lattice: str = "hex",
        epochs: int | None = None,
        steps: int | None = None,
        rates: Sequence[Any] | None = None,
        radii: Sequence[Any] | None = None,
        schedule: str = "exponential",
        n_jobs: int | None = -1,
        random_state: Seed = 0,
    ) -> None:
        self.shapes = shapes
        self.max_units = max_units
        self.lattice = lattice
        self.epochs = epochs
        self.steps = steps
        self.rates = rates
        self.radii = radii
        self.schedule = schedule
        self.n_jobs = n_jobs
        self.random_state = random_state

    def predict_layers(self, X: Any) -> Array:
        """Each row's best-matching unit in each layer, of shape (rows, layers); -1 for a row with no values.

        The last column is the row's cluster.
        """
        return self._chains(self.predict(X)).T

    def _chains(self, winners: Array) -> Array:
        """(layers, rows): the first layer's `winners`, then the winner of each one's vector, and so on up."""
        chains = [winners]
        for below, layer in zip(self.layers_, self.layers_[1:], strict=False):
            chains.append(np.append(layer.predict(ArraySource(below.codebook_)), -1)[chains[-1]])
        return np.array(chains, winners.dtype)

    def _start(self, stats: SampleStatistics, rng: np.random.Generator) -> PyramidLearner:
        shapes = _halving(stats, self.max_units_) if self.shapes is None else self.shapes
        lattices = [Lattice.of(shape, self.lattice) for shape in shapes]
        rows = ArraySource(stats.rows)
        return self._learner(lattices, [stats.start("pca", on, rows, rng) for on in lattices], 0)

    def _resume(self) -> PyramidLearner:
        lattices = [Lattice.of(layer.shape, layer.lattice) for layer in self.layers_]
        codebooks = [self.filled_codebook_, *(layer.filled_codebook_ for layer in self.layers_[1:])]
        for lattice, codebook in zip(lattices, codebooks, strict=True):
            check_array("A layer's codebook", codebook, (lattice.n_units, self.n_features_in_))
        return self._learner(lattices, codebooks, self.step_)

    def _learner(self, lattices: list[Lattice], codebooks: list[Array], step: int) -> PyramidLearner:
        radii = [
            (max(max(on.sides) / 3, 1), LAST_UPPER_RADIUS if i else LAST_RADIUS)
            for i, on in enumerate(lattices)
        ]
        schedules = zip(
            self._schedules("rates", self.rates, [RATE] * len(lattices), 1),
            self._schedules("radii", self.radii, radii, np.inf),
            strict=True,
        )
        layers = [
            OnlineLearner(
                codebook, on, rate=rate, radius=radius, total=self.steps_, metric=self._metric(), step=step
            )
            for codebook, on, (rate, radius) in zip(codebooks, lattices, schedules, strict=True)
        ]
        return PyramidLearner(lattices, layers)

    def _schedules(
        self, name: str, given: Any, usual: list[tuple[float, float]], most: float
    ) -> list[Schedule]:
        given = [None] * len(usual) if given is None else given
        if not isinstance(given, Collection) or len(given) != len(usual):
            raise ValueError(f"{name} must have an entry for each of the {len(usual)} layers, not {given!r}.")
        schedules = []
        for ends, (usual_first, usual_last) in zip(given, usual, strict=True):
            first, last = first_and_last(name, ends if np.iterable(ends) else (ends, None), most)
            first = usual_first if first is None else first
            schedules.append(Schedule(self.schedule, first, min(first, usual_last) if last is None else last))
        return schedules

    def _keep(self, learner: PyramidLearner) -> None:
        self.layers_ = [
            SOM.from_codebook(layer.codebook, _shape(on), lattice=on.kind, n_jobs=self.n_jobs)
            for layer, on in zip(learner.layers, learner.lattices, strict=True)
        ]
        self.codebook_ = self.layers_[0].codebook_
        self.geometry_ = self.layers_[0].geometry_
        self.step_ = learner.layers[0].step

    def _label(self, source: Source) -> Self:
        super()._label(source)
        ancestors = self._chains(np.arange(len(self.codebook_), dtype=np.int32))
        for layer, units in zip(self.layers_, ancestors, strict=True):
            if isinstance(self.labels_, np.ndarray):  # Those of rows on a cluster stay there.
                layer.labels_ = np.append(units, np.int32(-1))[self.labels_]
            layer.codebook_[:, np.isnan(self.codebook_[0])] = np.nan
            layer.hits_ = np.bincount(units, self.hits_, len(layer.codebook_))
            if hasattr(self, "feature_names_in_"):
                layer.feature_names_in_ = self.feature_names_in_
        return self

    def _units(self, usual: int) -> int:
        return super()._units(usual) if self.shapes is None else Lattice.of(self.shapes[0]).n_units

    def _least_units(self) -> int:
        return 4

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice("lattice", self.lattice, ("hex", "rect"))
        check_choice("schedule", self.schedule, SCHEDULES)
        if self.shapes is not None:
            sizes = [Lattice.of(shape).n_units for shape in self.shapes] if np.iterable(self.shapes) else []
            if not sizes or (np.diff(sizes) >= 0).any():
                raise ValueError(
                    "shapes must list the layers, each smaller than the last, such as [(8, 8), (4, 4), (3, 1)]; "
                    f"not {self.shapes!r}."
                )

    def _check_loaded(self) -> None:
        super()._check_loaded()
        if self.__sklearn_is_fitted__():
            check_count("step_", self.step_, 0, 2**62)
            for layer in self.layers_:
                check_array("a layer's codebook", layer.codebook_, (None, self.n_features_in_))
            check_array("codebook_", self.codebook_, self.layers_[0].codebook_.shape)
            self.layers_[0].codebook_ = self.codebook_


def _halving(stats: SampleStatistics, units: int) -> list[tuple[int, int]]:
    """A first layer of up to `units`, in the proportions that a `SOM` would take, and the layers above it."""
    short, long = stats.default_shape(False)
    rows = max(2, round((units * short / long) ** 0.5))
    shapes = [(rows, units // rows)]
    while len(shapes) == 1 or prod(shapes[-1]) > TOP_UNITS:
        rows, columns = shapes[-1]
        shapes.append((-(-rows // 2), -(-columns // 2)))
    return shapes


def _shape(lattice: Lattice) -> tuple[int, ...]:
    return lattice.sides if lattice.sides[0] > 1 else lattice.sides[1:]
