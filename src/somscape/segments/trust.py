"""How far to trust a partition: does it come back on other rows, and is it more than chance would give?"""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from somscape.arrays import Array
from somscape.engines import ArraySource
from somscape.engines.threads import thread_count
from somscape.maps import SOM
from somscape.segments.grouping import Grouping, Method
from somscape.segments.kmeans import group_means

RESAMPLES = 5
KEPT_SHARE = 0.8
MOST_ROWS = 8_000
MOST_UNITS = 300
LAST_RADIUS = 0.5


class Trial(NamedTuple):
    """The whole job done again on some of the sample's rows.

    Attributes
    ----------
    labels : dict of int to ndarray of shape (rows,)
        For each number of segments, the segment of every row of the sample.
    optimism : float
        The mean distance to the map of the rows left out, over that of the rows used.
    """

    labels: dict[int, Array]
    optimism: float


class Trust:
    """Trials on resampled rows, and on the table with each column shuffled by itself.

    Parameters
    ----------
    rows : ndarray of shape (rows, features)
        A sample with no missing values.
    spans : iterable of slice
        The features of each column.
    method : Method
    numbers : sequence of int
        The numbers of segments to try.
    rng : Generator
        Draws the resamples. The shuffle is always the same, since the number of segments depends on it.
    """

    def __init__(
        self,
        rows: Array,
        spans: Iterable[slice],
        method: Method,
        numbers: Sequence[int],
        rng: np.random.Generator,
    ) -> None:
        fixed = np.random.default_rng(0)
        shuffled = np.empty_like(rows)
        for span in spans:
            shuffled[:, span] = rows[fixed.permutation(len(rows)), span]
        jobs = [(shuffled, fixed.permutation(len(rows))[:MOST_ROWS])]
        size = min(MOST_ROWS, max(1, round(KEPT_SHARE * len(rows))))
        jobs += [(rows, rng.permutation(len(rows))[:size]) for _ in range(RESAMPLES)]
        with ThreadPoolExecutor(thread_count(-1)) as pool:
            chance, *self._trials = pool.map(lambda job: _trial(*job, method, numbers), jobs)
        self.explained_by_chance = {k: explained(shuffled, labels) for k, labels in chance.labels.items()}
        self.optimism = max(1.0, float(np.mean([trial.optimism for trial in self._trials])))

    def steadiness(self, labels: Array, n_segments: int) -> tuple[float, Array]:
        """Return the mean adjusted Rand index with the trials, and each segment's mean best overlap."""
        indices, overlaps = [], []
        for trial in self._trials:
            pairs = labels * n_segments + trial.labels[n_segments]
            table = np.bincount(pairs, minlength=n_segments**2).reshape(n_segments, n_segments)
            union = table.sum(axis=0) + table.sum(axis=1)[:, None] - table
            indices.append(_adjusted_rand(table))
            overlaps.append((table / np.maximum(union, 1)).max(axis=1))
        return float(np.mean(indices)), np.mean(overlaps, axis=0)


def explained(rows: Array, labels: Array) -> float:
    """The share of the rows' variance that lies between the groups."""
    centers, sizes = group_means(rows, np.ones(len(rows)), labels)
    mean = sizes @ centers / len(rows)
    total = np.vdot(rows, rows) - len(rows) * mean @ mean
    return min(1.0, float(sizes @ ((centers - mean) ** 2).sum(axis=1) / total)) if total > 1e-9 else 0.0


def _trial(rows: Array, used: Array, method: Method, numbers: Sequence[int]) -> Trial:
    subset = rows[used]
    som = SOM(max_units=MOST_UNITS, radius=(None, LAST_RADIUS), n_jobs=1).fit(ArraySource(subset))
    totals = som.scan(ArraySource(subset), sums=True)
    grouping = Grouping(som, method, totals.hits, totals.means(som.codebook_), subset)
    placed = som.scan(ArraySource(rows), winners=True, distances=True)
    labels = {k: grouping.split(min(k, grouping.most))[placed.winners] for k in numbers}
    inside, outside = placed.distances[used], np.delete(placed.distances, used)
    return Trial(labels, outside.mean() / inside.mean() if len(outside) and inside.mean() > 1e-6 else 1.0)


def _adjusted_rand(table: Array) -> float:
    def pairs(counts: Array) -> float:
        return float((counts * (counts - 1.0)).sum())

    first, second = pairs(table.sum(axis=1)), pairs(table.sum(axis=0))
    chance = first * second / (pairs(table.sum()) or 1.0)
    best = (first + second) / 2
    return (pairs(table) - chance) / (best - chance) if best != chance else 1.0
