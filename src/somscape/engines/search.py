"""A codebook made ready for searching, and the pass over one block."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from somscape.arrays import Array
from somscape.engines.metric import Metric
from somscape.engines.sources import Block
from somscape.engines.totals import Totals, Want
from somscape.kernels import nearest, search, tally


class Found(NamedTuple):
    """The int32 winners of a block (-1 for a row with no values), their runners-up, and whether it has gaps."""

    winners: Array
    runners_up: Array
    has_gaps: bool


class UnmeasurableRow(ValueError):
    """A row's distance to every unit is infinite."""


class Search:
    """The exact search of a float64 codebook. A model with a search of its own overrides `find`."""

    def __init__(self, codebook: Array, metric: Metric | None = None) -> None:
        self.codebook = np.require(codebook, np.float64, "CW")
        self.metric = metric or Metric.euclidean(codebook.shape[1])

    @property
    def least_block_rows(self) -> int:
        """The fewest rows that are worth a block."""
        return 1024

    def find(self, values: Array, ranked: bool = False, start: int = 0) -> Found:
        """The winners of the rows that begin at row `start` of their source; the runners-up too if `ranked`."""
        found = np.empty((2, len(values)), np.int32)
        points = self._as_points(values)
        doubtful = self._screen(points, self._mode(False, ranked), found, start)
        has_gaps = doubtful == search.HAS_GAPS
        if has_gaps:
            doubtful = self._screen(points, self._mode(True, ranked), found, start)
        if doubtful:
            has_gaps |= self.settle(values, found)
        return Found(found[0], found[1], has_gaps)

    def settle(self, values: Array, found: Array) -> bool:
        """Decide in float64 the rows that `found` marks as doubtful, and say whether they have gaps."""
        rows = np.flatnonzero(found[0] == search.DOUBTFUL)
        doubtful, settled = values[rows].astype(np.float64), np.empty((2, len(rows)), np.int32)
        search.settle(
            doubtful, self._packed, len(self.codebook), self.metric.weights, self.metric.code, settled
        )
        if settled[0].min() == search.DOUBTFUL or np.isinf(doubtful).any():
            raise UnmeasurableRow("A row holds an infinite value.")
        found[:, rows] = settled
        return bool(np.isnan(doubtful).any())

    def total(self, block: Block, want: Want, start: int = 0) -> Totals:
        """The pass over one block."""
        values, units = block.values.view(), len(self.codebook)
        values.flags.writeable = False  # Numba compiles once more for each of read-only and writable.
        winners, runners_up, has_gaps = self.find(values, want.pairs, start)
        weights = np.ones(len(values)) if block.weights is None else np.array(block.weights, np.float64)
        totals = Totals(_by_winner(winners, weights, units), winners=winners if want.winners else None)
        if want.sums:
            totals.sums, observed = _sums(values, weights, winners, units, has_gaps)
            totals.observed = totals.hits[:, None] if observed is None else observed
        if want.errors or want.distances:
            distances = self.metric.distances(values, self.codebook, winners)
            totals.distances = distances if want.distances else None
            totals.error = _by_winner(winners, weights * distances, units)
            totals.squared_error = _by_winner(winners, weights * distances**2, units)
        if want.pairs:
            paired = (winners >= 0) & (winners != runners_up)
            totals.pairs = sparse.csr_array(
                (weights[paired], (winners[paired], runners_up[paired])), (units, units)
            )
        return totals

    def _screen(self, points: Array, mode: search.Mode, found: Array, start: int) -> int:
        return search.search_all(points, self._frame, self._units, mode, found)

    def _mode(self, masked: bool, ranked: bool) -> search.Mode:
        absolute, greatest = self.metric.name in ("cityblock", "chebyshev"), self.metric.name == "chebyshev"
        return search.Mode(absolute or None, greatest or None, masked or None, ranked or None)

    def _as_points(self, values: Array) -> Array:
        if self.metric.name != "cosine":
            return values
        points = np.empty(values.shape)
        search.to_sphere(values, self.metric.weights, points)
        return points

    @cached_property
    def _points(self) -> Array:
        points = self._as_points(self.codebook)
        # A zero unit has no place on the sphere. With every unit at one point, `settle` decides all rows.
        return np.zeros_like(points) if self.metric.name == "cosine" and np.isinf(points).any() else points

    @cached_property
    def _frame(self) -> Array:
        frame = np.empty((2, self.codebook.shape[1]))
        search.find_frame(self._points, self.metric.factors, frame)
        return frame

    @cached_property
    def _units(self) -> Array:
        order = np.arange(-(-len(self.codebook) // 4) * 4)
        order[len(self.codebook) :] = -1
        return self._in_frame(order)

    def _in_frame(self, order: Array) -> Array:
        units = np.empty((len(order), self.codebook.shape[1]), np.float32)
        search.to_frame(self._points, order, self._frame, units)
        return units

    @cached_property
    def _packed(self) -> Array:
        return nearest.pack(self.codebook)


def _by_winner(winners: Array, amounts: Array, units: int) -> Array:
    totals = np.zeros(units)
    tally.add_by_winner(winners, amounts, totals)
    return totals


def _sums(
    values: Array, weights: Array, winners: Array, units: int, has_gaps: bool
) -> tuple[Array, Array | None]:
    features = values.shape[1]
    sums = np.zeros((units, tally.padded(features)))
    observed = np.zeros(sums.shape) if has_gaps else None
    tally.add_rows(values, weights, winners, sums, observed)
    return sums[:, :features], None if observed is None else observed[:, :features]
