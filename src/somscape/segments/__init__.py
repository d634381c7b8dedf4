"""From a table to explained segments."""

from somscape.segments.demo import penguins
from somscape.segments.findings import (
    ColumnReport,
    Fact,
    Histogram,
    Outcome,
    Partition,
    RowSample,
    Rule,
    Segment,
    Unusual,
)
from somscape.segments.partition.grouping import group_units
from somscape.segments.reasons import Reasons
from somscape.segments.segmenter import Segmenter
from somscape.segments.validate.matching import Matching
from somscape.segments.validate.outliers import OutlierScorer
from somscape.segments.validate.scoring import Assigned, Drift, Scored

__all__ = [
    "Assigned",
    "ColumnReport",
    "Drift",
    "Fact",
    "Histogram",
    "Matching",
    "Outcome",
    "OutlierScorer",
    "Partition",
    "Reasons",
    "RowSample",
    "Rule",
    "Scored",
    "Segment",
    "Segmenter",
    "Unusual",
    "group_units",
    "penguins",
]
