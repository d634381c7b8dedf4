"""A codebook made ready for searching, and the pass over one block."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from somscape.arrays import Array
from somscape.engines.metric import Metric
from somscape.engines.screens import Balls, Screen, Shortcut
from somscape.engines.sources import LARGEST_VALUE, Block
from somscape.engines.totals import Totals, Want, add_up
from somscape.kernels import frames, nearest, search, tally
from somscape.kernels.lanes import HAS_SHORT_PRODUCTS
from somscape.kernels.tile import GROUP, TILE

LEAST_TUNED_WORK = 2**24  # Multiply-adds in a block that outweigh setting up int16 or the balls
LEAST_GROUPED_UNITS = 32 * GROUP
PROBES = 64
LEAST_SHORT_FEATURES = 6


class Found(NamedTuple):
    """The int32 winners of a block (-1 for a row with no values), their runners-up, and whether it has gaps."""

    winners: Array
    runners_up: Array
    has_gaps: bool


class UnmeasurableRow(ValueError):
    """A row's distance to every unit is infinite."""


class Search:
    """The exact search of a float64 codebook. A model with a search of its own overrides `find`.

    Parameters
    ----------
    codebook : ndarray of shape (units, features)
    metric : Metric, optional
    order : ndarray of shape (units,), optional
        The units, such that each `GROUP` of them lie close together. It can only make the search quicker.
    shortcut : Shortcut, optional
        With a home for each row of the source. The search is then not exact: it looks only round there.
    """

    def __init__(
        self,
        codebook: Array,
        metric: Metric | None = None,
        order: Array | None = None,
        shortcut: Shortcut | None = None,
    ) -> None:
        self.codebook = np.require(codebook, np.float64, ["C", "W"])
        self.metric = metric or Metric.euclidean(codebook.shape[1])
        if order is not None and len(order) != len(codebook):
            raise ValueError(f"The codebook has {len(codebook)} units, but the lattice has {len(order)}.")
        self.order = order
        self.shortcut = shortcut
        may_use_shorts = HAS_SHORT_PRODUCTS and shortcut is None and codebook.shape[1] >= LEAST_SHORT_FEATURES
        self._shorts_pay: bool | None = None if may_use_shorts else False
        self._grouped = order is not None and len(order) >= LEAST_GROUPED_UNITS
        self._screens: dict[bool, Screen] = {}

    @property
    def least_block_rows(self) -> int:
        """The fewest rows that are worth a block's own sums, and that sort into tiles of rows that are alike."""
        return min(12 * len(self.codebook), 2**15)

    def find(self, values: Array, ranked: bool = False, start: int = 0) -> Found:
        """The winners of the rows that begin at row `start` of their source; the runners-up too if `ranked`."""
        found = np.empty((2, len(values)), np.int32)
        rows = np.arange(len(values))
        points = self._as_points(values)
        has_gaps = False
        near = self.shortcut and self.shortcut._replace(
            homes=self.shortcut.homes[start : start + len(values)]
        )
        large = len(values) * self.codebook.size >= LEAST_TUNED_WORK
        for short in (True, False) if large and not ranked and self._shorts_will_pay(points) else (False,):
            screen = self._screens.get(short) or self._new_screen(points, short, large)
            doubtful = screen.run(points, rows, has_gaps, ranked, found, near)
            if doubtful == search.HAS_GAPS:
                has_gaps = True
                doubtful = screen.run(points, rows, True, ranked, found, near)
            if not doubtful:
                return Found(found[0], found[1], has_gaps)
            rows = np.flatnonzero(found[0] == search.DOUBTFUL)
        return Found(found[0], found[1], self.settle(values, found) or has_gaps)

    def settle(self, values: Array, found: Array) -> bool:
        """Decide in float64 the rows that `found` marks as doubtful, and say whether they have gaps."""
        rows = np.flatnonzero(found[0] == search.DOUBTFUL)
        doubtful = values[rows].astype(np.float64)
        settled = np.empty((2, len(rows)), np.int32)
        search.settle(
            doubtful, self._packed, len(self.codebook), self.metric.weights, self.metric.code, settled
        )
        if settled[0].min() == search.DOUBTFUL or (abs(doubtful) > LARGEST_VALUE).any():
            raise UnmeasurableRow("A row holds an infinite value.")
        found[:, rows] = settled
        return bool(np.isnan(doubtful).any())

    def total(self, block: Block, want: Want, start: int = 0) -> Totals:
        """The pass over one block."""
        values = block.values.view()
        units = len(self.codebook)
        values.flags.writeable = False  # Numba compiles once more for each of read-only and writable.
        winners, runners_up, has_gaps = self.find(values, want.pairs, start)
        weights = np.ones(len(values)) if block.weights is None else np.array(block.weights, np.float64)
        measured = want.errors or want.distances
        distances = self.metric.distances(values, self.codebook, winners) if measured else None
        totals = add_up(winners, runners_up, distances, weights, units, want)
        if want.sums:
            totals.sums, observed = _sums(values, weights, winners, units, has_gaps)
            totals.observed = totals.observed if observed is None else observed
        return totals

    def _shorts_will_pay(self, rows: Array) -> bool:
        """Try int16 on one tile: it is twice as quick, but each row that it leaves in doubt is searched again."""
        if self._shorts_pay is None:
            screen = self._new_screen(rows, True, True)
            probes = np.arange(0, len(rows), 1 + len(rows) // TILE)
            found = np.empty((2, len(rows)), np.int32)
            masked = bool(np.isnan(rows[probes].min()))
            self._shorts_pay = screen.run(rows, probes, masked, False, found, None) < 0.35 * len(probes)
        return self._shorts_pay

    def _new_screen(self, rows: Array, short: bool, large: bool) -> Screen:
        """A screen tuned to whichever rows come first. That sways the time taken, never the winners."""
        metric = self.metric._replace(name="euclidean") if self.metric.name == "cosine" else self.metric
        points = self._points
        probes = rows[:: 1 + len(rows) // PROBES].astype(np.float64)
        order = np.arange(len(points)) if self.order is None else self.order
        balls = None
        if self._screens:
            balls = (self._screens.get(True) or self._screens[False]).balls
        elif self._grouped and large and self.shortcut is None and len(rows) >= min(4 * len(points), 4096):
            balls = Balls(points, order, metric)
            balls = balls if balls.rule_out_enough(probes[::4]) else None
        frame = (
            frames.short_frame(points, probes, metric.factors)
            if short
            else frames.float_frame(points, metric.factors)
        )
        self._screens[short] = screen = Screen(points, order, balls, metric, frame, short)
        return screen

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
    def _packed(self) -> Array:
        return nearest.pack(self.codebook)


def _sums(
    values: Array, weights: Array, winners: Array, units: int, has_gaps: bool
) -> tuple[Array, Array | None]:
    features = values.shape[1]
    sums = np.zeros((units, tally.padded(features)))
    observed = np.zeros(sums.shape) if has_gaps else None
    tally.add_rows(values, weights, winners, sums, observed)
    return sums[:, :features], None if observed is None else observed[:, :features]
