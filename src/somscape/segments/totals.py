"""Each segment's part of a column's total, such as revenue."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from somscape.arrays import Array
from somscape.segments.explain.profiles import by_segment
from somscape.segments.findings import Histogram, Partition
from somscape.tables import Table
from somscape.wording import quote


def check_totals(names: Sequence[str], table: Table, profiled: Mapping[str, str]) -> None:
    """Refuse a total of a column that is no number, or is left out."""
    for name in names:
        if (kind := table.column(name).kind) != "number":
            raise ValueError(f"{quote(name)} has no total: its kind is {kind}. For numbers, add --numeric.")
        if name not in profiled:
            raise ValueError(f"There is no total of {quote(name)}, which is left out. Add --describe for it.")


def sums(histogram: Histogram, units: Array) -> Array:
    """The sum of a number over the rows of each segment."""
    assert histogram.sums is not None
    return by_segment(histogram.sums + histogram.center * histogram.counts[:, :-1].sum(axis=1), units)


def with_totals(partition: Partition, histograms: Sequence[Histogram], names: Sequence[str]) -> Partition:
    """The partition with each segment's share of the totals of these columns."""
    parts = {each.name: sums(each, partition.units) for each in histograms if each.name in names}
    shares = {name: parts[name] / (parts[name].sum() or np.nan) for name in names}
    segments = [
        replace(segment, totals={name: float(share[segment.number]) for name, share in shares.items()})
        for segment in partition.segments
    ]
    top = partition.top and with_totals(partition.top, histograms, names)
    return replace(partition, segments=segments, top=top)
