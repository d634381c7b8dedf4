"""From the segment of each unit to a `Partition` that a person can read."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from somscape.arrays import Array
from somscape.segments import profiles
from somscape.segments.facts import Mark, find_marks, name_segments
from somscape.segments.findings import Partition, Segment
from somscape.segments.histograms import Binned
from somscape.segments.kmeans import group_means
from somscape.segments.rules import RuleFinder
from somscape.segments.sample import Sample
from somscape.segments.trust import Trust, explained
from somscape.tables import guesses
from somscape.tables.wording import quote

TELLING_COLUMNS = 12
TYPICAL_ROWS = 3


@dataclass
class Explainer:
    """Explains partitions of one map, from its histograms and a sample of the rows."""

    columns: Sequence[Binned]
    sample: Sample
    trust: Trust
    _rules: RuleFinder = field(default_factory=RuleFinder)

    def explain(self, units: Array, natural: bool) -> Partition:
        """Explain the partition in which unit `i` belongs to segment ``units[i]``."""
        counts = [profiles.by_segment(binned.histogram.counts, units) for binned in self.columns]
        significance = np.column_stack([profiles.significance(column) for column in counts])
        sizes, labels = counts[0].sum(axis=1), units[self.sample.units]
        telling = [self._telling(row) for row in significance]
        marks = [
            find_marks([self.columns[c] for c in columns], [counts[c] for c in columns], number)
            for number, columns in enumerate(telling)
        ]
        names = name_segments(marks, sizes)
        agreement, overlaps = self.trust.steadiness(labels, len(sizes))
        outcomes = profiles.outcomes([binned.histogram for binned in self.columns], units)
        typical = self._typical(labels, len(sizes))
        segments = [
            Segment(
                number=number,
                name=names[number],
                size=int(size),
                share=float(size / sizes.sum()),
                facts=[mark.fact for mark in marks[number]],
                rule=self._rules.find([self.columns[c] for c in telling[number]], labels == number),
                steadiness=float(overlaps[number]),
                significance=significance[number],
                outcomes=outcomes[number],
                typical=typical[number],
                warnings=_warnings(marks[number]),
            )
            for number, size in enumerate(sizes)
        ]
        variance = explained(self.sample.rows, labels), self.trust.explained_by_chance[len(sizes)]
        return Partition(units, segments, natural, sizes @ significance / sizes.sum(), *variance, agreement)

    def _telling(self, significance: Array) -> list[int]:
        """The input columns in which a segment differs most from the rest."""
        ranked = np.argsort(-significance, kind="stable").tolist()
        return [column for column in ranked if self.columns[column].histogram.role == "input"][
            :TELLING_COLUMNS
        ]

    def _typical(self, labels: Array, n_segments: int) -> list[list[int]]:
        """The rows nearest to each segment's mean, complete ones first."""
        rows = self.sample.rows
        centers = group_means(rows, np.ones(len(rows)), labels, n_segments)[0]
        squared = self.sample.norms - 2 * (rows @ centers.T)[np.arange(len(rows)), labels]
        squared[self.sample.has_gaps] += np.ptp(squared)
        members = [np.flatnonzero(labels == number) for number in range(n_segments)]
        return [self.sample.index[own[squared[own].argsort()[:TYPICAL_ROWS]]].tolist() for own in members]


def _warnings(marks: Sequence[Mark]) -> list[str]:
    """Doubts about a segment whose strongest facts say nothing about the things that the rows describe."""
    differences = [mark.fact.here - mark.fact.overall for mark in marks]
    leading = [mark for mark, gap in zip(marks, differences, strict=True) if gap >= 0.7 * differences[0]]
    names = ", ".join(quote(mark.fact.column) for mark in leading[:3])
    if leading and all(mark.condition.is_missing for mark in leading):
        return [f"It is marked only by missing values, in {names}."]
    if leading and all(_is_identifier(mark.condition.binned) for mark in leading):
        return [f"It is marked only by what looks like an identifier, {names}. Consider leaving that out."]
    return []


def _is_identifier(binned: Binned) -> bool:
    column, filled = binned.column, binned.histogram.counts[:, :-1].sum()
    if guesses.named_as_identifier(column.name):
        return True
    if column.has_levels:
        return guesses.names_rows(np.array(column.counts))
    return bool(
        column.whole and (column.high or 0) - (column.low or 0) + 1 == filled == (column.distinct or filled)
    )
