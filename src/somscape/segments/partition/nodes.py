"""A map's units as weighted points, few enough for methods whose cost is cubic."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from somscape.arrays import Array
from somscape.segments.partition.kmeans import group_means

BLOCK_CELLS = 2**17
FEW_ROWS = 5
FEW_SHARE = 0.005


@dataclass
class Nodes:
    """The units that won rows, pooled if they are too many.

    Attributes
    ----------
    points : ndarray of shape (nodes, features)
    hits : ndarray of shape (nodes,)
    of_unit : ndarray of shape (units,)
        The node that stands for each unit. An empty unit goes with the nearest one.
    """

    points: Array
    hits: Array
    of_unit: Array

    @classmethod
    def pooled(cls, points: Array, hits: Array, limit: int) -> "Nodes":
        """Make at most `limit` nodes from a point and a count for each unit."""
        live = hits > 0
        pools = _pools(points[live], hits[live], limit)
        means, mass = group_means(points[live], hits[live].astype(float), pools)
        of_unit = np.empty(len(points), np.int64)
        of_unit[live] = pools
        of_unit[~live] = nearest(points[~live], means)
        return cls(means, mass, of_unit)

    def __len__(self) -> int:
        return len(self.hits)

    @cached_property
    def by_distance(self) -> Array:
        """For each node, up to 32 nodes from the nearest on; the first is itself."""
        return ranked(self.points, self.points, min(32, len(self)))[0]

    @cached_property
    def reach(self) -> Array:
        """The node up to which each has to reach to gather more than a few rows: itself, if it holds them."""
        total = self.hits.sum()
        enough = self.hits[self.by_distance].cumsum(axis=1) >= min(
            max(FEW_ROWS, FEW_SHARE * total), total / 4
        )
        enough[:, -1] = True
        return np.asarray(self.by_distance[np.arange(len(self)), enough.argmax(axis=1)])


def nearest(rows: Array, points: Array) -> Array:
    """Return the nearest point to each row."""
    return ranked(rows, points, 1)[0][:, 0]


def ranked(rows: Array, points: Array, count: int) -> tuple[Array, Array]:
    """Return each row's `count` nearest points in order, and by how much each squared distance exceeds the first."""
    center = points.mean(axis=0)
    scaled = np.ascontiguousarray(-2 * (points - center).T)
    norms = (scaled**2).sum(axis=0) / 4
    found = np.empty((len(rows), count), np.int64)
    excess = np.empty((len(rows), count))
    step = max(1, BLOCK_CELLS // len(points))
    for start in range(0, len(rows), step):
        squared = (rows[start : start + step] - center) @ scaled
        squared += norms
        for rank in range(count):
            found[start : start + step, rank] = best = squared.argmin(axis=1)
            excess[start : start + step, rank] = squared[np.arange(len(best)), best]
            squared[np.arange(len(best)), best] = np.inf
    return found, excess - excess[:, :1]


def _pools(points: Array, hits: Array, limit: int) -> Array:
    if len(points) <= limit:
        return np.arange(len(points))
    centers = points[_far_apart(points, hits, limit)]
    for _ in range(4):
        pools = np.unique(nearest(points, centers), return_inverse=True)[1]
        centers = group_means(points, hits.astype(float), pools)[0]
    return pools


def _far_apart(points: Array, hits: Array, count: int) -> list[int]:
    """Pick points one by one, each where the weighted error is largest."""
    centered = points - points.mean(axis=0)
    norms = (centered**2).sum(axis=1)
    chosen = [int(hits.argmax())]
    error = np.full(len(points), np.inf)
    while len(chosen) < count:
        np.minimum(error, norms + norms[chosen[-1]] - 2 * (centered @ centered[chosen[-1]]), out=error)
        chosen.append(int((error * hits).argmax()))
    return chosen
