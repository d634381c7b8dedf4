"""Short rules that pick out a segment's rows."""

import numpy as np

from somscape.arrays import Array
from somscape.segments.explain.candidates import Candidates
from somscape.segments.explain.condition_sql import condition_sql
from somscape.segments.explain.conditions import Condition
from somscape.segments.explain.histograms import Binned
from somscape.segments.findings import Rule

MOST_CONDITIONS = 4
LEAST_GAIN = 0.02  # What one more condition must add to the F1 score
PENALTY = 0.008


class RuleFinder:
    """Finds rules on the sample, whose rows are held as one set of bits for each bin."""

    def __init__(self) -> None:
        self._bits: dict[str, Array] = {}

    def find(self, candidates: Candidates, members: Array) -> Rule:
        """Join candidates by "and", greedily, for the best F1 score against the mask `members`."""
        if not members.any():
            return Rule("too few rows for a rule", "1 = 0", 0.0, 0.0)
        search = _Search(
            candidates, candidates.padded([self._bins(c) for c in candidates.columns]), _pack(members)
        )
        while len(search.masks) < MOST_CONDITIONS and search.extend():
            pass
        for column in list(search.masks)[:-1]:
            search.revise(column)
        conditions = [candidates.condition(column, mask) for column, mask in search.masks.items()]
        passing = search.passing()
        hits = _count(passing & search.members)
        return Rule(
            " and ".join(_clause(condition, len(conditions) > 1) for condition in conditions) or "any row",
            " AND ".join(condition_sql(*condition) for condition in conditions) or "1 = 1",
            float(hits / max(_count(passing), 1)),
            float(hits / members.sum()),
        )

    def _bins(self, binned: Binned) -> Array:
        name = binned.histogram.name
        bins = np.arange(len(binned.histogram.bins) + 1, dtype=np.uint8)
        if name not in self._bits:
            self._bits[name] = _pack(binned.sample == bins[:, None])
        return self._bits[name]


class _Search:
    """A rule being built: a mask of bins for each column in it."""

    def __init__(self, candidates: Candidates, bits: Array, members: Array) -> None:
        self.candidates = candidates
        self.bits = bits
        self.members = members
        self.size = int(_count(members))
        self.masks: dict[int, Array] = {}

    def passing(self) -> Array:
        rows = np.bitwise_or.reduce(self.bits[0])
        for column, mask in self.masks.items():
            rows &= np.bitwise_or.reduce(self.bits[column, mask])
        return np.asarray(rows)

    def extend(self) -> bool:
        """Add the best condition on a new column, if it is worth its place."""
        now, masks, merits = self._options()
        merits[list(self.masks)] = -np.inf
        column = int(merits.argmax())
        if merits[column] > now + LEAST_GAIN:
            self.masks[column] = masks[column]
        return bool(merits[column] > now + LEAST_GAIN)

    def revise(self, column: int) -> None:
        """Choose a column's condition again in the light of the others, or drop it if they do its work."""
        self.masks[column] = np.ones_like(self.masks[column])
        now, masks, merits = self._options()
        self.masks[column] = masks[column]
        if merits[column] <= now + LEAST_GAIN / 2:
            del self.masks[column]

    def _options(self) -> tuple[float, Array, Array]:
        """The present F1 score, and the best further condition on each column with its score."""
        passing = self.bits & self.passing()
        inside = _count(passing & self.members)
        total = _count(passing)
        now = float(self._f1(inside[0].sum(), total[0].sum()))
        price = np.maximum(now, self._f1(inside, total).max(axis=1, keepdims=True)) / 2
        return now, *self.candidates.best(inside, total, price, self._f1, PENALTY)

    def _f1(self, hits: Array, passed: Array) -> Array:
        return np.asarray(2 * hits / (passed + self.size))


def _clause(condition: Condition, among_others: bool) -> str:
    text = condition.text()
    return f"({text})" if among_others and condition.is_list and "or " in text else text


def _pack(masks: Array) -> Array:
    packed = np.packbits(masks, axis=-1)
    words = np.zeros((*packed.shape[:-1], -(-packed.shape[-1] // 8)), np.uint64)
    words.view(np.uint8)[..., : packed.shape[-1]] = packed
    return words


def _count(bits: Array) -> Array:
    return np.asarray(np.bitwise_count(bits).sum(axis=-1, dtype=np.int32))
