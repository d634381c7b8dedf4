"""Batch training: plain, or coarse to fine on samples."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from somscape.arrays import Array
from somscape.engines import ArraySource, Block, Engine, Metric, Search, Source, Want
from somscape.maps.lattice import Lattice
from somscape.maps.smoothing import interpolate, smooth
from somscape.maps.starts import WIDE, Survey

UNITS_PER_RADIUS = 1.3  # A lattice finer than this adds nothing that the neighborhood would not blur away.
ROWS_PER_UNIT = 8
LAST_ROWS_PER_UNIT = 64
LEAST_ROWS = 2000
POOL_CELLS = 2**25


class Epoch(NamedTuple):
    """One search of `rows` rows on `lattice`, and an update with `radius`."""

    lattice: Lattice
    radius: float
    rows: int
    reduced: bool = False  # In the leading principal components

    @property
    def work(self) -> int:
        return self.rows * self.lattice.n_units


def plain_epochs(lattice: Lattice, radii: Array, source: Source) -> list[Epoch]:
    """Every row against every unit, in every epoch."""
    return [Epoch(lattice, radius, source.n_rows) for radius in radii.tolist()]


def quick_epochs(
    lattice: Lattice, radii: Array, source: Source, neighborhood: str, metric: Metric
) -> list[Epoch]:
    """While the radius is wide, a small lattice and a few rows for each of its units are enough."""
    epochs = []
    for left, radius in zip(range(len(radii) - 1, -1, -1), radii.tolist(), strict=True):
        step = _as_gaussian(radius, neighborhood) / UNITS_PER_RADIUS
        current = lattice.coarser(step) if step > 1 and left > 1 else lattice
        rows = max(LEAST_ROWS, (ROWS_PER_UNIT if left else LAST_ROWS_PER_UNIT) * current.n_units)
        rows = min(rows, max(LEAST_ROWS, POOL_CELLS // source.n_features)) if left else rows
        reduced = left > 1 and source.n_features > WIDE and metric.name == "euclidean"
        epochs.append(Epoch(current, radius, min(rows, source.n_rows), reduced))
    return epochs


def _as_gaussian(radius: float, neighborhood: str) -> float:
    """A disc spreads as far as a Gaussian of half its radius."""
    return radius / 2 if neighborhood == "bubble" else radius


@dataclass
class BatchLearner:
    """A codebook that is taken through `epochs`. It lies on the lattice of the epoch to come."""

    source: Source
    survey: Survey
    engine: Engine
    neighborhood: str
    epochs: list[Epoch]
    vectors: Array
    done: int = 0

    def __post_init__(self) -> None:
        if self._next.reduced:
            self.vectors = self.survey.project(self.vectors)

    @property
    def codebook(self) -> Array:
        """The codebook so far, on the final lattice and in all columns."""
        vectors = self.survey.restore(self.vectors) if self._next.reduced else self.vectors
        final = self.epochs[-1].lattice
        return (
            vectors.copy() if self._next.lattice is final else interpolate(vectors, self._next.lattice, final)
        )

    @property
    def _next(self) -> Epoch:
        return self.epochs[min(self.done, len(self.epochs) - 1)]

    def run(self, rng: np.random.Generator) -> Iterator[Epoch]:
        """Train, and yield after each epoch."""
        for epoch, rows in zip(self.epochs, self._rows(rng), strict=True):
            self._learn(epoch, rows)
            yield epoch

    def _learn(self, epoch: Epoch, rows: Source) -> None:
        search = Search(self.vectors, None if epoch.reduced else self.survey.metric)
        totals = self.engine.scan(rows, search, Want(sums=True))
        self.done += 1
        target, radius, neighborhood = self._next.lattice, epoch.radius, self.neighborhood
        if epoch.lattice is not self.epochs[-1].lattice or target is not epoch.lattice:
            radius, neighborhood = _as_gaussian(radius, neighborhood), "gaussian"
        self.vectors = smooth(totals, epoch.lattice, target, radius, neighborhood, self.vectors)
        if epoch.reduced and not self._next.reduced:
            self.vectors = self.survey.restore(self.vectors)

    def _rows(self, rng: np.random.Generator) -> Iterator[Source]:
        """Each epoch's rows: the whole source, or the next stretch of one shuffled sample."""
        sampled = [e for e in self.epochs if e.rows < self.source.n_rows or e.reduced]
        size = min(
            max((e.rows for e in sampled), default=0), max(LEAST_ROWS, POOL_CELLS // self.source.n_features)
        )
        if sampled:
            pool = self.survey.without_outliers(self.source.sample(max(size, 8 * LEAST_ROWS), rng))
            reduced = Block(self.survey.project(pool.values), pool.weights) if sampled[0].reduced else pool
        start = 0
        for epoch in self.epochs:
            if epoch not in sampled or epoch.rows > max(size, LEAST_ROWS):
                yield self.source
                continue
            start = start if start + epoch.rows <= len(pool.values) else 0
            yield ArraySource(*(reduced if epoch.reduced else pool).select(slice(start, start + epoch.rows)))
            start += epoch.rows
