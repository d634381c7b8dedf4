"""The self-organizing map."""

from collections.abc import Sequence
from functools import cache, lru_cache
from os import PathLike
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from somscape.arrays import Array, Seed
from somscape.engines import Engine, Metric, Search, Source, Want
from somscape.engines.threads import one_blas_thread
from somscape.fitting import all_or_nothing, generator
from somscape.maps import som_plan
from somscape.maps.base import Map
from somscape.maps.batch import BatchTraining
from somscape.maps.callbacks import Callback, Frame, should_stop
from somscape.maps.checkpoint import Checkpointer
from somscape.maps.far_groups import MOST_PASSES, FarGroups
from somscape.maps.lattice import Lattice
from somscape.maps.online import OnlineTraining, presentations
from somscape.maps.parameters import as_weights, check_count
from somscape.maps.sammon import sammon
from somscape.maps.starts import MAX_DEFAULT_UNITS, SampleStatistics
from somscape.maps.stopping import HoldingOut, stop_rules, watched_rows
from somscape.storage import som_pak

_lattice = lru_cache(maxsize=4)(Lattice.of)  # So that small calls of `predict` do not order the units anew.


class SOM(Map):
    """Kohonen's self-organizing map.

    Like k-means, it sums the rows up in a few vectors. These sit on a lattice, and each also learns from its
    neighbors' rows, so that similar rows end up close together and the result can be drawn as a map.

    Parameters
    ----------
    shape : int or tuple of int, default=None
        (rows, columns) of the lattice; one number gives a chain, and three a cube. None gives about
        ``5 * sqrt(rows)`` units, with the sides in the ratio of the standard deviations of the two leading
        principal components (at most 4 to 1).
    max_units : int, default=2500
        The most units that the default shape may have.
    lattice : {"hex", "rect"}, default="hex"
        Hexagonal cells have six neighbors, and rectangular ones four.
    wrap : {"none", "cylinder", "torus"}, default="none"
        A cylinder joins the last column to the first. A torus joins the last row to the first as well.
    algorithm : {"auto", "batch", "online"}, default="auto"
        "batch" compares every row with every unit in every epoch. "online" is Kohonen's rule, row by row. "auto"
        reaches a batch map of the same quality sooner, by growing it from a small one on samples; it is online
        where another parameter needs that.
    epochs : int, default=None
        The number of passes. None is 24 for "auto" and 20 for "batch".
    steps : int, default=None
        The number of rows presented online, instead of `epochs`. None is 500 for each unit, and at least one epoch.
    radius : float or (first, last), default=(None, None)
        The width of the neighborhood, in lattice steps. None as the first is a quarter of the longest side (half,
        for a bubble). A greater last radius gives a smoother map, and 0 ends as k-means. None as the last is 0.7
        (1 for a bubble); if fewer than 100 units are asked for it is less, down to 0.35 for 12.
    rate : float or (first, last), default=(0.5, 0.02)
        The online learning rate: the share of the way to a row that its best-matching unit moves.
    schedule : str, default="exponential"
        How the radius and the rate go from first to last: "exponential", "linear", "inverse", "gaussian",
        "constant" or "exponential-linear".
    neighborhood : {"gaussian", "bubble", "mexican-hat"}, default="gaussian"
        How a row's pull falls with the distance from its best-matching unit. The Mexican hat is online only.
    start : {"pca", "rows", "random", "convex"}, array of shape (units, features), or SOM, default="pca"
        The first codebook: the plane of the leading principal components; random rows; small random values round
        the mean; all units equal, with the rows blended in (online only); the given vectors; or a smaller fitted
        map, to be enlarged and refined.
    metric : {"euclidean", "cityblock", "chebyshev", "cosine", "correlation"}, default="euclidean"
        The distance between a row and a unit, in the search and in all measures. "correlation" is one minus
        Pearson's: it compares the shapes of rows, whatever their level and their amplitude.
    column_weights : array-like of shape (features,), default=None
        Each multiplies its column's term in the metric.
    shortcut : bool, default=False
        In batch epochs over all rows, look for a row's best-matching unit only round its last one.
    target_error : float, default=None
        Stop once the quantization error, on at most 5,000 rows, is no greater.
    holdout : float, default=0.0
        The share of rows that are kept out of training, to measure that error and the callbacks' on.
    tol : float, default=None
        Stop once no unit moves by more than this times the spread of the codebook.
    checkpoint : path, default=None
        A file that holds the state of the fit until it ends. The same fit, run again, goes on from there.
    n_jobs : int, default=-1
        The number of threads; -1 is every core. The result does not depend on it.
    device : {"cpu", "cuda"}, default="cpu"
        Where batch training and the search run.
    random_state : int, Generator or None, default=0
        Seeds the order and the samples of the rows. The same seed gives the same map.

    Attributes
    ----------
    codebook_ : ndarray of shape (units, features)
        Each unit's vector. A column that was always missing is NaN.
    labels_ : ndarray of shape (rows,)
        The best-matching unit of each training row; -1 for a row with no values.
    hits_ : ndarray of shape (units,)
        The number, or the weight, of the training rows in each unit.
    positions_ : ndarray of shape (units, 2)
        Each unit's place in the plane.
    edges_ : ndarray of shape (edges, 2)
        The pairs of units that are neighbors.
    shape_ : tuple of int
        The sides of the lattice.
    n_steps_ : int
        The number of rows presented in training.

    See Also
    --------
    Map : The measures and the views that every map has.

    References
    ----------
    T. Kohonen, "Self-organized formation of topologically correct feature maps", Biological Cybernetics 43, 1982.

    T. Kohonen, "Self-Organizing Maps", third edition, Springer, 2001.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X = load_iris().data
    >>> som = SOM(shape=(6, 10)).fit(X)
    >>> som.codebook_.shape, som.transform(X).shape
    ((60, 4), (150, 2))
    """

    shape_: tuple[int, ...]
    n_steps_: int
    field_weights_: Array
    _schedule_steps: int | None  # Once `fit` has run; a stream's schedule follows from the parameters.
    unit_labels_: Sequence[Sequence[str]] | None
    column_names_: Sequence[str] | None

    def __init__(
        self,
        shape: int | Sequence[int] | None = None,
        *,
        max_units: int = MAX_DEFAULT_UNITS,
        lattice: str = "hex",
        wrap: str = "none",
        algorithm: str = "auto",
        epochs: int | None = None,
        steps: int | None = None,
        radius: float | Sequence[float | None] = (None, None),
        rate: float | Sequence[float | None] = (0.5, 0.02),
        schedule: str = "exponential",
        neighborhood: str = "gaussian",
        start: Any = "pca",
        metric: str = "euclidean",
        column_weights: Any = None,
        shortcut: bool = False,
        target_error: float | None = None,
        holdout: float = 0.0,
        tol: float | None = None,
        checkpoint: str | PathLike[str] | None = None,
        n_jobs: int | None = -1,
        device: str = "cpu",
        random_state: Seed = 0,
    ) -> None:
        self.shape = shape
        self.max_units = max_units
        self.lattice = lattice
        self.wrap = wrap
        self.algorithm = algorithm
        self.epochs = epochs
        self.steps = steps
        self.radius = radius
        self.rate = rate
        self.schedule = schedule
        self.neighborhood = neighborhood
        self.start = start
        self.metric = metric
        self.column_weights = column_weights
        self.shortcut = shortcut
        self.target_error = target_error
        self.holdout = holdout
        self.tol = tol
        self.checkpoint = checkpoint
        self.n_jobs = n_jobs
        self.device = device
        self.random_state = random_state

    @classmethod
    def from_codebook(cls, codebook: Any, shape: int | Sequence[int], **parameters: Any) -> Self:
        """A fitted map with the given vectors, which are also its `start` if it is trained.

        Parameters
        ----------
        codebook : array-like of shape (units, features), or (rows, columns, features)
        shape : int or tuple of int
        **parameters
            As for `SOM`.

        Examples
        --------
        >>> SOM.from_codebook([[0, 0], [10, 10]], shape=2).impute([[np.nan, 9]])
        array([[10.,  9.]])
        """
        som = cls(shape, **parameters)
        som_plan.check_parameters(som)
        lattice = Lattice.of(shape, som.lattice, som.wrap)
        som.codebook_ = som_plan.as_codebook(codebook, lattice)
        som.start = parameters.get("start", som.codebook_.copy())
        som.shape_ = lattice.sides[-np.size(shape) :]
        som.n_features_in_ = som.codebook_.shape[1]
        som.hits_ = np.zeros(lattice.n_units)
        som.labels_ = np.empty(0, np.int32)
        som.n_steps_ = 0
        som._schedule_steps = None
        som._lay_out()
        return som

    @classmethod
    def from_som_pak(cls, path: str | PathLike[str], **parameters: Any) -> Self:
        """Open a SOM_PAK ``.cod`` file. The words written on its units become `unit_labels_`."""
        file = som_pak.read(path)
        if file.shape is None:
            raise ValueError(f"{path} holds rows, not a map: its first line names no lattice.")
        given = {"lattice": file.kind, "neighborhood": file.neighborhood} | parameters
        som = cls.from_codebook(file.values, file.shape, **given)
        som.unit_labels_ = file.labels
        som.column_names_ = file.names
        return som

    def to_som_pak(self, path: str | PathLike[str], labels: Sequence[Sequence[str]] | None = None) -> None:
        """Write a SOM_PAK ``.cod`` file, with a list of `labels` for each unit (by default `unit_labels_`)."""
        check_is_fitted(self)
        geometry = self.geometry_
        if geometry.shape is None or geometry.wrap != "none" or self.neighborhood == "mexican-hat":
            raise ValueError("SOM_PAK has only flat sheets, with a Gaussian or bubble neighborhood.")
        labels = getattr(self, "unit_labels_", None) if labels is None else labels
        names = getattr(self, "feature_names_in_", getattr(self, "column_names_", None))
        som_pak.write(
            path,
            som_pak.File(self.codebook_, labels, names, geometry.kind, geometry.shape, self.neighborhood),
        )

    @all_or_nothing
    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, callbacks: Sequence[Callback] = ()
    ) -> Self:
        """Train the map.

        Parameters
        ----------
        X : array-like of shape (rows, features)
        y : ignored
        sample_weight : array-like of shape (rows,), default=None
            A row of weight 2 counts as two rows.
        callbacks : sequence of callable, default=()
            Each is shown a `Frame` as training goes on, and stops it by returning True.
        """
        som_plan.check_parameters(self)
        return self._fit(self._source(X, reset=True, sample_weight=sample_weight), callbacks)

    @all_or_nothing
    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Take one online step for each row, in order, going on with the schedule.

        The schedule is `steps` long; past its end, as after `fit`, the last rate and radius hold. On a new map the
        first call sets the shape and the start. `labels_` and `hits_` are those of the rows of this call.
        A row's weight multiplies its rate.

        Several calls therefore give another map than one call on all their rows, whose start would be taken from
        all of them. With `shape` given and a codebook as the `start`, the two are the same.
        """
        som_plan.check_parameters(self)
        new = not hasattr(self, "codebook_")
        source = self._source(X, reset=new, sample_weight=sample_weight)
        with one_blas_thread():
            stats = SampleStatistics(source, self._metric())
            if new:
                self.shape_ = som_plan.shape_of(self, stats)
                self.n_steps_ = 0
                self._schedule_steps = None
                rng = generator(self.random_state)
                self.codebook_ = som_plan.first_codebook(self, self._lattice(), source, stats, rng)
        lattice = self._lattice()
        total = self._schedule_steps or som_plan.online_steps(self, lattice, None)
        training = som_plan.online_training(
            self, lattice, source, stats, self.filled_codebook_, total, self.n_steps_
        )
        training.mean_weight = 1.0
        for block in presentations(source, source.n_rows, None, units=lattice.n_units):
            training.learn(block)
        self.codebook_ = training.codebook
        self.n_steps_ = training.step
        self._lay_out()
        return self._mark_missing_columns(source)._label(source)

    def _fit(self, source: Source, callbacks: Sequence[Callback]) -> Self:
        training = HoldingOut(source, self.holdout) if self.holdout else source
        with one_blas_thread():
            stats = SampleStatistics(training, self._metric())
            self._train(training, generator(self.random_state), callbacks, stats)
            self._mark_missing_columns(source)
            if som_plan.is_online(self):
                return self._label(source)
            search = self._search()
            groups = FarGroups(training, search, stats)
            for turn in reversed(range(MOST_PASSES)):
                totals = self._engine().label(source, search, groups.limit if turn else np.inf)
                moves = groups.moves(search, totals) if turn else {}
                if not moves:
                    break
                for unit, center in moves.items():
                    self.codebook_[unit] = np.where(np.isnan(self.codebook_[unit]), np.nan, center)
                self._lay_out()
                search = self._search()
        self.labels_ = totals.winners
        self.hits_ = totals.hits
        return self

    def _train(
        self,
        source: Source,
        rng: np.random.Generator,
        callbacks: Sequence[Callback],
        stats: SampleStatistics | None = None,
    ) -> None:
        stats = stats or SampleStatistics(source, self._metric())
        self.shape_ = som_plan.shape_of(self, stats)
        lattice = self._lattice()
        training: BatchTraining | OnlineTraining
        if som_plan.is_online(self):
            start = som_plan.first_codebook(self, lattice, source, stats, rng)
            total = som_plan.online_steps(self, lattice, source.n_rows)
            training = som_plan.online_training(self, lattice, source, stats, start, total)
        else:
            training = som_plan.batch_training(self, lattice, source, stats, rng)
        self._run(training, stats, rng, [*callbacks, *stop_rules(self.target_error, self.tol)])
        self.codebook_ = training.codebook
        self.n_steps_ = training.step
        self._schedule_steps = training.step
        self._lay_out()

    def _run(
        self,
        training: BatchTraining | OnlineTraining,
        stats: SampleStatistics,
        rng: np.random.Generator,
        callbacks: list[Callback],
    ) -> None:
        checkpointer = None
        if self.checkpoint is not None:
            deciding = self.get_params(deep=False) | {"checkpoint": None, "n_jobs": None, "device": None}
            checkpointer = Checkpointer(
                self.checkpoint, training, (deciding, training.source.n_rows, stats.rows)
            )
        rows = cache(lambda: watched_rows(training.source))
        geometry = cache(self._lattice().geometry)

        def error() -> float:
            search = Search(training.codebook, stats.metric, self._lattice().order)
            return Engine(self.n_jobs).scan(rows(), search, Want(errors=True)).mean_error

        for _ in training.run(rng, watched=bool(callbacks)):
            if checkpointer:
                checkpointer.keep()
            frame = Frame(
                training.progress, training.step, stats.rows, error, lambda: training.codebook, geometry
            )
            if should_stop(callbacks, frame):
                break
        if checkpointer:
            checkpointer.finish()

    def _lay_out(self) -> None:
        self.geometry_ = self._lattice().geometry()
        if self.geometry_.kind == "free":
            self.geometry_.positions = sammon(self.filled_codebook_)

    def _lattice(self) -> Lattice:
        return _lattice(self.shape_, self.lattice, self.wrap)

    def _metric(self) -> Metric:
        weights = self._column_weights() * getattr(self, "field_weights_", 1.0)
        if self.column_weights is not None:
            weights *= as_weights("column_weights", self.column_weights, self.n_features_in_)
        return Metric(self.metric, weights)

    def _weigh_points(self, weights: Array) -> None:
        self.field_weights_ = weights

    def _engine(self) -> Engine:
        return Engine(self.n_jobs, self.device)

    def _search(self) -> Search:
        return Search(self.filled_codebook_, self._metric(), _lattice(self.shape_, "rect").order)

    def _check_loaded(self) -> None:
        super()._check_loaded()
        if hasattr(self, "codebook_"):
            som_plan.check_parameters(self)
            check_count("the schedule", self._schedule_steps, 0, 2**62, optional=True)
            if hasattr(self, "field_weights_"):
                as_weights("field_weights_", self.field_weights_, self.n_features_in_)
            self._metric()
            if self._lattice().n_units != len(self.codebook_):
                raise ValueError("the shape does not fit the codebook")
