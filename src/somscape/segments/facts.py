"""The facts that mark each segment, and the names made from them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from somscape.arrays import Array
from somscape.segments.conditions import Candidates, Condition
from somscape.segments.findings import Fact
from somscape.segments.histograms import Binned

MOST_FACTS = 6
PENALTY = 0.12  # What each further level must add to the difference, as a share of the most it can be
LEAST_DIFFERENCE = 0.05
MOST_NAME_PARTS = 3
LONG_NAME = 48


class Mark(NamedTuple):
    """A fact with its condition, and the share of every segment's rows that meet it."""

    fact: Fact
    condition: Condition
    shares: Array


def find_marks(columns: Sequence[Binned], counts: Sequence[Array], segment: int) -> list[Mark]:
    """The best fact of each column, by the difference between its share here and overall.

    `counts` holds each column's histograms by segment, of shape (segments, bins + 1).
    """
    candidates = Candidates(columns)
    table = candidates.padded([by_segment.T for by_segment in counts])
    sizes = counts[0].sum(axis=1)
    size, rest = sizes[segment], max(sizes.sum() - sizes[segment], 1)
    masks, merits = candidates.best(
        table[:, :, segment],
        table.sum(axis=2),
        lambda here, all_: here / size - (all_ - here) / rest,
        PENALTY,
    )
    marks = []
    for index in np.flatnonzero(merits > LEAST_DIFFERENCE):
        condition, meeting = candidates.condition(index, masks[index]), table[index, masks[index]].sum(axis=0)
        shares = (float(meeting[segment] / size), float(meeting.sum() / sizes.sum()))
        fact = Fact(columns[index].histogram.name, condition.text(), condition.phrase(), *shares)
        marks.append(Mark(fact, condition, meeting / sizes))
    return sorted(marks, key=lambda mark: mark.fact.overall - mark.fact.here)[:MOST_FACTS]


def name_segments(marks: Sequence[Sequence[Mark]], sizes: Array) -> list[str]:
    """Give each segment a short name of its own."""
    phrases = [_telling_order(own, segment, sizes) for segment, own in enumerate(marks)]
    names = [_joined(own[:2] if len(_joined(own[:2])) <= LONG_NAME else own[:1]) for own in phrases]
    for count in range(2, MOST_NAME_PARTS + 1):
        names = [
            _joined(own[:count]) if names.count(name) > 1 else name
            for name, own in zip(names, phrases, strict=True)
        ]
    return [f"{name} ({number})" if names.count(name) > 1 else name for number, name in enumerate(names)]


def _telling_order(marks: Sequence[Mark], segment: int, sizes: Array) -> list[str]:
    """Phrases, each the one that best tells the segment from those that the earlier ones also fit."""
    left = [mark for mark in marks if mark.fact.here >= 0.5] or list(marks)
    rivals = np.where(np.arange(len(sizes)) == segment, 0, sizes / sizes.sum())
    blurred, phrases = 0.02 * rivals, []
    while left and len(phrases) < MOST_NAME_PARTS:
        weights = (rivals + blurred) / (rivals + blurred).sum()
        best = left.pop(int(np.argmax([mark.fact.here - weights @ mark.shares for mark in left])))
        rivals = rivals * best.shares
        phrases.append(best.fact.phrase if best.fact.phrase not in phrases else best.fact.text)
    return phrases


def _joined(phrases: Sequence[str]) -> str:
    return ", ".join(phrases) or "ordinary rows"
