"""Online training: the order of the rows, and Kohonen's rule on a lattice."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from somscape.arrays import Array
from somscape.engines import Block, Metric, Source
from somscape.engines.sources import BLOCK_CELLS
from somscape.kernels import nearest, online
from somscape.maps.lattice import Lattice
from somscape.maps.schedules import Schedule
from somscape.storage import check_array

NEIGHBORHOODS = {"gaussian": online.GAUSSIAN, "bubble": online.BUBBLE, "mexican-hat": online.MEXICAN_HAT}
LARGEST_SINGLE = 1e15  # Sums of such squares still fit in float32.
WATCHED_FRAMES = 200
SLICE_WORK = 2**29  # Multiply-adds between chances for Ctrl-C


def presentations(
    source: Source,
    steps: int,
    rng: np.random.Generator | None,
    *,
    units: int,
    watched: bool = False,
    skip: int = 0,
) -> Iterator[Block]:
    """Yield `steps` float64 rows in slices: in a fresh random order each epoch, or in order if `rng` is None.

    The slices are short enough for a map of `units` to answer Ctrl-C and, if `watched`, to be animated.
    The order does not depend on them. The first `skip` rows are left out, to resume a fit.
    """
    size = max(1, min(BLOCK_CELLS, SLICE_WORK // units) // source.n_features)
    size = min(size, -(-steps // WATCHED_FRAMES)) if watched else size
    order = np.empty(0, np.intp)
    for done in range(0, steps, size):
        wanted = min(size, steps - done)
        if len(order) < wanted:
            epochs = np.tile(np.arange(source.n_rows), (-(-(wanted - len(order)) // source.n_rows), 1))
            order = np.append(order, epochs if rng is None else rng.permuted(epochs, axis=1, out=epochs))
        if done + wanted > skip:
            values, weights = source.take_finite(order[max(skip - done, 0) : wanted])
            yield Block(np.require(values, np.float64, ["C", "W"]), weights)
        order = order[wanted:]


class Precision(NamedTuple):
    """The type that a learner works in, on ``(value - center) * scale``."""

    dtype: type = np.float64
    center: Array | float = 0.0
    scale: float = 1.0

    def narrow(self, values: Array) -> Array:
        if self.dtype is np.float64:
            return values
        values = values - self.center
        values *= self.scale
        return values.clip(-LARGEST_SINGLE, LARGEST_SINGLE, out=values).astype(self.dtype)

    def widen(self, values: Array) -> Array:
        return values / self.scale + self.center


class OnlineLearner:
    """A codebook on a lattice that learns row by row, over a schedule of `total` steps."""

    def __init__(
        self,
        codebook: Array,
        lattice: Lattice,
        *,
        rate: Schedule,
        radius: Schedule,
        total: int,
        metric: Metric,
        neighborhood: str = "gaussian",
        step: int = 0,
        precision: Precision = Precision(),  # noqa: B008
    ) -> None:
        self.rate = rate
        self.radius = radius
        self.total = total
        self.metric = metric
        self.step = step
        self._precision = precision
        self._count = len(codebook)
        codebook = precision.narrow(codebook)
        self._units = nearest.pack(codebook, dtype=precision.dtype)
        axes = [axis for axis in range(3) if lattice.sides[axis] > 1 or axis == 2]
        self._around = online.Neighborhood(
            NEIGHBORHOODS[neighborhood],
            nearest.pack(lattice.places[:, axes], dtype=precision.dtype),
            np.array(lattice.periods)[axes],
            np.array([codebook.min(0), codebook.max(0)]),
        )

    @property
    def codebook(self) -> Array:
        return self._precision.widen(nearest.unpack(self._units, self._count))

    @property
    def state(self) -> tuple[int, Array, Array]:
        return self.step, nearest.unpack(self._units, self._count), self._around.bounds

    @state.setter
    def state(self, state: tuple[int, Array, Array]) -> None:
        self.step, vectors, self._around.bounds[:] = state
        check_array("The checkpoint", vectors, self.codebook.shape)
        self._units = nearest.pack(vectors, dtype=self._precision.dtype)

    def learn(self, block: Block, handed: Array | None = None) -> float:
        """Take a step for each float64 row, and return their mean distance to the winners.

        A row's weight multiplies its rate. `handed`, shaped like the rows, receives each winner's new vector.
        Both results are in the learner's `Precision`.
        """
        rows = self._precision.narrow(block.values)
        steps = np.arange(self.step, self.step + len(block.values))
        rates = self.rate.at(steps, self.total)
        radii = self.radius.at(steps, self.total)
        if block.weights is not None:
            rates = np.minimum(rates * block.weights, 1.0)
        self.step += len(rows)
        handed = np.empty((0, 0)) if handed is None else handed
        weights = self.metric.weights.astype(rows.dtype)
        metric = self.metric.code
        return online.learn(
            self._units, self._count, rows, rates, radii, self._around, weights, metric, handed
        )


@dataclass
class OnlineTraining:
    """Takes a learner through its schedule.

    With `blend_from`, the rows are blended from that point to their true values over the first half of it.
    """

    source: Source
    learner: OnlineLearner
    mean_weight: float
    blend_from: Array | None

    @property
    def progress(self) -> float:
        return self.learner.step / self.learner.total

    @property
    def step(self) -> int:
        return self.learner.step

    @property
    def codebook(self) -> Array:
        return self.learner.codebook

    @property
    def state(self) -> tuple[int, Array, Array]:
        return self.learner.state

    @state.setter
    def state(self, state: tuple[int, Array, Array]) -> None:
        self.learner.state = state

    def run(self, rng: np.random.Generator, watched: bool) -> Iterator[None]:
        """Train, and yield after each slice of rows."""
        units = len(self.codebook)
        total = self.learner.total
        for block in presentations(self.source, total, rng, units=units, watched=watched, skip=self.step):
            self.learn(block)
            yield

    def learn(self, block: Block) -> None:
        rows, weights = block
        if self.blend_from is not None:
            shares = np.minimum(2 * (self.step + 1 + np.arange(len(rows))) / self.learner.total, 1)
            rows = self.blend_from + shares[:, None] * (rows - self.blend_from)
        self.learner.learn(Block(rows, None if weights is None else weights / self.mean_weight))
