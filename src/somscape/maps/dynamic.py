"""What the dynamic maps share: their default size and length, and the way rows reach them."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar

import numpy as np

from somscape.arrays import Array
from somscape.engines import ArraySource, Block, Source
from somscape.engines.sources import LARGEST_VALUE
from somscape.engines.threads import one_blas_thread
from somscape.fitting import all_or_nothing, generator
from somscape.maps.base import Map
from somscape.maps.callbacks import Callback, Frame, should_stop
from somscape.maps.geometry import Geometry
from somscape.maps.lattice import MAX_UNITS
from somscape.maps.online import presentations
from somscape.maps.parameters import check_count, usual_units
from somscape.maps.sammon import MovingLayout
from somscape.maps.starts import SampleStatistics
from somscape.storage import check_array

MAX_DEFAULT_UNITS = 900
STREAM_UNITS = 200
GROWING_SHARE = 0.6  # Of the steps; in the rest the units settle.
MOST_DRAWS = 2**22

Layout = Callable[[Array], Array]


@dataclass
class GrowthFrame(Frame):
    """The `Frame` of a dynamic map, whose units may differ in number and order from one frame to the next."""

    _ids: Callable[[], Array] = field(repr=False)

    @cached_property
    def ids(self) -> Array:
        """A serial number for each unit, which it keeps for life. One not seen before marks a birth."""
        return self._ids()


class Learner(Protocol):
    """A dynamic map in training."""

    @property
    def codebook(self) -> Array: ...

    @property
    def ids(self) -> Array: ...

    @property
    def error(self) -> float: ...

    def geometry(self, layout: Layout, rows: Source) -> Geometry:
        """The units' edges, given some `rows`, and their places, from `layout` if they have no lattice."""

    def learn(self, rows: Array) -> None:
        """Take a step for each float64 row, in order."""


L = TypeVar("L", bound=Learner)


class DynamicMap(Map, Generic[L]):
    """The base of the maps that learn row by row and can follow a stream.

    To weight rows, pass a `Source` that has weights: each row is then presented in proportion to its weight.

    Attributes
    ----------
    max_units_, steps_ : int
        The size and the length of training that were planned.
    """

    max_units: int | None
    epochs: int | None
    steps: int | None
    max_units_: int
    steps_: int
    _steps_per_unit: ClassVar[int] = 250

    @abstractmethod
    def _start(self, stats: SampleStatistics, rng: np.random.Generator) -> L:
        """A learner that has seen no row."""

    @abstractmethod
    def _resume(self) -> L:
        """A learner that goes on from the fitted attributes."""

    @abstractmethod
    def _keep(self, learner: L) -> None:
        """Set the fitted attributes."""

    @all_or_nothing
    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Take one step for each row, in order, going on from the last `fit` or `partial_fit`.

        How a stream is cut into calls does not change the units. A new map starts on the stream's first row,
        and `max_units` defaults to 200. `labels_` and `hits_` describe the rows of the latest call.

        Parameters
        ----------
        X : array-like of shape (rows, features)
        y : ignored
        """
        fitted = self.__sklearn_is_fitted__()
        source = self._source(X, reset=not fitted)
        self._check_parameters()
        if fitted:
            check_array("codebook_", self.codebook_, (None, source.n_features))
        self._plan(self.max_units_ if fitted else STREAM_UNITS, self.steps_ if fitted else None)
        with one_blas_thread():
            learner = (
                self._resume() if fitted else self._start(self._first_row_statistics(source), self._rng())
            )
            rows = _by_weight(source, source.n_rows)
            for block in presentations(rows, rows.n_rows, None, units=self.max_units_):
                learner.learn(block.values)
            self._keep(learner)
        return self._mark_missing_columns(source)._label(source)

    def _train(self, source: Source, rng: np.random.Generator, callbacks: Sequence[Callback]) -> None:
        self._check_parameters()
        stats = SampleStatistics(source, self._metric())
        if 0 < float(np.ptp(stats.rows, axis=0).max()) < 1 / LARGEST_VALUE:
            raise ValueError("The distances between the rows are too small to measure; rescale the columns.")
        units = round(usual_units(stats.n_rows, min(source.n_rows, MAX_DEFAULT_UNITS)))
        self._plan(units, self.epochs and self.epochs * source.n_rows)
        learner = self._start(stats, rng)
        for frame in self._run(learner, source, stats, rng, watched=bool(callbacks)):
            if should_stop(callbacks, frame):
                break
        self._keep(learner)

    def _run(
        self, learner: L, source: Source, stats: SampleStatistics, rng: np.random.Generator, *, watched: bool
    ) -> Iterator[GrowthFrame]:
        """Train, and yield frames. Outliers are skipped during growth, since one would draw the new units to it."""
        layout = MovingLayout()
        sample = ArraySource(stats.rows)
        done = 0
        rows = _by_weight(source, min(self.steps_, MOST_DRAWS))
        for block in presentations(rows, self.steps_, rng, units=self.max_units_, watched=watched):
            early = max(0, int(GROWING_SHARE * self.steps_) - done)
            if early:
                learner.learn(stats.without_outliers(block.select(slice(early))).values)
            learner.learn(block.values[early:])
            done += len(block.values)
            yield GrowthFrame(
                done / self.steps_,
                done,
                stats.rows,
                lambda: learner.error,
                lambda: learner.codebook,
                lambda: learner.geometry(layout, sample),
                lambda: learner.ids,
            )

    def _plan(self, usual_units: int, usual_steps: int | None) -> None:
        self.max_units_ = self._units(usual_units)
        self.steps_ = int(self.steps or usual_steps or self._default_steps())

    def _units(self, usual: int) -> int:
        return int(self.max_units or max(usual, self._least_units()))

    def _least_units(self) -> int:
        return 1

    def _default_steps(self) -> int:
        return self._steps_per_unit * self.max_units_

    def _first_row_statistics(self, source: Source) -> SampleStatistics:
        """The statistics of the first row with values, so that it does not matter which rows came with it."""
        mean = SampleStatistics(source, self._metric()).mean
        rows = (row for block in _by_weight(source, source.n_rows).blocks() for row in block.values)
        first = next((row for row in rows if not np.isnan(row).all()), mean)
        return SampleStatistics(ArraySource(np.where(np.isnan(first), mean, first)[None]), self._metric())

    def _rng(self) -> np.random.Generator:
        return generator(self.random_state)

    def _check_parameters(self) -> None:
        check_count("max_units", self.max_units, self._least_units(), MAX_UNITS, optional=True)
        check_count("epochs", self.epochs, optional=True)
        check_count("steps", self.steps, optional=True)
        if self.epochs and self.steps:
            raise ValueError("Give epochs or steps, not both.")

    def _check_loaded(self) -> None:
        super()._check_loaded()
        if self.__sklearn_is_fitted__():
            self._check_parameters()
            check_count("max_units_", self.max_units_, 1, MAX_UNITS)
            check_count("steps_", self.steps_)


class _Repeated(Source):
    """The rows of another source at `indices`, without their weights."""

    def __init__(self, source: Source, indices: Array) -> None:
        self.source = source
        self.indices = indices
        self.n_rows = len(indices)
        self.n_features = source.n_features

    def rows(self, start: int, stop: int) -> Block:
        return self.take(np.arange(start, stop))

    def take(self, indices: Array) -> Block:
        return Block(self.source.take_finite(self.indices[indices]).values)


def _by_weight(source: Source, draws: int) -> Source:
    """A weighted source as `draws` rows, in order, each repeated in proportion to its weight."""
    if source.rows(0, 1).weights is None:
        return source
    totals = np.cumsum(np.concatenate([block.weights for block in source.blocks()]), dtype=np.float64)
    if totals[-1] == 0:
        raise ValueError("There is nothing to train on: every weight is zero.")
    return _Repeated(source, np.searchsorted(totals, (np.arange(draws) + 0.5) / draws * totals[-1]))
