"""Choosing the number of segments, and saying which of them gaps part."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from somscape.arrays import Array
from somscape.segments.partition import linkage
from somscape.segments.partition.distances import squared_distances
from somscape.segments.partition.gaps import Gaps

READABLE = range(2, 9)
NEAR_BEST = 0.8
NEAR_BEST_STEERED = 0.95
STEADY = 0.7
LEAST_STEADINESS = 0.6
NOISE = 0.01  # Of the variance
DOMINANT = 2 / 3
ISOLATED = 0.001
MOST_LISTED = 12


class Choice(NamedTuple):
    """The automatic number of segments, and the gaps between that many."""

    number: int
    gaps: Gaps
    is_steady: bool = True

    @property
    def has_gaps(self) -> bool:
        return bool(self.gaps.island.any())

    def verdict(self, used: Gaps) -> str:
        """One sentence on the segments in use, which have the gaps `used`."""
        size = len(used.island)
        if used.are_natural and size == self.number and not self.is_steady:
            return f"Gaps part these {size} segments, but resampled rows are divided otherwise."
        if self.gaps.are_natural and self.is_steady and (size != self.number or used.are_natural):
            other = "" if size == self.number else f"; they are shown as {size}"
            return f"Clear gaps part the rows into {self.number} natural groups{other}."
        if size == 1:
            return (
                "Clear gaps part some of the rows from the rest." if self.has_gaps else "No clear gaps found."
            )
        if used.island.any():
            return _islands_text(used.island)
        if self.has_gaps:
            return f"These {size} segments shade into each other; the clear gaps show with {self.number}."
        peaks = ", though each has a peak of its own" * used.are_peaks
        return f"No clear gaps found: these {size} segments shade into each other{peaks}."


class Candidate(NamedTuple):
    """What is known of one number of segments.

    Attributes
    ----------
    gaps : Gaps
    lead : float
        The share of the variance that so many compact groups explain, less the same in a shuffled table.
    steadiness : float
    is_one_column : bool
        Whether the segments differ in little but one discrete column.
    is_distinct : bool
        Whether no further valley is nearly as deep as those between the segments.
    """

    gaps: Gaps
    lead: float
    steadiness: float
    is_one_column: bool
    is_distinct: bool


def choose(candidates: Mapping[int, Candidate], has_structure: Callable[[int], bool]) -> Choice:
    """Take the most groups that each have a peak, or else a useful few. Then divide a dominant group.

    ``has_structure(number)`` says whether the largest of that many segments has any.
    """
    readable = {k: each for k, each in candidates.items() if k in READABLE} or candidates
    sound = {k: each for k, each in readable.items() if not each.is_one_column} or readable
    peaked = [k for k, each in candidates.items() if each.gaps.are_peaks]
    number = max(peaked, default=_useful_number(sound))
    gaps = candidates[number].gaps
    is_lumpy = not (gaps.are_natural or gaps.is_convex.all() or candidates[number].is_distinct)
    if number > max(READABLE) and is_lumpy:
        # Lumpy figures have valleys of every depth. The groups are then the figures, if no links join those.
        apart = [k for k in peaked if candidates[k].gaps.crossing < ISOLATED]
        number = max((k for k in apart if candidates[k].gaps.shares[0] <= DOMINANT), default=number)
        gaps = candidates[number].gaps
    is_figure = peaked and not gaps.is_convex[0]  # A ring or a crescent is one thing, however large.
    if gaps.shares[0] > DOMINANT and not is_figure and has_structure(number):
        finer = {k: each for k, each in sound.items() if k > number}
        even = {k: each for k, each in finer.items() if each.gaps.shares[0] <= DOMINANT}
        number = (
            _useful_number(even)
            if even
            else min(finer, key=lambda k: finer[k].gaps.shares[0], default=number)
        )
    return Choice(number, candidates[number].gaps, candidates[number].steadiness >= LEAST_STEADINESS)


def _useful_number(candidates: Mapping[int, Candidate]) -> int:
    """The smallest steady number whose lead is near the best."""
    steadiest = max((each.steadiness for k, each in candidates.items() if k > 2), default=0)
    leads = {
        k: each.lead for k, each in candidates.items() if each.steadiness >= min(STEADY, steadiest - 0.05)
    }
    enough = min(NEAR_BEST * max(leads.values()), max(leads.values()) - NOISE)
    return min(k for k, lead in leads.items() if lead >= enough)


def choose_steered(gaps: Mapping[int, Gaps], explained: Mapping[int, float]) -> Choice:
    """Take the fewest segments that have `explained` nearly as much of the predicted outcome as any few do."""
    readable = [k for k in gaps if k in READABLE] or [min(gaps)]
    enough = NEAR_BEST_STEERED * max(explained[k] for k in readable)
    number = min(k for k in readable if explained[k] >= enough)
    return Choice(number, gaps[number])


def top_level(centers: Array, sizes: Array) -> Array:
    """Gather many segments into a few, by Ward's linkage at the number with the best silhouette."""
    centers = centers - centers.mean(axis=0)
    squared = squared_distances(centers, centers)
    order = linkage.merges(squared, sizes, "ward")
    cuts = [linkage.cut(order, number) for number in READABLE[1:]]
    return max(cuts, key=lambda labels: _silhouette(np.sqrt(squared), labels))


def _silhouette(distances: Array, labels: Array) -> float:
    members = labels[:, None] == np.arange(labels.max() + 1)
    means = distances @ members / np.maximum(members.sum(axis=0) - members, 1)
    own = means[members]
    other = np.where(members, np.inf, means).min(axis=1)
    return float(np.mean((own > 0) * (other - own) / np.maximum(np.maximum(own, other), 1e-300)))


def _islands_text(island: Array) -> str:
    sizes = np.bincount(island)
    alone = np.flatnonzero(sizes[island] == 1)
    if len(island) > MOST_LISTED:
        rest = f", and the other {len(island) - len(alone)} shade into a neighbor" * (
            len(alone) < len(island)
        )
        return f"Clear gaps part these {len(island)} segments into {len(sizes)} sets: {len(alone)} stand alone{rest}."
    if len(alone) == len(island):
        return f"Clear gaps part all {len(island)} segments, but there is more to tell within them."
    sets = [np.flatnonzero(island == each) for each in dict.fromkeys(island) if sizes[each] > 1]
    shading = "; so do ".join([f"{_listed(sets[0])} shade into each other", *map(_listed, sets[1:])])
    if not len(alone):
        return f"Segments {shading}. Clear gaps lie between these sets."
    apart = f"Segment {alone[0]} stands" if len(alone) == 1 else f"Segments {_listed(alone)} stand"
    return f"{apart} apart. Segments {shading}."


def _listed(numbers: Array) -> str:
    return f"{', '.join(map(str, numbers[:-1]))} and {numbers[-1]}"
