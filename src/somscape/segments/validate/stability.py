"""How far to trust a partition: does it come back on other rows, and is it more than chance would give?"""

from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from somscape.arrays import Array
from somscape.config.map_config import LAST_RADIUS, Method
from somscape.engines import ArraySource
from somscape.engines.threads import thread_count
from somscape.maps import SOM
from somscape.segments.explain.profiles import by_segment
from somscape.segments.partition.grouping import Grouping
from somscape.segments.partition.kmeans import group_means
from somscape.segments.sample import Sample

RESAMPLES = 5
KEPT_SHARE = 0.8
MOST_ROWS = 6_000
MOST_UNITS = 250


class Stability(NamedTuple):
    """The figures of one partition; see `Partition`.

    `largest` is the largest segment's share of the rows, and `overlaps` has each segment's steadiness.
    `resamples`, of shape (resamples, units, segments), counts each unit's rows by their segment on a resampled map.
    """

    largest: float
    explained: float
    explained_shuffled: float
    steadiness: float
    overlaps: Array
    resamples: Array = np.empty(0)

    @property
    def lead(self) -> float:
        return self.explained - self.explained_shuffled


class _Trial(NamedTuple):
    """A new map of some rows: every row's unit on it, its partitions, and how much worse it fits the other rows."""

    winners: Array
    splits: dict[int, Array]
    optimism: float


def resample_stability(
    sample: Sample, spans: Iterable[slice], method: Method, splits: Mapping[int, Array]
) -> tuple[dict[int, Stability], float]:
    """Train and divide new maps: on resampled rows, and on the rows with each column shuffled by itself.

    The draws are the same on every call, since the number of segments depends on them.

    Parameters
    ----------
    sample : Sample
    spans : iterable of slice
        The features of each column.
    method : Method
    splits : mapping
        Each unit's segment, for each number of segments.

    Returns
    -------
    trust : dict of int to Stability
    optimism : float
        The mean distance from a map of the rows that it was not trained on, over that of the others.
    """
    rows = sample.rows
    rng = np.random.default_rng(0)
    numbers = list(splits)
    size = min(MOST_ROWS, max(1, round(KEPT_SHARE * len(rows))))
    shuffled = np.hstack([rows[rng.permutation(len(rows))[:MOST_ROWS], span] for span in spans])
    # With no gaps to follow, k-means explains the most, which makes it the hardest to beat.
    jobs = [(shuffled, np.arange(len(shuffled)), Method("kmeans") if method.name == "auto" else method)]
    jobs += [(rows, rng.permutation(len(rows))[:size], method) for _ in range(RESAMPLES)]
    with ThreadPoolExecutor(thread_count(-1)) as pool:
        chance, *trials = pool.map(lambda job: _trial(job[0], job[1], job[2], numbers), jobs)
    real = _explained(rows, sample.units, splits)
    by_chance = _explained(shuffled, chance.winners, chance.splits)
    trust = {}
    for k, units in splits.items():
        labels = units[sample.units]
        cells = (sample.units * k + trial.splits[k][trial.winners] for trial in trials)
        flat = [np.bincount(each, minlength=len(units) * k) for each in cells]
        resamples = np.array(flat, np.uint16).reshape(-1, len(units), k)
        tables = [by_segment(counts, units) for counts in resamples]
        trust[k] = Stability(
            float(np.mean(labels == 0)), real[k], by_chance[k], *steadiness(tables), resamples
        )
    return trust, max(1.0, float(np.mean([trial.optimism for trial in trials])))


def _trial(rows: Array, used: Array, method: Method, numbers: list[int]) -> _Trial:
    subset = rows[used]
    som = SOM(max_units=MOST_UNITS, radius=(None, LAST_RADIUS), n_jobs=1).fit(ArraySource(subset))
    means = som.scan(ArraySource(subset), sums=True).means(som.codebook_)
    grouping = Grouping(som, method, som.hits_, means, subset)
    placed = som.scan(ArraySource(rows), winners=True, distances=True)
    inside = placed.distances[used]
    outside = np.delete(placed.distances, used)
    optimism = outside.mean() / inside.mean() if len(outside) and inside.mean() > 1e-6 else 1.0
    return _Trial(placed.winners, {k: grouping.split(min(k, grouping.most)) for k in numbers}, optimism)


def _explained(rows: Array, winners: Array, splits: Mapping[int, Array]) -> dict[int, float]:
    """For each partition of the units, the share of the rows' variance that lies between its segments."""
    centered = rows - rows.mean(axis=0, dtype=np.float64)
    total = np.vdot(centered, centered)
    hits = np.bincount(winners).astype(float)
    means = csr_array((1 / hits[winners], (winners, np.arange(len(rows))))) @ centered
    found = {}
    for number, units in splits.items():
        centers, sizes = group_means(means, hits, units[: len(hits)])
        found[number] = float(sizes @ (centers**2).sum(axis=1) / total) if total > 0 else 0.0
    return found


def steadiness(tables: Iterable[Array]) -> tuple[float, Array]:
    """The mean adjusted Rand index, and each segment's mean overlap with its best match.

    Each of `tables` counts the rows by their segment, and by their segment on one resampled map.
    """
    indices = []
    overlaps = []
    for table in tables:
        union = table.sum(axis=0) + table.sum(axis=1)[:, None] - table
        indices.append(_adjusted_rand(table))
        overlaps.append((table / np.maximum(union, 1)).max(axis=1))
    return float(np.mean(indices)), np.mean(overlaps, axis=0)


def _adjusted_rand(table: Array) -> float:
    def pairs(counts: Array) -> float:
        return float((counts * (counts - 1.0)).sum())

    first = pairs(table.sum(axis=1))
    second = pairs(table.sum(axis=0))
    chance = first * second / (pairs(table.sum()) or 1.0)
    best = (first + second) / 2
    return (pairs(table) - chance) / (best - chance) if best != chance else 1.0
