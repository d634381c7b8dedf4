"""Choosing the number of segments, and saying whether gaps part them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from somscape.segments.trust import Trust

READABLE = range(3, 9)
NEAR_BEST = 0.9
STEADY = 0.75
NOISE = 0.01
LEAST_LEAD = 0.05


class Choice(NamedTuple):
    """The automatic number of segments, and whether it is one of natural clusters."""

    number: int
    has_gaps: bool

    def verdict(self, used: int, is_categorical: bool) -> str:
        """One sentence on the gaps, given the number of segments in use."""
        if self.has_gaps:
            other = "" if used == self.number else f"; they are shown as {used}"
            return f"Clear gaps part the rows into {self.number} natural groups{other}."
        if used == 1:
            return "No clear gaps found."
        kinds = (
            "kinds of rows that shade into each other"
            if is_categorical
            else "a division of one continuous cloud"
        )
        return f"No clear gaps found: these {used} segments are {kinds}."


def choose(natural: Sequence[int], trust: Mapping[int, Trust], is_discrete: bool) -> Choice:
    """Take the largest natural number, or else the smallest steady one that explains nearly as much as any.

    Parameters
    ----------
    natural : sequence of int
        The numbers of segments that gaps alone part.
    trust : mapping
        The figures for each number that may be chosen.
    is_discrete : bool
        Whether some column has few values. Those make gaps of their own, in a shuffled table too, so that
        only a lead over it counts.
    """
    if natural and not is_discrete:
        return Choice(max(natural), True)
    leads = {k: figures.lead for k, figures in trust.items()}
    if proven := [k for k in natural if leads[k] >= max(LEAST_LEAD, NEAR_BEST * max(leads.values()))]:
        return Choice(_smallest_good(proven, leads), True)
    if leads.get(2, 0) >= max(LEAST_LEAD, *leads.values()):
        return Choice(2, False)
    readable = [k for k in leads if k in READABLE] or [min(leads)]
    enough = min(STEADY, max(trust[k].steadiness for k in readable) - 0.05)
    return Choice(_smallest_good([k for k in readable if trust[k].steadiness >= enough], leads), False)


def _smallest_good(numbers: Sequence[int], leads: Mapping[int, float]) -> int:
    best = max(leads[number] for number in numbers)
    return min(number for number in numbers if leads[number] >= min(NEAR_BEST * best, best - NOISE))
