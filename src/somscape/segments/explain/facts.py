"""The facts that mark each segment, and the names made from them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from somscape.arrays import Array
from somscape.segments.explain.candidates import Candidates
from somscape.segments.explain.conditions import Condition
from somscape.segments.findings import Fact

LEADING_FACTS = 3
MOST_FACTS = 6
PENALTY = 0.15  # What each further level must add to the difference from the other segments
LEAST_DIFFERENCE = 0.05
LEAST_EFFECT = 0.3  # Cohen's h between the segment and the rest; by his rule 0.2 is small and 0.5 medium
LEAST_SURPRISE = 2.5  # That effect in standard errors
LEAST_LIFT = 1.5  # How much commoner than overall a fact must be, if it is true of under half the segment
SAME_ROWS = 0.9  # Two facts with this correlation say the same thing
COMPARED_ROWS = 2_000
LONG_NAME = 64
LEAST_IN_NAME = 0.1
DECISIVE = 0.9  # A fact with this precision and recall names a segment by itself


class Mark(NamedTuple):
    """A fact with its condition, and the share of every segment's rows that meet it."""

    fact: Fact
    condition: Condition
    shares: Array

    @property
    def difference(self) -> float:
        return self.fact.here - self.fact.overall

    @property
    def clarity(self) -> float:
        """How well the phrase reads in a name, on the scale of a difference in share."""
        return 0.1 * (self.condition.speaks_for_itself - self.condition.is_list) - len(self.fact.phrase) / 500


def find_marks(candidates: Candidates, counts: Sequence[Array], segment: int) -> list[Mark]:
    """The best fact of each column, by the difference between its share here and overall, largest first.

    `counts` holds each column's histograms by segment, of shape (segments, bins + 1).
    """
    table = candidates.padded([by_segment.T for by_segment in counts])
    sizes = counts[0].sum(axis=1)
    size = sizes[segment]
    rest = sizes.sum() - sizes[segment]
    if not rest:
        return []

    def difference(inside: Array, total: Array) -> Array:
        return np.asarray(inside / size - (total - inside) / rest)

    masks, merits = candidates.best(
        table[:, :, segment], table.sum(axis=2), size / sizes.sum(), difference, PENALTY
    )
    marks = []
    for index in np.flatnonzero(merits > LEAST_DIFFERENCE).tolist():
        condition = candidates.condition(index, masks[index])
        meeting = table[index, masks[index]].sum(axis=0)
        shares = (float(meeting[segment] / size), float(meeting.sum() / sizes.sum()))
        if _is_telling(*shares, size, rest):
            fact = Fact(
                condition.binned.histogram.name, condition.text(), condition.phrase(shares[0]), *shares
            )
            marks.append(Mark(fact, condition, meeting / sizes))
    return sorted(marks, key=lambda mark: -mark.difference)


def _is_telling(here: float, overall: float, size: float, rest: float) -> bool:
    """Whether a share differs from that of the other rows by enough to matter, and by more than chance."""
    elsewhere = np.clip((overall * (size + rest) - here * size) / rest, 0, 1)
    effect = 2 * (np.arcsin(np.sqrt(min(here, 1))) - np.arcsin(np.sqrt(elsewhere)))
    is_sure = effect * np.sqrt(size * rest / (size + rest)) >= LEAST_SURPRISE or here - elsewhere > 0.999
    return bool(effect >= LEAST_EFFECT and is_sure and (here >= 0.5 or here >= LEAST_LIFT * overall))


def name_segments(marks: Sequence[Sequence[Mark]], sizes: Array) -> list[tuple[str, list[Fact]]]:
    """Give each segment a short name of its own, and the facts to show: those in the name are among the first."""
    telling = [_telling_order(own, segment, sizes) for segment, own in enumerate(marks)]
    parts = [own[:1] if _one_will_do(own, segment, sizes) else own[:2] for segment, own in enumerate(telling)]
    for count in (2, 3):
        names = [_name(own) for own in parts]
        parts = [telling[i][:count] if names.count(name) > 1 else parts[i] for i, name in enumerate(names)]
    names = [_name(own) for own in parts]
    names = [f"{name} ({number})" if names.count(name) > 1 else name for number, name in enumerate(names)]
    return [(name, _shown(own, named)) for name, own, named in zip(names, marks, parts, strict=True)]


def _one_will_do(marks: Sequence[Mark], segment: int, sizes: Array) -> bool:
    """Whether a second mark would make the name too long, say little, or only echo a first that says it all."""
    if len(marks) < 2 or len(_name(marks[:2])) > LONG_NAME or marks[1].difference < LEAST_IN_NAME:
        return True
    first, second = marks[:2]
    meeting = first.shares * sizes
    is_decisive = min(first.fact.here, meeting[segment] / meeting.sum()) >= DECISIVE
    shorter, longer = sorted((set(mark.fact.phrase.split()) for mark in (first, second)), key=len)
    return is_decisive and (second.condition.is_list or shorter <= longer)


def _telling_order(marks: Sequence[Mark], segment: int, sizes: Array) -> list[Mark]:
    """Up to three marks, each the one that best and most briefly tells the segment from those that the earlier fit."""
    left = [mark for mark in marks if mark.fact.here >= 0.5] or list(marks[:1])
    rivals = np.where(np.arange(len(sizes)) == segment, 0, sizes / sizes.sum())
    background = 0.02 * rivals
    chosen = list[Mark]()
    while left and len(chosen) < LEADING_FACTS:
        weights = (rivals + background) / (rivals + background).sum()
        merits = [mark.fact.here - weights @ mark.shares + mark.clarity for mark in left]
        chosen.append(left.pop(int(np.argmax(merits))))
        rivals = rivals * chosen[-1].shares
    return chosen


def _name(marks: Sequence[Mark]) -> str:
    phrases = [mark.fact.phrase for mark in marks]
    return (
        ", ".join(m.fact.text if phrases.count(m.fact.phrase) > 1 else m.fact.phrase for m in marks)
        or "ordinary rows"
    )


def _shown(marks: Sequence[Mark], named: Sequence[Mark]) -> list[Fact]:
    """Facts by their difference, but the named ones come early and those that repeat another come last."""
    ranked = [*named, *(mark for mark in marks if all(mark is not other for other in named))]
    repeats = _repeats(ranked)
    ranked = [ranked[i] for i in sorted(range(len(ranked)), key=lambda i: i >= len(named) and repeats[i])]
    leading = sorted(ranked[:LEADING_FACTS], key=lambda mark: -mark.difference)
    return [mark.fact for mark in [*leading, *ranked[LEADING_FACTS:MOST_FACTS]]]


def _repeats(marks: Sequence[Mark]) -> list[bool]:
    """Whether each mark picks out nearly the same rows as an earlier one."""
    if not marks:
        return []
    step = 1 + len(marks[0].condition.binned.sample) // COMPARED_ROWS
    meets = np.array(
        [mark.condition.mask[mark.condition.binned.sample[::step]] for mark in marks], np.float32
    )
    meets -= meets.mean(axis=1, keepdims=True)
    products = meets @ meets.T
    alike = products > SAME_ROWS * np.sqrt(np.outer(products.diagonal(), products.diagonal()))
    return [bool(row.any()) for row in np.tril(alike, -1)]
