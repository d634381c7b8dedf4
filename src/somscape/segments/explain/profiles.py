"""Each segment's columns against the whole table's."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import stdtrit

from somscape.arrays import Array
from somscape.segments.findings import Histogram, Outcome, Partition

Z95 = 1.959964
MOST_OUTCOME_LEVELS = 8
STACKED_ROWS = 4_000  # Units times columns: so many histograms stay in the processor's cache.


class Estimate(NamedTuple):
    """A mean (`level` is None) or a share for each segment, with 95% intervals, among the filled cells."""

    level: str | None
    value: Array
    low: Array
    high: Array
    overall: float


def by_segment(values: Array, units: Array) -> Array:
    """Add up values of shape (units,) or (..., units, bins) for each segment. `units` gives each unit's segment."""
    return np.asarray(np.eye(units.max() + 1)[units].T @ values.astype(float, copy=False))


def significance(counts: Array) -> Array:
    """From 0 to 100: how much of each segment's histogram differs from the rest's, beyond chance.

    `counts` has shape (..., segments, bins). The measure is the total variation distance, scaled so that its
    expected value for a random set of rows is 0.
    """
    total = counts.sum(axis=-2, keepdims=True)
    rest = total - counts
    overall = total / total.sum(axis=-1, keepdims=True)
    size, rest_size = (np.maximum(part.sum(axis=-1), 1) for part in (counts, rest))
    distance = abs(counts / size[..., None] - rest / rest_size[..., None]).sum(axis=-1) / 2
    chance = np.sqrt(overall * (1 - overall) / (2 * np.pi)).sum(axis=-1) * np.sqrt(1 / size + 1 / rest_size)
    beyond = np.maximum(distance - chance, 0) / np.maximum(1 - chance, 1e-9)
    return np.asarray(100 * beyond * rest.any(axis=-1))


def significances(histograms: Sequence[Histogram], units: Array) -> Array:
    """The `significance` of every column, of shape (segments, columns), worked out for many columns at once."""
    step = max(1, STACKED_ROWS // len(units))
    parts = []
    for start in range(0, len(histograms), step):
        tables = [histogram.counts for histogram in histograms[start : start + step]]
        stack = np.zeros((len(tables), len(units), max(table.shape[1] for table in tables)))
        for padded, table in zip(stack, tables, strict=True):
            padded[:, : table.shape[1]] = table
        parts.append(significance(by_segment(stack, units)))
    return np.concatenate(parts).T


def outcomes(histograms: Sequence[Histogram], units: Array) -> list[list[Outcome]]:
    """For each segment, its estimates for the columns that were named as outcomes."""
    found: list[list[Outcome]] = [[] for _ in range(units.max() + 1)]
    for histogram in (
        histogram for histogram in histograms if histogram.role == "outcome" and histogram.kind != "date"
    ):
        estimates = list(_estimates(histogram, units))
        least = sorted((estimate.overall for estimate in estimates), reverse=True)[:MOST_OUTCOME_LEVELS]
        for level, *by_number, overall in (e for e in estimates if e.level is None or e.overall in least):
            for kept, (value, low, high) in zip(found, np.transpose(by_number).tolist(), strict=True):
                kept.append(Outcome(histogram.name, level, value, low, high, overall))
    return found


def profile_table(histograms: Sequence[Histogram], partition: Partition) -> pl.DataFrame:
    """One row for each segment and each number's mean, level's share, period's share and share missing."""
    rows = []
    for index, histogram in enumerate(histograms):
        estimates = [
            ("mean" if e.level is None else "share", e) for e in _estimates(histogram, partition.units)
        ]
        counts = by_segment(histogram.counts, partition.units)
        if counts[:, -1].any():
            estimates.append(
                (
                    "missing",
                    _share(None, counts[:, -1], counts.sum(axis=1), _worth(histogram, partition.units)),
                )
            )
        for segment in partition.segments:
            start = (segment.number, segment.name, histogram.name, histogram.label, histogram.role)
            for statistic, (level, *by_number, overall) in estimates:
                value, low, high = (float(part[segment.number]) for part in by_number)
                rows.append(
                    (*start, statistic, level, value, overall, low, high, segment.significance[index])
                )
    texts = dict.fromkeys(("segment_name", "column", "label", "role", "statistic", "level"), pl.String)
    numbers = dict.fromkeys(("here", "overall", "low", "high", "significance"), pl.Float64)
    table = pl.DataFrame(rows, {"segment": pl.Int64, **texts, **numbers}, orient="row")
    return (
        table.fill_nan(None)
        .with_columns(pl.col("significance").round(1))
        .sort("segment", maintain_order=True)
    )


def _estimates(histogram: Histogram, units: Array) -> Iterator[Estimate]:
    histogram = histogram.held_out or histogram
    counts = by_segment(histogram.counts[:, :-1], units)
    if histogram.kind == "number":
        yield _mean(histogram, units, counts.sum(axis=1))
    else:
        for name, level in zip(histogram.bins, counts.T, strict=True):
            yield _share(name, level, counts.sum(axis=1), _worth(histogram, units))


def _worth(histogram: Histogram, units: Array) -> Array:
    """What a counted row is worth as evidence in each segment: 1, unless the rows have weights (Kish, 1965)."""
    if histogram.squared_weights is None:
        return np.ones(units.max() + 1)
    squares = by_segment(histogram.squared_weights, units)
    return np.asarray(by_segment(histogram.counts.sum(axis=1), units) / np.maximum(squares, 1e-300))


@np.errstate(all="ignore")
def _mean(histogram: Histogram, units: Array, size: Array) -> Estimate:
    assert histogram.sums is not None and histogram.squares is not None
    sums = by_segment(histogram.sums, units)
    squares = by_segment(histogram.squares, units)
    freedom = size * _worth(histogram, units) - 1
    variance = np.maximum(squares - sums**2 / size, 0) / size
    mean = histogram.center + sums / size
    margin = stdtrit(freedom, 0.975) * np.sqrt(variance / freedom)
    return Estimate(
        None, mean, mean - margin, mean + margin, float(histogram.center + sums.sum() / size.sum())
    )


@np.errstate(invalid="ignore", divide="ignore")
def _share(level: str | None, count: Array, size: Array, worth: Array) -> Estimate:
    """Wilson's interval."""
    overall = float(count.sum() / size.sum())
    share = count / size
    count = count * worth
    size = size * worth
    middle = (count + Z95**2 / 2) / (size + Z95**2)
    margin = Z95 * np.sqrt(np.maximum(count * (size - count), 0) / size + Z95**2 / 4) / (size + Z95**2)
    low = np.clip(middle - margin, 0, share)
    high = np.clip(middle + margin, share, 1)
    return Estimate(level, share, low, high, overall)
