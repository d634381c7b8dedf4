"""Searching all short conditions on several columns at once."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from somscape.arrays import Array
from somscape.segments.explain.conditions import Condition
from somscape.segments.explain.histograms import Binned

MOST_LISTED = 4


class Candidates:
    """Every short condition on some columns: a range of a number's bins, or a few levels, or all but a few."""

    def __init__(self, columns: Sequence[Binned]) -> None:
        self.columns = columns
        self.sizes = np.array([len(binned.histogram.bins) for binned in columns])
        self.width = int(self.sizes.max()) + 1
        self._is_category = np.array([binned.histogram.kind == "category" for binned in columns])[:, None]
        self._start, self._stop = start, stop = _ranges(self.width)
        size = self.sizes[:, None]
        range_cost = 0.5 * ((start > 0) & (stop < size)) + ((start < size) & (stop > size))
        listed = np.minimum(stop - 1, size + 1 - stop)
        level_cost = np.where((start == 0) & (listed < MOST_LISTED), listed, np.inf)
        self._cost = np.where(stop <= size + 1, np.where(self._is_category, level_cost, range_cost), np.inf)

    def padded(self, counts: Sequence[Array]) -> Array:
        """Stack one array for each column, whose first axis is its bins, to shape (columns, width, ...)."""
        stacked = np.zeros((len(counts), self.width, *counts[0].shape[1:]), counts[0].dtype)
        for row, column in zip(stacked, counts, strict=True):
            row[: len(column)] = column
        return stacked

    def best(
        self,
        inside: Array,
        total: Array,
        price: Array,
        merit: Callable[[Array, Array], Array],
        penalty: float,
    ) -> tuple[Array, Array]:
        """For each column, the mask that does best and its merit, less `penalty` for each complication.

        `inside` and `total` count a segment's rows and all rows by bin, with shape (columns, width).
        `merit` is a function of those two counts under a condition. A level is worth having if more than
        `price` of its rows are inside.
        """
        places = np.arange(self.width)
        worth = np.where(places <= self.sizes[:, None], inside - price * total, -np.inf)
        order = np.where(self._is_category, np.argsort(-worth, kind="stable"), places)
        hits, passed = (self._in_ranges(np.take_along_axis(counts, order, 1)) for counts in (inside, total))
        merits = merit(hits, passed) - penalty * self._cost
        chosen = merits.argmax(axis=1)[:, None]
        rank = order.argsort()
        return (rank >= self._start[chosen]) & (rank < self._stop[chosen]), merits.max(axis=1)

    def condition(self, index: int, mask: Array) -> Condition:
        return Condition(self.columns[index], mask[: self.sizes[index] + 1] & self._can_occur(index))

    def _can_occur(self, index: int) -> Array:
        possible = np.ones(self.sizes[index] + 1, bool)
        possible[-1] = self.columns[index].histogram.counts[:, -1].any()
        return possible

    def _in_ranges(self, counts: Array) -> Array:
        running = np.zeros((len(counts), self.width + 1))
        np.cumsum(counts, axis=1, out=running[:, 1:])
        return np.asarray(running[:, self._stop] - running[:, self._start])


@cache
def _ranges(width: int) -> tuple[Array, ...]:
    return np.triu_indices(width + 1, 1)
