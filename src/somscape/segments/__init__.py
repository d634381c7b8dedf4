"""From a table to explained segments."""

from somscape.segments.findings import (
    Fact,
    Histogram,
    Outcome,
    Partition,
    Reading,
    RowSample,
    Rule,
    Segment,
    Unusual,
)
from somscape.segments.grouping import group_units

__all__ = [
    "Fact",
    "Histogram",
    "Outcome",
    "Partition",
    "Reading",
    "RowSample",
    "Rule",
    "Segment",
    "Unusual",
    "group_units",
]
