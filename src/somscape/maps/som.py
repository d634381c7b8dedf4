"""The self-organizing map."""

from collections.abc import Sequence
from functools import cache, lru_cache
from os import PathLike
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from somscape.arrays import Seed
from somscape.engines import Engine, Metric, Search, Source, Want
from somscape.engines.threads import one_blas_thread
from somscape.fitting import all_or_nothing, generator
from somscape.maps import recipe
from somscape.maps.base import Map
from somscape.maps.batch import BatchTraining
from somscape.maps.callbacks import Callback, Frame, should_stop
from somscape.maps.checkpoint import Checkpointer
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

    Parameters
    ----------
    shape : int or tuple of int, optional
        (rows, columns); one number gives a chain, and three a cube. By default about ``5 * sqrt(rows)`` units,
        with the sides in the ratio of the two leading standard deviations (at most 4 to 1).
    max_units : int
        The cap on the default shape.
    lattice : {"hex", "rect"}
    wrap : {"none", "cylinder", "torus"}
    algorithm : {"auto", "batch", "online"}
        "batch" searches every unit for every row in every epoch. "online" is Kohonen's rule, row by row. "auto"
        reaches a batch map of the same quality sooner, by growing it from a small one on samples; it is online
        where another parameter needs that.
    epochs : int, optional
        By default 24 for "auto" and 20 for "batch".
    steps : int, optional
        The number of rows presented online. By default 500 for each unit, and at least one epoch.
    radius : float or (first, last)
        In lattice steps. The first is by default a quarter of the longest side (half, for a bubble).
        A last radius of 0 ends as k-means.
    rate : float or (first, last)
        The online learning rate.
    schedule : {"exponential", "linear", "inverse", "gaussian", "constant", "exponential-linear"}
        How the radius and the rate go from first to last.
    neighborhood : {"gaussian", "bubble", "mexican-hat"}
        The hat is online only.
    start : {"pca", "rows", "random", "convex"}, array of shape (units, features), or fitted SOM
        The plane of the leading components; random rows; small random values round the mean; all units equal,
        with the rows blended in (online only); a given codebook; or a smaller map, to be enlarged and refined.
    metric : {"euclidean", "cityblock", "chebyshev", "cosine"}
    column_weights : array-like of shape (features,), optional
        Each multiplies its column's term in the metric.
    shortcut : bool
        In batch epochs over all rows, but the first, look for a row's winner only round its last one.
    target_error : float, optional
        Stop once the quantization error, on at most 5,000 rows, is no greater.
    holdout : float
        The share of rows that are kept out of training, for that error and the callbacks'.
    tol : float, optional
        Stop once no unit moves by more than this times the spread of the codebook.
    checkpoint : path, optional
        A file that holds the state of the fit until it ends. The same fit, run again, goes on from there.
    n_jobs : int
        Threads; -1 is every core. The result does not depend on it.
    device : {"cpu", "cuda"}
    random_state : int, Generator or None

    Attributes
    ----------
    shape_ : tuple of int
    n_steps_ : int
        The number of rows presented in training.

    See `Map` for the other attributes, the measures and the views.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X = load_iris().data
    >>> som = SOM(shape=(6, 10)).fit(X)
    >>> som.codebook_.shape, som.transform(X).shape
    ((60, 4), (150, 2))
    """

    _optional = (*Map._optional, "unit_labels_", "column_names_")
    shape_: tuple[int, ...]
    n_steps_: int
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
        radius: float | Sequence[float | None] = (None, 0.7),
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
        recipe.check_parameters(som)
        lattice = Lattice.of(shape, som.lattice, som.wrap)
        som.codebook_ = recipe.as_codebook(codebook, lattice)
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
        sample_weight : array-like of shape (rows,), optional
            A row of weight 2 counts as two rows.
        callbacks : sequence of callable
            Each is shown a `Frame` as training goes on, and stops it by returning True.
        """
        recipe.check_parameters(self)
        return self._fit(self._source(X, reset=True, sample_weight=sample_weight), callbacks)

    @all_or_nothing
    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Take one online step for each row, in order, going on with the schedule.

        The schedule is `steps` long; past its end, as after `fit`, the last rate and radius hold. On a new map the
        first call sets the shape and the start. `labels_` and `hits_` are those of the rows of this call.
        A row's weight multiplies its rate.
        """
        recipe.check_parameters(self)
        new = not hasattr(self, "codebook_")
        source = self._source(X, reset=new, sample_weight=sample_weight)
        with one_blas_thread():
            survey = SampleStatistics(source, self._metric())
            if new:
                self.shape_ = recipe.shape_of(self, survey)
                self.n_steps_ = 0
                self._schedule_steps = None
                rng = generator(self.random_state)
                self.codebook_ = recipe.first_codebook(self, self._lattice(), source, survey, rng)
        lattice = self._lattice()
        total = self._schedule_steps or recipe.online_steps(self, lattice, None)
        training = recipe.online_training(self, lattice, source, survey, self.codebook_, total, self.n_steps_)
        training.mean_weight = 1.0
        for block in presentations(source, source.n_rows, None, units=lattice.n_units):
            training.learn(block)
        self.codebook_ = training.codebook
        self.n_steps_ = training.step
        self._lay_out()
        return self._label(source)

    def _train(self, source: Source, rng: np.random.Generator, callbacks: Sequence[Callback]) -> None:
        source = HoldingOut(source, self.holdout) if self.holdout else source
        survey = SampleStatistics(source, self._metric())
        self.shape_ = recipe.shape_of(self, survey)
        lattice = self._lattice()
        training: BatchTraining | OnlineTraining
        if recipe.is_online(self):
            start = recipe.first_codebook(self, lattice, source, survey, rng)
            total = recipe.online_steps(self, lattice, source.n_rows)
            training = recipe.online_training(self, lattice, source, survey, start, total)
        else:
            training = recipe.batch_training(self, lattice, source, survey, rng)
        self._run(training, survey, rng, [*callbacks, *stop_rules(self.target_error, self.tol)])
        self.codebook_ = training.codebook
        self.n_steps_ = training.step
        self._schedule_steps = training.step
        self._lay_out()

    def _run(
        self,
        training: BatchTraining | OnlineTraining,
        survey: SampleStatistics,
        rng: np.random.Generator,
        callbacks: list[Callback],
    ) -> None:
        keeper = None
        if self.checkpoint is not None:
            deciding = self.get_params(deep=False) | {"checkpoint": None, "n_jobs": None, "device": None}
            keeper = Checkpointer(self.checkpoint, training, (deciding, training.source.n_rows, survey.rows))
        rows = cache(lambda: watched_rows(training.source))
        geometry = cache(self._lattice().geometry)

        def error() -> float:
            search = Search(training.codebook, survey.metric, self._lattice().order)
            return Engine(self.n_jobs).scan(rows(), search, Want(errors=True)).mean_error

        for _ in training.run(rng, watched=bool(callbacks)):
            if keeper:
                keeper.keep()
            frame = Frame(
                training.progress, training.step, survey.rows, error, lambda: training.codebook, geometry
            )
            if should_stop(callbacks, frame):
                break
        if keeper:
            keeper.finish()

    def _lay_out(self) -> None:
        self.geometry_ = self._lattice().geometry()
        if self.geometry_.kind == "free":
            self.geometry_.positions = sammon(self.codebook_)

    def _lattice(self) -> Lattice:
        return _lattice(self.shape_, self.lattice, self.wrap)

    def _metric(self) -> Metric:
        if self.column_weights is None:
            return Metric(self.metric, np.ones(self.n_features_in_))
        return Metric(self.metric, as_weights("column_weights", self.column_weights, self.n_features_in_))

    def _engine(self) -> Engine:
        return Engine(self.n_jobs, self.device)

    def _search(self) -> Search:
        return Search(self.codebook_, self._metric(), _lattice(self.shape_, "rect").order)

    def _check_loaded(self) -> None:
        super()._check_loaded()
        if hasattr(self, "codebook_"):
            recipe.check_parameters(self)
            check_count("the schedule", self._schedule_steps, 0, 2**62, optional=True)
            self._metric()
            if self._lattice().n_units != len(self.codebook_):
                raise ValueError("the shape does not fit the codebook")
