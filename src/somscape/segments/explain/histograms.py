"""Counting every column of a table by unit, a block of rows at a time."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from somscape.arrays import Array
from somscape.engines.threads import in_order
from somscape.kernels.histogram import count_numbers
from somscape.segments.explain import bins
from somscape.segments.findings import Histogram
from somscape.segments.sample import Sample
from somscape.tables import Column, Table

MOST_LEVELS = 30
MOST_ORDERED = 64
RARE = "(rarer values)"


class Binned(NamedTuple):
    """A column with its histogram, and the bin of each row of the sample."""

    column: Column
    histogram: Histogram
    sample: Array


def count_columns(
    table: Table, roles: Mapping[str, str], winners: Array, n_units: int, sample: Sample
) -> list[Binned]:
    """Make the histogram of each column that `roles` names."""

    def count(name: str) -> Binned:
        column = table.column(name)
        counter = _count_levels if column.kind in ("category", "ordered") else _count_numbers
        return counter(table, column, roles[name], winners, n_units, table.values(name, sample.index))

    return list(in_order(count, list(roles)))


def _count_levels(
    table: Table, column: Column, role: str, winners: Array, n_units: int, codes: Array
) -> Binned:
    is_ordered = column.kind == "ordered" and len(column.levels) <= MOST_ORDERED
    kept = np.arange(len(column.levels)) if is_ordered else _commonest(column)
    names = [column.level_labels[level] for level in kept] + [RARE] * (len(kept) < len(column.levels))
    width = len(names) + 1
    bin_of = np.full(len(column.levels) + 2, len(kept))
    bin_of[kept], bin_of[-2:] = np.arange(len(kept)), width - 1  # The codes of missing cells are negative.
    counts = np.zeros((n_units + 1) * width, np.int64)
    for span in table.spans():
        cells = (winners[span] + 1) * width + bin_of[table.values(column.name, span)]
        counts += np.bincount(cells, minlength=len(counts))
    values = [column.levels[level] for level in kept]
    kind = "ordered" if is_ordered else "category"
    histogram = Histogram(
        column.name, column.label, kind, role, names, values, None, counts.reshape(-1, width)[1:]
    )
    return Binned(column, histogram, bin_of[codes].astype(np.uint8))


def _commonest(column: Column) -> Array:
    """The commonest levels, in the column's own order."""
    return np.sort(np.argsort(-np.array(column.counts), kind="stable")[:MOST_LEVELS])


def _count_numbers(
    table: Table, column: Column, role: str, winners: Array, n_units: int, sample: Array
) -> Binned:
    scale = bins.DAY if column.kind == "date" else 1
    filled = sample[~np.isnan(sample)] if not np.isnan(sample).all() else np.array([column.low or 0.0])
    edges, names, values = _number_bins(column, filled)
    inner = edges[1:-1] * scale
    center = float(np.median(filled))
    counts = np.zeros((n_units, len(names) + 1), np.int64)
    sums = np.zeros(n_units)
    squares = np.zeros(n_units)
    for span in table.spans():
        # Copies have one type whatever the table holds, so the kernel is compiled once.
        units = winners[span].astype(np.int32)
        cells = np.array(table.values(column.name, span), np.float64)
        count_numbers(units, cells, inner, center, counts, sums, squares)
    moments = (sums / scale, squares / scale**2, center / scale)
    histogram = Histogram(
        column.name, column.label, column.kind, role, names, values, edges, counts, *moments
    )
    places = np.where(np.isnan(sample), len(names), np.searchsorted(inner, sample, "right"))
    return Binned(column, histogram, places.astype(np.uint8))


def _number_bins(column: Column, sample: Array) -> tuple[Array, list[str], list[str]]:
    """Edges, names, and the one value in each bin if the column has few."""
    low = column.low or 0.0
    high = column.high or 0.0
    if column.kind == "date":
        return *bins.periods(sample, low, high), []
    edges = bins.number_edges(sample, low, high, column.whole)
    if column.distinct == len(edges) - 1 == len(np.union1d(sample, edges[:-1])):
        return edges, [bins.show(value) for value in edges[:-1]], [f"{value:.15g}" for value in edges[:-1]]
    return edges, bins.number_names(edges, column.whole), []
