"""A codebook in low precision, and the ways to search only some of its units."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from somscape.arrays import Array
from somscape.engines.metric import Metric
from somscape.kernels import frames, search, shorts
from somscape.kernels.tile import GROUP, TILE, Mode

NO_HOMES = np.empty(0, np.int32)
NO_BALLS = np.empty((0, 1), np.float32), np.empty(0)
MOST_HOMES = 256
MOST_IN_REACH = 0.32  # If a row reaches more of the groups than this, a tile of rows reaches nearly all.


class Shortcut(NamedTuple):
    """Where to look: a group for each row, and for each group a list of itself and those round it."""

    homes: Array
    nearby: Array


class Balls:
    """A center and a radius for each `GROUP` of units in `order`. No unit is nearer to a row than its ball is."""

    def __init__(self, points: Array, order: Array, metric: Metric) -> None:
        self.metric = metric
        self.centers = frames.group_means(points, order, GROUP)
        groups = np.empty(len(order), np.int32)
        groups[order] = np.arange(len(order)) // GROUP
        distances = metric.distances(points, self.centers, groups)[order]
        self.radii = np.maximum.reduceat(distances, np.arange(0, len(order), GROUP))

    def rule_out_enough(self, rows: Array) -> bool:
        """Guess from a few rows whether sorting and testing will cost less than they save."""
        count = len(self.centers)
        pairs = rows.repeat(count, 0), self.centers, np.tile(np.arange(count, dtype=np.int32), len(rows))
        distances = self.metric.distances(*pairs).reshape(-1, count)
        return bool((distances < distances.min(1, keepdims=True) + self.radii).mean() < MOST_IN_REACH)


class Screen:
    """The units in a frame, in the given order, as float32 or, if `short`, as int16."""

    def __init__(
        self, points: Array, order: Array, balls: Balls | None, metric: Metric, frame: Array, short: bool
    ) -> None:
        self.balls = balls
        self.metric = metric
        self.frame = frame
        self.short = short
        self.units, self.names = self._in_frame(points, order)

    def run(
        self, values: Array, rows: Array, masked: bool, ranked: bool, found: Array, near: Shortcut | None
    ) -> int:
        """Screen ``values[rows]``, as `search.screen` does."""
        absolute = self.metric.name != "euclidean"
        greatest = self.metric.name == "chebyshev"
        mode = Mode(absolute or None, greatest or None, self.short or None, masked or None, ranked or None)
        route = _everywhere(self.units)
        count = len(self.units) // GROUP
        if near is not None:
            route = search.Route(*near, *NO_BALLS)
        elif self.balls is not None and len(rows) > 2 * TILE:
            guesses = np.empty_like(found)
            (centers, groups) = self._homes
            first = _everywhere(centers), mode._replace(ranked=None), guesses
            if search.screen(values, rows, self.frame, centers, groups, *first) == search.HAS_GAPS:
                return search.HAS_GAPS
            route = search.Route(guesses[1], np.arange(count, dtype=np.int32).reshape(-1, 1), *self._balls)
        if len(route.homes):
            rows = search.sort_by_home(rows, route.homes, count)
        return search.screen(values, rows, self.frame, self.units, self.names, route, mode, found)

    @cached_property
    def _balls(self) -> tuple[Array, Array]:
        assert self.balls is not None
        centers, _ = self._in_frame(self.balls.centers, np.arange(len(self.balls.centers)))
        return centers, self.balls.radii * (self.frame[1] / self.metric.factors).max() * 1.0001

    @cached_property
    def _homes(self) -> tuple[Array, Array]:
        """The centers that rows are sorted by, and their groups."""
        assert self.balls is not None
        count = len(self.balls.centers)
        return self._in_frame(self.balls.centers, np.arange(0, count, -(-count // MOST_HOMES)))

    def _in_frame(self, points: Array, order: Array) -> tuple[Array, Array]:
        """Whole groups of slots, and the point in each. Should a slot that only pads win, the row is doubtful."""
        names = np.full(-(-len(order) // GROUP) * GROUP, search.DOUBTFUL, np.int32)
        names[: len(order)] = order
        features = points.shape[1]
        if self.short:
            units = np.zeros((len(names), features + features % 2), np.int16)
            far = float(shorts.LARGEST)
        else:
            units = np.empty((len(names), features), np.float32)
            far = np.inf
        frames.to_frame(points, names, self.frame, far, units)
        return units.view(np.float32), names


def _everywhere(units: Array) -> search.Route:
    return search.Route(NO_HOMES, np.arange(len(units) // GROUP, dtype=np.int32).reshape(1, -1), *NO_BALLS)
