"""From a table to explained segments."""

from somscape.segments.demo import penguins
from somscape.segments.distances import Yardstick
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
from somscape.segments.scoring import Drift, Scored
from somscape.segments.segmenter import Segmenter

__all__ = [
    "Drift",
    "Fact",
    "Histogram",
    "Outcome",
    "Partition",
    "Reading",
    "RowSample",
    "Rule",
    "Scored",
    "Segment",
    "Segmenter",
    "Unusual",
    "Yardstick",
    "group_units",
    "penguins",
]
