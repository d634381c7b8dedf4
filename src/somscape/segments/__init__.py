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

__all__ = ["Fact", "Histogram", "Outcome", "Partition", "Reading", "RowSample", "Rule", "Segment", "Unusual"]
