"""Choosing the number of segments, and saying whether gaps part them."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from somscape.arrays import Array
from somscape.segments.validate.stability import Stability

CATEGORICAL = 0.5  # A table is categorical if categories carry this share of its variance
READABLE = range(3, 9)
NEAR_BEST = 0.9
STEADY = 0.75
NOISE = 0.01
CLEAR_LEAD = 0.05
DOMINANT = 0.8
ONE_COLUMN = 0.8


class Choice(NamedTuple):
    """The automatic number of segments, and that of natural groups, which is 1 if there are no clear gaps."""

    number: int
    natural: int = 1

    def verdict(self, used: int) -> str:
        """One sentence on the gaps, given the number of segments in use."""
        if self.natural > 1:
            other = "" if used == self.natural else f"; they are shown as {used}"
            return f"Clear gaps part the rows into {self.natural} natural groups{other}."
        return "No clear gaps found" + (
            f": these {used} segments shade into each other." if used > 1 else "."
        )


def choose(
    natural: Sequence[int], trust: Mapping[int, Stability], trivial: Collection[int], categories: float
) -> Choice:
    """Take the largest natural number, or else the smallest steady one that explains nearly as much as any.

    Parameters
    ----------
    natural : sequence of int
        The numbers of segments that gaps alone part.
    trust : mapping
        The figures for each number that may be chosen.
    trivial : collection of int
        The numbers for which `is_trivial` holds.
    categories : float
        The share of the variance that categories carry.
    """
    leads = {k: figures.lead for k, figures in trust.items()}
    sound = [k for k in leads if k not in trivial]
    least = _least_lead(max(leads[k] for k in sound or leads), categories)
    proven = max((k for k in natural if k in sound and leads[k] >= least), default=1)
    useful = _useful_number(trust, sound)
    if proven == 1:
        return Choice(useful)
    leaves_most_untold = trust[proven].largest > DOMINANT and leads[useful] > leads[proven] + 2 * CLEAR_LEAD
    return Choice(max(useful, proven) if leaves_most_untold else proven, proven)


def _useful_number(trust: Mapping[int, Stability], sound: Sequence[int]) -> int:
    leads = {k: figures.lead for k, figures in trust.items()}
    if 2 in sound and leads[2] >= max(CLEAR_LEAD, *leads.values()):
        return 2
    readable = [k for k in sound if k in READABLE] or [k for k in leads if k in READABLE] or [min(leads)]
    enough = min(STEADY, max(trust[k].steadiness for k in readable) - 0.05)
    steady = {k: leads[k] for k in readable if trust[k].steadiness >= enough}
    good = min(NEAR_BEST * max(steady.values()), max(steady.values()) - NOISE)
    return min(k for k, lead in steady.items() if lead >= good)


def _least_lead(best: float, categories: float) -> float:
    """Among categories a gap may part off one corner and leave most untold, so it must also lead a shuffled table."""
    if categories >= CATEGORICAL:
        return max(CLEAR_LEAD, NEAR_BEST * best)
    return best / 2 if categories > 0 and best > 2 * CLEAR_LEAD else -np.inf


def is_trivial(centers: Array, starts: Sequence[int], is_discrete: Array) -> bool:
    """Whether two of the segments differ in little but one column of few values.

    Such a column makes gaps of its own in any table. `centers` has shape (segments, features), and `starts`
    gives each column's first feature.
    """
    first, second = np.triu_indices(len(centers), 1)
    by_column = np.add.reduceat((centers[first] - centers[second]) ** 2, starts, axis=1)
    return bool((by_column * is_discrete > ONE_COLUMN * by_column.sum(axis=1, keepdims=True)).any())
