"""The self-organizing map."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np

from somscape.arrays import Array, Seed
from somscape.engines import Block, Engine, Metric, Source
from somscape.engines.metric import METRICS
from somscape.maps import batch
from somscape.maps.base import Map
from somscape.maps.callbacks import Callback, Frame, should_stop
from somscape.maps.lattice import WRAPPED_AXES, Lattice
from somscape.maps.online import NEIGHBORHOODS, OnlineLearner, presentations
from somscape.maps.parameters import as_weights, check_choice, check_count, first_and_last
from somscape.maps.schedules import SCHEDULES, Schedule
from somscape.maps.starts import STARTS, Survey


class SOM(Map):
    """Kohonen's self-organizing map."""

    def __init__(
        self,
        shape: int | Sequence[int] | None = None,
        *,
        max_units: int = 2500,
        lattice: str = "hex",
        wrap: str = "none",
        algorithm: str = "auto",
        epochs: int | None = None,
        steps: int | None = None,
        radius: Any = (None, 0.7),
        rate: Any = (0.5, 0.01),
        schedule: str = "exponential",
        neighborhood: str = "gaussian",
        start: Any = "pca",
        metric: str = "euclidean",
        column_weights: Any = None,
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
        self.n_jobs = n_jobs
        self.device = device
        self.random_state = random_state

    @classmethod
    def from_codebook(cls, codebook: Any, shape: int | Sequence[int], **parameters: Any) -> Self:
        som = cls(shape, start=np.array(codebook, np.float64), **parameters)
        som.codebook_, som.n_features_in_ = som.start.copy(), som.start.shape[1]
        som.geometry_ = Lattice.of(shape, som.lattice, som.wrap).geometry()
        return som

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, callbacks: Sequence[Callback] = ()
    ) -> Self:
        return self._fit(self._source(X, reset=True, sample_weight=sample_weight), callbacks)

    def _train(self, source: Source, rng: np.random.Generator, callbacks: Sequence[Callback]) -> None:
        survey = Survey(source, self._metric())
        self.shape_ = self.shape or survey.default_shape(self.wrap == "torus", self.max_units)
        lattice = Lattice.of(self.shape_, self.lattice, self.wrap)
        first, last = first_and_last("radius", self.radius)
        radius = Schedule(
            self.schedule, first if first is not None else max(max(lattice.sides) / 4, last), last
        )
        self.geometry_ = lattice.geometry()
        start = lambda on: (
            survey.start(self.start, on, source, rng)
            if isinstance(self.start, str)
            else np.array(self.start, np.float64)
        )
        if self.algorithm == "online":
            total = self.steps or (self.epochs or 10) * source.n_rows
            learner = OnlineLearner(
                start(lattice),
                lattice,
                rate=Schedule(self.schedule, *self.rate),
                radius=radius,
                total=total,
                metric=survey.metric,
                neighborhood=self.neighborhood,
            )
            for block in presentations(source, total, rng, units=lattice.n_units):
                learner.learn(block)
            self.codebook_ = learner.codebook
            return
        count = self.epochs or 24
        radii = radius.at(np.arange(count), max(count - 2, 1))
        epochs = (
            batch.plain_epochs(lattice, radii, source)
            if self.algorithm == "batch"
            else batch.quick_epochs(lattice, radii, source, self.neighborhood, survey.metric)
        )
        runner = batch.BatchLearner(
            source, survey, self._engine(), self.neighborhood, epochs, start(epochs[0].lattice)
        )
        for _ in runner.run(rng):
            if callbacks and should_stop(
                callbacks,
                Frame(
                    runner.done / count,
                    runner.done,
                    lambda: 0.0,
                    lambda: runner.codebook,
                    lambda: self.geometry_,
                ),
            ):
                break
        self.codebook_ = runner.codebook

    def _metric(self) -> Metric:
        if self.column_weights is None:
            return Metric(self.metric, np.ones(self.n_features_in_))
        return Metric(self.metric, as_weights("column_weights", self.column_weights, self.n_features_in_))

    def _engine(self) -> Engine:
        return Engine(self.n_jobs, self.device)
