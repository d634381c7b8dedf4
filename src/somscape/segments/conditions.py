"""Conditions on one column: finding the best, and saying it in words and in SQL."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from somscape.arrays import Array
from somscape.segments.bins import DAY, show
from somscape.segments.histograms import Binned

MOST_LISTED = 4
NUMBER = re.compile(r"[-+]?[0-9]*\.?[0-9]+(e[-+]?[0-9]+)?")
VAGUE = {
    "true",
    "false",
    "none",
    "other",
    "unknown",
    "unset",
    "medium",
    "high",
    "good",
    "normal",
    "small",
    "large",
}


class Condition(NamedTuple):
    """The rows of a column that fall in the bins of `mask`, whose last entry stands for missing cells."""

    binned: Binned
    mask: Array

    @property
    def is_missing(self) -> bool:
        return not self.mask[:-1].any()

    @property
    def is_list(self) -> bool:
        """Whether it allows several things that are no single range."""
        return bool(self.mask.sum() > 1 and (self.mask[-1] or self.binned.histogram.kind == "category"))

    def text(self) -> str:
        """The condition in words: "age under 30", "collision = parked vehicle"."""
        histogram = self.binned.histogram
        if self.is_missing or self.mask[:-1].all():
            return f"{histogram.label} is {'missing' if self.is_missing else 'filled'}"
        if histogram.kind != "category":
            return f"{histogram.label} {self._range_text()}{' or missing' if self.mask[-1] else ''}"
        names = np.array([*histogram.bins, "missing"])
        others = ~self.mask & histogram.counts.any(axis=0)
        if 0 < others.sum() < self.mask.sum():
            return f"{histogram.label} is {'neither' if others.sum() > 1 else 'not'} {' nor '.join(names[others])}"
        return f"{histogram.label} = {' or '.join(names[self.mask])}"

    def phrase(self) -> str:
        """The condition in as few words as make sense in a name: "low age", "parked vehicle"."""
        histogram, chosen = self.binned.histogram, np.flatnonzero(self.mask)
        if self.is_missing:
            return f"{histogram.label} missing"
        first = histogram.bins[chosen[0]]
        if histogram.kind == "category" or (len(chosen) == 1 and histogram.kind == "ordered"):
            speaks = len(chosen) == 1 and sum(map(str.isalpha, first)) > 3 and first.lower() not in VAGUE
            return first if speaks and chosen[0] < len(histogram.values) else self.text()
        if (
            histogram.kind == "date"
            or self.mask[-1]
            or self.mask[:-1].all()
            or (len(chosen) == 1 and histogram.values)
        ):
            return self.text()
        return f"{'low' if self.mask[0] else 'high' if self.mask[-2] else 'middling'} {histogram.label}"

    def sql(self) -> str:
        """The condition in standard SQL. Cells that hold a code for "missing" count as NULL."""
        name, codes = _quoted(self.binned.column.name, '"'), ", ".join(self._missing_literals())
        missing = f"{name} IS NULL OR {name} IN ({codes})" if codes else f"{name} IS NULL"
        if self.is_missing:
            return f"({missing})" if codes else missing
        test = self._levels_sql(name) if self.binned.histogram.edges is None else self._range_sql(name)
        if self.mask[-1]:
            return f"({test} OR {missing})"
        return f"{test} AND {name} NOT IN ({codes})" if codes and not test.startswith(f"{name} IN") else test

    def _missing_literals(self) -> list[str]:
        column = self.binned.column
        if column.kind == "number" or column.numeric_levels:
            return [code for code in column.missing_codes if NUMBER.fullmatch(code)]
        return [_quoted(code) for code in column.missing_codes]

    def _ends(self) -> tuple[int, int]:
        chosen = np.flatnonzero(self.mask[:-1])
        return int(chosen[0]), int(chosen[-1])

    def _range_text(self) -> str:
        histogram, (first, last) = self.binned.histogram, self._ends()
        if histogram.values:
            low, high = histogram.bins[first], histogram.bins[last]
        elif histogram.kind == "date":
            low, high = self._edge(first), self._edge(last + 1)
            return (
                f"before {high}" if self.mask[0] else f"from {low}" if self.mask[-2] else f"{low} to {high}"
            )
        else:
            assert histogram.edges is not None
            whole = self.binned.column.whole
            top = histogram.edges[last + 1]
            if self.mask[0] and (not whole or (top % 10 == 0 and top >= 10)):
                return f"under {show(top)}"
            low, high = show(histogram.edges[first]), show(top - whole)
        if low == high and (histogram.values or not self.mask[-2]):
            return f"= {low}"
        return f"up to {high}" if self.mask[0] else f"{low} or more" if self.mask[-2] else f"{low} to {high}"

    def _edge(self, index: int) -> str:
        edges = self.binned.histogram.edges
        assert edges is not None
        if self.binned.histogram.kind == "date":
            return (
                str(np.datetime64(round(edges[index] * DAY), "s")).replace("T", " ").removesuffix(" 00:00:00")
            )
        return repr(float(edges[index])).removesuffix(".0")

    def _range_sql(self, name: str) -> str:
        first, last = self._ends()
        literal = _quoted if self.binned.histogram.kind == "date" else str
        tests = [] if self.mask[0] else [f"{name} >= {literal(self._edge(first))}"]
        tests += [] if self.mask[-2] else [f"{name} < {literal(self._edge(last + 1))}"]
        return " AND ".join(tests) or f"{name} IS NOT NULL"

    def _levels_sql(self, name: str) -> str:
        values = self.binned.histogram.values
        listed = self.mask[: len(values)]
        has_rare = len(values) < len(self.binned.histogram.bins)
        negate = self.mask[-2] if has_rare else 2 * listed.sum() > len(values)
        as_numbers = self.binned.column.numeric_levels and all(map(NUMBER.fullmatch, values))
        literal = str if as_numbers else _quoted
        items = [literal(values[index]) for index in np.flatnonzero(listed != negate)]
        return (
            f"{name} {'NOT IN' if negate else 'IN'} ({', '.join(items)})" if items else f"{name} IS NOT NULL"
        )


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
        chosen, rank = merits.argmax(axis=1)[:, None], order.argsort()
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


def _quoted(text: str, mark: str = "'") -> str:
    return mark + text.replace(mark, mark * 2) + mark
